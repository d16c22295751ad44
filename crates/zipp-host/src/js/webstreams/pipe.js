// `pipeTo` and `tee`.
'use strict';
const { addAbortListener } = require('events');
const { checkAbortSignal, checkObject } = require('internal/validate');
const { invalidState, kState } = require('internal/webstreams/base');
const { ReadableStream, ReadableStreamDefaultReader } = require('internal/webstreams/readable');
const { WritableStreamDefaultWriter } = require('internal/webstreams/writable');

function ignore() {}

// Throws if an argument is invalid, and otherwise returns the promise of `pipeTo`.
function startPipe(source, destination, options) {
  const { preventAbort, preventCancel, preventClose, signal } = checkObject(options ?? {}, 'options');
  checkAbortSignal(signal, 'options.signal');
  if (source.locked) throw invalidState('The ReadableStream is locked');
  const writer = new WritableStreamDefaultWriter(destination);
  const reader = new ReadableStreamDefaultReader(source);
  const [input, output] = [source[kState], destination[kState]];
  const { promise, resolve, reject } = Promise.withResolvers();
  let lastWrite;
  let isShuttingDown = false;

  // `failure` is `{ error }` or undefined. An error from `action` replaces it.
  async function shutDown(failure, action) {
    if (isShuttingDown) return;
    isShuttingDown = true;
    for (let awaited; awaited !== lastWrite && output.status === 'writable' && !output.closeRequest;)
      await (awaited = lastWrite);
    await Promise.try(action).catch(error => (failure = { error }));
    writer.releaseLock();
    reader.releaseLock();
    abortListener?.[Symbol.dispose]();
    if (failure) reject(failure.error);
    else resolve();
  }

  const abortOutput = error => preventAbort || output.abort(error);
  const cancelInput = error => preventCancel || input.status !== 'readable' || input.cancel(error);
  const closeOutput = () => {
    if (output.status === 'errored') throw output.storedError;
    return preventClose || output.closeRequest || output.status === 'closed' || output.close();
  };
  const abort = () =>
    shutDown({ error: signal.reason }, () => Promise.all([abortOutput(signal.reason), cancelInput(signal.reason)]));
  const abortListener = signal && addAbortListener(signal, abort);
  if (signal?.aborted) abort();
  input.closed.promise.then(
    // The last chunk is written in a job that may follow this one.
    () => queueMicrotask(() => shutDown(undefined, closeOutput)),
    error => shutDown({ error }, () => abortOutput(error)),
  );
  output.closed.promise.catch(error => shutDown({ error }, () => cancelInput(error)));
  if (input.status === 'readable' && (output.closeRequest || output.status === 'closed')) {
    const error = invalidState('Destination WritableStream is closed');
    shutDown({ error }, () => cancelInput(error));
  }

  const onChunk = chunk => {
    // The sink must not run inside the source's call of `enqueue`.
    lastWrite = Promise.resolve().then(() => {
      const write = output.write(chunk).catch(ignore);
      transferNext();
      return write;
    });
  };
  const readNext = () => isShuttingDown || input.read({ onChunk, onClose: ignore, onError: ignore });
  const transferNext = () => writer.ready.then(readNext, ignore);
  transferNext();
  return promise;
}

function tee(stream) {
  const reader = new ReadableStreamDefaultReader(stream);
  const source = stream[kState];
  const isBytes = 'pullIntos' in source;
  const cancellation = Promise.withResolvers();
  const reasons = [];
  const listOpenStates = () => branches.map(branch => branch[kState]).filter(state => state.canEnqueue);
  let isReading = false;

  async function pull() {
    if (isReading) return;
    isReading = true;
    const { value, done } = await reader.read();
    isReading = false;
    const states = listOpenStates();
    // Enqueuing a view detaches it, so each branch needs its own.
    const chunks = states.map((_, index) => (isBytes && !done && index > 0 ? value.slice() : value));
    for (const [index, state] of states.entries()) {
      if (!done) state.enqueue(chunks[index]);
      else {
        state.requestClose();
        state.controller.byobRequest?.respond(0);
      }
    }
    if (done) cancellation.resolve();
  }

  const createBranch = index => {
    const cancel = reason => {
      reasons[index] = reason;
      if (0 in reasons && 1 in reasons) cancellation.resolve(source.cancel(reasons));
      return cancellation.promise;
    };
    return new ReadableStream({ pull, cancel, type: isBytes ? 'bytes' : undefined });
  };
  const branches = [createBranch(0), createBranch(1)];
  source.closed.promise.catch(error => {
    for (const branch of branches) branch[kState].fail(error);
    cancellation.resolve();
  });
  return branches;
}

module.exports = { startPipe, tee };
