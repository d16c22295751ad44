// `stream.finished`, and the predicates on a stream's progress. They also accept streams from other libraries, which
// may have no state objects.
'use strict';
const { addAbortListener } = require('events');
const { asyncContext, setAsyncContext } = require('internal/native');
const { abortError, coded, invalidType } = require('internal/errors');
const { checkAbortSignal, checkFunction, checkObject } = require('internal/validate');

const isFunction = value => typeof value === 'function';

const isStream = value =>
  Boolean(value?._readableState || value?._writableState) ||
  (isFunction(value?.on) && (isFunction(value.write) || isFunction(value.pipe)));

const hasWebTag = value => /^(Readable|Writable)Stream$/.test(value?.[Symbol.toStringTag]);

// Whether `value` is a web stream, or a `{ readable, writable }` pair of them.
const isWebStream = value => hasWebTag(value) || (hasWebTag(value?.readable) && hasWebTag(value.writable));
const getWebState = value => (hasWebTag(value) ? value[require('internal/webstreams/base').kState] : undefined);

const hasReadableSide = stream =>
  isFunction(stream?.pipe) &&
  isFunction(stream.on) &&
  (!stream._writableState || (stream._readableState !== undefined && stream._readableState.readable !== false));

const hasWritableSide = stream =>
  isFunction(stream?.write) &&
  isFunction(stream.on) &&
  (!stream._readableState || stream._writableState?.writable !== false);

const getState = stream => stream._writableState ?? stream._readableState;
const isDestroyed = stream => (isStream(stream) ? Boolean(stream.destroyed || getState(stream)?.destroyed) : null);

// With `isEarly`, a side is also done if it has ended and has nothing buffered, but has yet to emit its event.
function isReadableDone(stream, isEarly) {
  const state = stream._readableState;
  return Boolean(state && !state.errored && (state.endEmitted || (isEarly && state.ended && state.length === 0)));
}

function isWritableDone(stream, isEarly) {
  const state = stream._writableState;
  if (stream.writableFinished === true) return true;
  return Boolean(state && !state.errored && (state.finished || (isEarly && state.ended && state.length === 0)));
}

function isReadable(stream) {
  if (typeof stream?.readable !== 'boolean')
    return getWebState(stream) ? getWebState(stream).status === 'readable' : null;
  return !isDestroyed(stream) && hasReadableSide(stream) && stream.readable && !isReadableDone(stream);
}

function isWritable(stream) {
  if (typeof stream?.writable !== 'boolean')
    return getWebState(stream) ? getWebState(stream).status === 'writable' : null;
  return !isDestroyed(stream) && hasWritableSide(stream) && stream.writable && !stream.writableEnded;
}

const getError = stream => stream._writableState?.errored ?? stream._readableState?.errored;
const createPrematureCloseError = () => coded(Error, 'ERR_STREAM_PREMATURE_CLOSE', 'Premature close');

function checkStream(stream) {
  if (isStream(stream)) return stream;
  throw invalidType('stream', 'an instance of ReadableStream, WritableStream, or Stream', stream);
}

function watchWebStream(stream, signal, callback) {
  let isActive = true;
  const stop = () => {
    isActive = false;
    abortListener?.[Symbol.dispose]();
  };
  const report = (...error) => {
    if (isActive) process.nextTick(() => callback.apply(stream, error));
    stop();
  };
  const abortListener = signal && addAbortListener(signal, () => report(abortError(signal)));
  getWebState(stream).closed.promise.then(() => report(), report);
  return stop;
}

