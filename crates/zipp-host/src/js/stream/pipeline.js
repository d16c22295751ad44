// `stream.pipeline`. Adjacent streams are piped, and an iterable is written to the next stream one chunk at a time.
'use strict';
const predicates = require('internal/stream/finished');
const { destroyStream, finished, hasReadableSide, isReadable, isReadableDone, isStream } = predicates;
const { Readable } = require('internal/stream/readable');
const { PassThrough } = require('internal/stream/duplex');
const { abortError, coded, invalidType } = require('internal/errors');
const { checkAbortSignal, invalidReturnValue, missingArguments } = require('internal/validate');
const { addAbortListener } = require('events');

const isAsyncIterable = value => typeof value?.[Symbol.asyncIterator] === 'function';
const isIterable = value => isAsyncIterable(value) || typeof value?.[Symbol.iterator] === 'function';
const toDuplex = body => require('internal/stream/compose').toDuplex(body);

const adaptWebStream = stage =>
  predicates.isWebStream(stage) ? require('internal/stream/web-adapters').fromWeb(stage, { objectMode: true }) : stage;

function toIterable(source) {
  if (isIterable(source)) return source;
  if (hasReadableSide(source)) return Readable.prototype[Symbol.asyncIterator].call(source);
  throw invalidType('val', 'an instance of Readable, Iterable, or AsyncIterable', source);
}

async function writeIterable(iterable, destination, shouldEnd) {
  let failure;
  let wake;
  const notify = error => {
    failure ??= error;
    wake?.();
  };
  const waitForEvent = async () => {
    if (!failure) await new Promise(resolve => (wake = resolve));
    if (failure) throw failure;
  };
  destination.on('drain', notify);
  const stopWatching = finished(destination, { readable: false }, notify);
  try {
    if (destination.writableNeedDrain) await waitForEvent();
    for await (const chunk of iterable) {
      if (!destination.write(chunk)) await waitForEvent();
    }
    if (!shouldEnd) return;
    destination.end();
    await waitForEvent();
  } finally {
    stopWatching();
    destination.removeListener('drain', notify);
  }
}

class Pipeline {
  #callback;
  #signal;
  #abortListener;
  #controller = new AbortController();
  #pendingCount = 0;
  #error;
  #result;
  // Functions that destroy the stages that have not finished.
  #destroyers = [];
  // Functions that remove listeners from the last stage, which may be reused after a success.
  #cleanups = [];

  constructor(callback, signal) {
    this.#callback = callback;
    this.#signal = checkAbortSignal(signal, 'options.signal');
    this.#abortListener = signal && addAbortListener(signal, () => this.#fail(abortError(signal)));
  }

  #fail(error) {
    // A premature close or an abort is usually a consequence of another error.
    const isSecondary = this.#error?.code === 'ERR_STREAM_PREMATURE_CLOSE' || this.#error?.name === 'AbortError';
    if (!this.#error || (isSecondary && !this.#signal?.aborted)) this.#error = error;
    this.#stop();
  }

  #stop() {
    for (const destroy of this.#destroyers.splice(0)) destroy(this.#error);
    this.#abortListener?.[Symbol.dispose]();
    this.#controller.abort();
  }

