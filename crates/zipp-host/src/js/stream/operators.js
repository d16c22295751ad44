// The iterator helpers of `stream.Readable`. Each takes the stream as its first parameter.
'use strict';
const { Readable } = require('internal/stream/readable');
const { addAbortSignal, finished, isStream, isWritable } = require('internal/stream/finished');
const { abortError, coded, invalidValue, outOfRange } = require('internal/errors');
const { checkAbortSignal, checkFunction, checkInteger, checkObject } = require('internal/validate');

// A result of a mapper that produces no chunk.
const kSkip = Symbol('skip');

function getSignal(options) {
  if (options != null) checkObject(options, 'options');
  return checkAbortSignal(options?.signal ?? undefined, 'options.signal');
}

function throwIfAborted(signal) {
  if (signal?.aborted) throw abortError(signal);
}

// Returns an async iterator over the results of `mapper`, in the order of the chunks.
function mapChunks(stream, mapper, options) {
  checkFunction(mapper, 'fn');
  const signal = getSignal(options) ?? new AbortController().signal;
  const concurrency = checkInteger(Math.floor(options?.concurrency ?? 1), 'options.concurrency', 1);
  const highWaterMark = checkInteger(Math.floor(options?.highWaterMark ?? concurrency - 1), 'options.highWaterMark', 0);
  const results = [];
  let runningCount = 0;
  let isInputDone = false;
  let isStopped = false;
  let wakeProducer;
  let wakeConsumer;
  const isFull = () => runningCount >= concurrency || results.length >= highWaterMark + concurrency;
  const resumeProducer = () => (isStopped || !isFull()) && wakeProducer?.();
  const enqueue = (promise, isFatal) => {
    runningCount++;
    const release = () => resumeProducer(runningCount--);
    promise.then(release, () => release((isStopped = isFatal)));
    results.push(promise);
    wakeConsumer?.();
  };

  async function produce() {
    try {
      for await (const chunk of stream) {
        if (isStopped) return;
        throwIfAborted(signal);
        enqueue(Promise.try(mapper, chunk, { signal }), true);
        if (!isStopped && isFull()) await new Promise(resolve => (wakeProducer = resolve));
      }
    } catch (error) {
      enqueue(Promise.reject(error), true);
    } finally {
      isInputDone = true;
      wakeConsumer?.();
    }
  }

  return (async function* consume() {
    produce();
    try {
      while (results.length > 0 || !isInputDone) {
        if (results.length === 0) {
          await new Promise(resolve => (wakeConsumer = resolve));
          continue;
        }
        const result = await results[0];
        throwIfAborted(signal);
        if (result !== kSkip) yield result;
        results.shift();
        resumeProducer();
      }
    } finally {
      isStopped = true;
      resumeProducer();
    }
  })();
}

function filterChunks(stream, predicate, options) {
  checkFunction(predicate, 'fn');
  return mapChunks(stream, async (chunk, context) => ((await predicate(chunk, context)) ? chunk : kSkip), options);
}

function toCount(value) {
  const count = Number(value) || 0;
  if (count < 0) throw outOfRange('number', '>= 0', count);
  return count;
}

async function* flatten(iterables) {
  for await (const iterable of iterables) yield* iterable;
}

async function* sliceChunks(stream, skipCount, takeCount, signal) {
  throwIfAborted(signal);
  for await (const chunk of stream) {
    throwIfAborted(signal);
    if (skipCount-- > 0) continue;
    if (takeCount > 0) yield chunk;
    if (--takeCount <= 0) return;
  }
}

const findFirst = (stream, predicate, options) =>
  Array.fromAsync(sliceChunks(filterChunks(stream, predicate, options), 0, 1));

module.exports = {
  map: (...args) => Readable.from(mapChunks(...args)),
  filter: (...args) => Readable.from(filterChunks(...args)),
  flatMap: (...args) => Readable.from(flatten(mapChunks(...args))),
  drop: (stream, count, options) => Readable.from(sliceChunks(stream, toCount(count), Infinity, getSignal(options))),
  take: (stream, count, options) => Readable.from(sliceChunks(stream, 0, toCount(count), getSignal(options))),
  compose(stream, next, options) {
    const signal = getSignal(options);
    if (isStream(next) && !isWritable(next)) throw invalidValue('stream', 'must be writable', next);
    const composed = require('internal/stream/compose').compose(stream, next);
    return signal ? addAbortSignal(signal, composed) : composed;
  },
  async toArray(stream, options) {
    const signal = getSignal(options);
    const chunks = [];
    for await (const chunk of stream) {
      throwIfAborted(signal);
      chunks.push(chunk);
    }
    return chunks;
  },
  some: async (...args) => (await findFirst(...args)).length > 0,
  find: async (...args) => (await findFirst(...args))[0],
  async every(stream, predicate, options) {
    checkFunction(predicate, 'fn');
    return (await findFirst(stream, async (...args) => !(await predicate(...args)), options)).length === 0;
  },
  async forEach(stream, callback, options) {
    checkFunction(callback, 'fn');
    await findFirst(stream, async (...args) => void (await callback(...args)), options);
  },
  async reduce(stream, reducer, ...rest) {
    checkFunction(reducer, 'reducer');
    const signal = getSignal(rest[1]) ?? new AbortController().signal;
    let [accumulator] = rest;
    let hasAccumulator = rest.length > 0;
    if (signal.aborted) {
      await new Promise((resolve, reject) => finished(stream.destroy(abortError(signal)), reject));
    }
    for await (const chunk of stream) {
      throwIfAborted(signal);
      accumulator = hasAccumulator ? await reducer(accumulator, chunk, { signal }) : chunk;
      hasAccumulator = true;
    }
    if (hasAccumulator) return accumulator;
    throw coded(TypeError, 'ERR_MISSING_ARGS', 'Reduce of an empty stream requires an initial value');
  },
};