function finished(stream, options, callback) {
  if (arguments.length === 2) [options, callback] = [undefined, options];
  options = checkObject(options ?? {}, 'options');
  checkFunction(callback, 'callback');
  const signal = checkAbortSignal(options.signal, 'options.signal');
  if (!isStream(stream) && getWebState(stream)) return watchWebStream(stream, signal, callback);
  const state = getState(checkStream(stream));
  const watchesReadable = options.readable ?? hasReadableSide(stream);
  const watchesWritable = options.writable ?? hasWritableSide(stream);
  const context = asyncContext();
  let awaitsClose =
    Boolean(state?.autoDestroy && state.emitClose && state.closed === false) &&
    watchesReadable === hasReadableSide(stream) &&
    watchesWritable === hasWritableSide(stream);
  let hasEnded = isReadableDone(stream, true);
  let hasFinished = isWritableDone(stream, true);
  let isReported = false;

  const report = (...error) => {
    if (isReported) return;
    isReported = true;
    abortListener?.[Symbol.dispose]();
    const outerContext = setAsyncContext(context);
    try {
      callback.apply(stream, error);
    } finally {
      setAsyncContext(outerContext);
    }
  };
  const handleSideDone = (watchesOtherSide, isOtherSideOpen, isOtherSideDone) => {
    // A stream that is already destroyed may be one that never emits `close`.
    awaitsClose &&= !stream.destroyed;
    if (awaitsClose && (watchesOtherSide || !isOtherSideOpen)) return;
    if (!watchesOtherSide || isOtherSideDone) report();
  };
  const onEnd = () => {
    hasEnded = true;
    handleSideDone(watchesWritable, stream.writable, hasFinished);
  };
  const onFinish = () => {
    hasFinished = true;
    handleSideDone(watchesReadable, stream.readable, hasEnded);
  };
  const onClose = () => {
    const error = getError(stream);
    const isReadableCut = watchesReadable && !hasEnded && isFunction(stream.pause) && !isReadableDone(stream);
    const isWritableCut = watchesWritable && !hasFinished && !isWritableDone(stream);
    if (error && error !== true) report(error);
    else if (isReadableCut || isWritableCut) report(createPrematureCloseError());
    else report();
  };

  const listeners = [];
  if (watchesWritable && !stream._writableState) {
    const onLegacyFinish = () => stream.writable || onFinish();
    listeners.push(['end', onLegacyFinish], ['close', onLegacyFinish]);
  }
  if (!awaitsClose && typeof stream.aborted === 'boolean') listeners.push(['aborted', onClose]);
  if (options.error !== false) listeners.push(['error', report]);
  listeners.push(['end', onEnd], ['finish', onFinish], ['close', onClose]);
  for (const [type, listener] of listeners) stream.on(type, listener);
  const removeListeners = () => {
    for (const [type, listener] of listeners) stream.removeListener(type, listener);
  };

  const isWritableOver = hasFinished || isWritable(stream) === false;
  const isReadableOver = hasEnded || isReadable(stream) === false;
  const isOver = state?.errorEmitted
    ? !awaitsClose
    : (!watchesReadable &&
        (!awaitsClose || isReadable(stream)) &&
        isWritableOver &&
        !(stream._writableState?.pendingcb > 0)) ||
      (!watchesWritable && (!awaitsClose || isWritable(stream)) && isReadableOver);
  const abort = () => {
    removeListeners();
    report(abortError(signal));
  };
  const abortListener = signal && !signal.aborted && !state?.closed ? addAbortListener(signal, abort) : undefined;
  if (signal?.aborted && !state?.closed) process.nextTick(abort);
  else if (state?.closed || isOver) process.nextTick(onClose);
  return () => {
    isReported = true;
    abortListener?.[Symbol.dispose]();
    removeListeners();
  };
}

function addAbortSignal(signal, stream) {
  checkAbortSignal(signal ?? null, 'signal');
  const webState = getWebState(stream);
  const abort = () => (webState ? webState.controller.error(abortError(signal)) : stream.destroy(abortError(signal)));
  if (!webState) checkStream(stream);
  if (signal.aborted) abort();
  else finished(stream, addAbortListener(signal, abort)[Symbol.dispose]);
  return stream;
}

// Destroys a stream of any library. One that has not finished gets an `AbortError` by default.
function destroyStream(stream, error) {
  if (!stream || isDestroyed(stream)) return;
  if (!error && (isReadable(stream) || isWritable(stream))) error = abortError();
  if (isFunction(stream.destroy)) stream.destroy(error);
  else if (isFunction(stream.close)) stream.close();
  else {
    stream.destroyed = true;
    if (error) process.nextTick(() => stream.emit('error', error));
    process.nextTick(() => stream.emit('close'));
  }
}

module.exports = {
  addAbortSignal,
  createPrematureCloseError,
  destroyStream,
  finished,
  getWebState,
  hasReadableSide,
  hasWritableSide,
  isDestroyed,
  isReadable,
  isReadableDone,
  isStream,
  isWebStream,
  isWritable,
};