  // Returns the callback that completes one unit of work.
  #addPending() {
    this.#pendingCount++;
    return error => {
      if (error) this.#fail(error);
      if (--this.#pendingCount > 0) return;
      this.#stop();
      if (!this.#error) for (const cleanup of this.#cleanups) cleanup();
      process.nextTick(this.#callback, this.#error, this.#result);
    };
  }

  #track(promise) {
    const complete = this.#addPending();
    promise.then(
      () => complete(),
      error => complete(error || coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value')),
    );
  }

  #destroyUnlessFinished(stream, sides) {
    let isFinished = false;
    stream.on('close', () => (isFinished = true));
    const stopWatching = finished(stream, sides, error => (isFinished = !error));
    this.#destroyers.push(error => {
      const cause = error ?? coded(Error, 'ERR_STREAM_DESTROYED', 'Cannot call pipe after a stream was destroyed');
      if (!isFinished) destroyStream(stream, cause);
    });
    return stopWatching;
  }

  #watchStream(stream, isFirst, isLast, shouldEnd) {
    const onError = error => {
      if (error && error.name !== 'AbortError' && error.code !== 'ERR_STREAM_PREMATURE_CLOSE') this.#fail(error);
    };
    const stopWatching = shouldEnd && this.#destroyUnlessFinished(stream, { readable: !isLast, writable: !isFirst });
    stream.on('error', onError);
    if (!isLast || !isReadable(stream)) return;
    this.#cleanups.push(() => stream.removeListener('error', onError));
    if (stopWatching) this.#cleanups.push(stopWatching);
  }

  #pipe(source, destination, isLast, shouldEnd) {
    const completeSource = this.#addPending();
    let hasEnded = false;
    const onSourceDone = () => {
      hasEnded = true;
      if (shouldEnd) destination.end();
    };
    const onClose = () => hasEnded || this.#fail(predicates.createPrematureCloseError());
    destination.on('close', onClose);
    source.pipe(destination, { end: false });
    if (isReadableDone(source)) process.nextTick(onSourceDone);
    else source.once('end', onSourceDone);
    finished(source, { readable: true, writable: false }, error => {
      const state = source._readableState;
      // A source that closed after its last push still delivers its buffer.
      if (error?.code === 'ERR_STREAM_PREMATURE_CLOSE' && state?.ended && !state.errored && !state.errorEmitted) {
        source.once('end', completeSource).once('error', completeSource);
      } else completeSource(error);
    });
    const onDestinationDone = shouldEnd ? this.#addPending() : error => error && this.#fail(error);
    const stopWatching = finished(destination, { readable: false, writable: true }, onDestinationDone);
    if (isLast && (isReadable(destination) || !shouldEnd)) {
      this.#cleanups.push(stopWatching, () => destination.removeListener('close', onClose));
    }
  }

  // Returns a stream for the result of a last stage that is a function.
  #drainResult(result, shouldEnd) {
    const output = new PassThrough({ objectMode: true });
    const then = result?.then;
    if (typeof then === 'function') {
      const complete = this.#addPending();
      const onValue = value => {
        this.#result = value;
        if (value != null) output.write(value);
        if (shouldEnd) output.end();
        complete();
      };
      then.call(result, onValue, error => {
        output.destroy(error);
        complete(error);
      });
    } else if (isAsyncIterable(result)) this.#track(writeIterable(result, output, shouldEnd));
    else throw invalidReturnValue('AsyncIterable or Promise', 'destination', result);
    // The callback reports any error until the pipeline has succeeded.
    const ignoreError = () => {};
    output.on('error', ignoreError);
    this.#cleanups.push(() => output.removeListener('error', ignoreError));
    this.#destroyers.push(error => error && output.destroy(error));
    return output;
  }

  // Returns the last stage as a stream.
  start(stages, endsLastStage) {
    const context = { signal: this.#controller.signal };
    let source;
    for (const [index, stage] of stages.entries()) {
      const isFirst = index === 0;
      const isLast = index === stages.length - 1;
      const shouldEnd = !isLast || (endsLastStage && !stage._isStdio);
      if (!isLast && isStream(stage) && (stages[index + 1]?.closed || stages[index + 1]?.destroyed)) {
        throw coded(Error, 'ERR_STREAM_UNABLE_TO_PIPE', 'Cannot pipe to a closed or destroyed stream');
      }
      if (isStream(stage)) this.#watchStream(stage, isFirst, isLast, shouldEnd);
      if (isFirst && typeof stage === 'function') {
        source = stage(context);
        if (!isIterable(source)) throw invalidReturnValue('Iterable, AsyncIterable or Stream', 'source', source);
      } else if (isFirst) {
        source = isIterable(stage) || hasReadableSide(stage) ? stage : toDuplex(stage);
      } else if (typeof stage === 'function') {
        source = stage(toIterable(source), context);
        if (isLast) source = this.#drainResult(source, shouldEnd);
        else if (!isAsyncIterable(source)) throw invalidReturnValue('AsyncIterable', `transform[${index - 1}]`, source);
      } else {
        const destination = isStream(stage) ? stage : toDuplex(stage);
        if (hasReadableSide(source)) this.#pipe(source, destination, isLast, shouldEnd);
        else this.#track(writeIterable(toIterable(source), destination, shouldEnd));
        source = destination;
      }
    }
    return source;
  }
}

function runPipeline(stages, callback, options) {
  if (stages.length === 1 && Array.isArray(stages[0])) stages = stages[0];
  if (stages.length < 2) throw missingArguments('streams');
  return new Pipeline(callback, options?.signal).start(stages.map(adaptWebStream), options?.end !== false);
}

module.exports = { adaptWebStream, isIterable, runPipeline };
