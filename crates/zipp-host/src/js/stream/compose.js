// `stream.compose` and `Duplex.from`.
'use strict';
const predicates = require('internal/stream/finished');
const { destroyStream, finished, hasReadableSide, hasWritableSide, isReadable, isStream, isWritable } = predicates;
const { createFromIterable } = require('internal/stream/readable');
const { Duplex } = require('internal/stream/duplex');
const { adaptWebStream, isIterable, runPipeline } = require('internal/stream/pipeline');
const { abortError, invalidType, invalidValue } = require('internal/errors');
const { invalidReturnValue, missingArguments } = require('internal/validate');

// Returns a Duplex that writes to `writable` and reads from `readable`; either may be absent. It finishes when
// `lastWritable` does.
function joinStreams(writable, readable, lastWritable = writable) {
  let onDrain;
  const joined = new Duplex({
    readable: Boolean(readable),
    writable: Boolean(writable),
    readableObjectMode: Boolean(readable?.readableObjectMode),
    writableObjectMode: Boolean(writable?.writableObjectMode),
    write(chunk, encoding, callback) {
      if (writable.write(chunk, encoding)) callback();
      else onDrain = callback;
    },
    final(callback) {
      writable.end();
      finished(lastWritable, { readable: false }, error => error || callback());
    },
    read() {
      readable.resume();
    },
    destroy(error, callback) {
      const streams = [...new Set([writable, readable, lastWritable])].filter(Boolean);
      const isComplete = joined.readableEnded && joined.writableFinished;
      if (!isComplete) error ??= abortError();
      if (error) for (const stream of streams) destroyStream(stream, error);
      callback(error);
    },
  });
  const onDone = error => error && joined.destroy(error);
  if (writable) {
    finished(writable, { readable: false }, onDone);
    writable.on('drain', () => {
      const callback = onDrain;
      onDrain = undefined;
      callback?.();
    });
  }
  if (readable) {
    finished(readable, { writable: false }, onDone);
    readable.pause();
    readable.on('data', chunk => joined.push(chunk) || readable.pause()).on('end', () => joined.push(null));
    // The source starts to fill its buffer, so its errors surface without a reader.
    process.nextTick(() => readable.read?.(0));
  }
  return joined;
}

// Calls `body` with an async iterable of the chunks that are written to the returned stream.
function functionToDuplex(body, name) {
  const controller = new AbortController();
  let next = Promise.withResolvers();
  let isInputClosed = false;
  async function* readInput() {
    try {
      for (;;) {
        const { chunk, isDone, callback } = await next.promise;
        next = Promise.withResolvers();
        process.nextTick(callback);
        if (isDone) return;
        if (controller.signal.aborted) throw abortError(controller.signal);
        yield chunk;
      }
    } finally {
      isInputClosed = true;
    }
  }
  const send = (chunk, isDone, callback) => (isInputClosed ? callback() : next.resolve({ chunk, isDone, callback }));
  const result = body(readInput(), { signal: controller.signal });
  if (hasReadableSide(result) && hasWritableSide(result)) return result;
  const options = {
    objectMode: true,
    write: (chunk, encoding, callback) => send(chunk, false, callback),
    final: callback => send(undefined, true, callback),
    destroy(error, callback) {
      controller.abort(error ?? undefined);
      next.resolve({ callback() {} });
      callback(error);
    },
  };
  if (isIterable(result)) return createFromIterable(Duplex, result, options);
  if (typeof result?.then !== 'function') {
    throw invalidReturnValue('Iterable, AsyncIterable or AsyncFunction', name, result);
  }
  const completion = Promise.resolve(result).then(value => {
    if (value != null) throw invalidReturnValue('nully', 'body', value);
    // The function may have returned before the end of its input.
    isInputClosed = true;
    next.promise.then(({ callback }) => callback());
  });
  const final = callback =>
    options.final(() =>
      completion.then(
        () => process.nextTick(callback),
        () => {},
      ),
    );
  const sink = new Duplex({ ...options, readable: false, final });
  completion.catch(error => sink.destroy(error));
  return sink;
}

function toDuplex(body, name = 'body') {
  if (predicates.isWebStream(body)) body = require('internal/stream/web-adapters').fromWeb(body);
  if (hasReadableSide(body) && hasWritableSide(body)) return body;
  if (isStream(body)) return joinStreams(isWritable(body) ? body : null, isReadable(body) ? body : null);
  if (typeof body === 'function') return functionToDuplex(body, name);
  if (body instanceof Blob) return toDuplex(body.arrayBuffer());
  if (isIterable(body)) return createFromIterable(Duplex, body, { objectMode: true, writable: false });
  if (typeof body?.writable === 'object' || typeof body?.readable === 'object') {
    const [writable, readable] = [body.writable, body.readable].map(
      side => side && (isStream(side) ? side : toDuplex(side)),
    );
    return joinStreams(writable, readable);
  }
  if (typeof body?.then !== 'function') {
    const expected =
      'an instance of Blob, Stream, Iterable, AsyncIterable, Function, { readable, writable } pair, or Promise';
    throw invalidType(name, expected, body);
  }
  const stream = new Duplex({ objectMode: true, writable: false, read() {} });
  const pushResult = value => {
    if (value != null) stream.push(value);
    stream.push(null);
  };
  body.then(pushResult, error => stream.destroy(error));
  return stream;
}

function compose(...stages) {
  if (stages.length === 0) throw missingArguments('streams');
  if (stages.length === 1) return toDuplex(stages[0]);
  const lastIndex = stages.length - 1;
  const streams = stages.map(adaptWebStream).map((stage, index) => {
    const stream = isStream(stage) || (index > 0 && index < lastIndex) ? stage : toDuplex(stage);
    if (!isStream(stream)) return stream;
    if (index < lastIndex && !isReadable(stream)) throw invalidValue(`streams[${index}]`, 'must be readable', stage);
    if (index > 0 && !isWritable(stream)) throw invalidValue(`streams[${index}]`, 'must be writable', stage);
    return stream;
  });
  const head = isWritable(streams[0]) ? streams[0] : null;
  const tail = runPipeline(streams, error => {
    if (error || (!head && !isTailReadable)) joined.destroy(error);
  });
  const isTailReadable = isReadable(tail);
  const joined = joinStreams(head, isTailReadable ? tail : null, tail);
  return joined;
}

module.exports = { compose, toDuplex };
