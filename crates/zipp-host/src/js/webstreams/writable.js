// `WritableStream`, its writer and its controller.
'use strict';
const { coded, invalidType } = require('internal/errors');
const { describe } = require('internal/web');
const base = require('internal/webstreams/base');
const { Deferred, SizedQueue, attachState, createStateGetter, invalidState, kState } = base;

// The state of a stream and of its controller. A request is the result of `Promise.withResolvers`.
class WritableState {
  status = 'writable';
  storedError;
  closed = new Deferred();
  writer = null;
  abortController = new AbortController();
  hasBackpressure = false;
  // Set from the call of `close` until the stream has closed.
  closeRequest = null;
  #abortRequest = null;
  // Each value is a write request with its `chunk`. One that is in flight stays first.
  #queue = new SizedQueue();
  // Whether a call of the sink's `start`, `write` or `close` is in flight.
  #isBusy = true;

  constructor(sink, { highWaterMark, getSize }) {
    Object.assign(this, { sink, highWaterMark, getSize });
    this.controller = attachState(Object.create(WritableStreamDefaultController.prototype), this);
    this.#updateBackpressure();
  }

  start() {
    this.#track(
      Promise.resolve(this.sink.start(this.controller)),
      () => {},
      () => {},
    );
  }

  #track(promise, onFulfilled, onRejected) {
    this.#isBusy = true;
    const finish = (handler, isFailure) => error => {
      handler(error);
      if (isFailure) this.startErroring(error);
      this.#isBusy = false;
      this.#advance();
    };
    promise.then(finish(onFulfilled, false), finish(onRejected, true));
  }

  get desiredSize() {
    return this.status === 'closed'
      ? 0
      : this.status === 'writable'
        ? this.highWaterMark - this.#queue.totalSize
        : null;
  }

  #updateBackpressure() {
    if (this.closeRequest || this.status !== 'writable' || this.hasBackpressure === this.desiredSize <= 0) return;
    this.hasBackpressure = !this.hasBackpressure;
    if (this.writer) this.writer.ready = this.hasBackpressure ? new Deferred() : this.writer.ready.resolve();
  }

  #advance() {
    if (this.#isBusy) return;
    if (this.status === 'erroring') return this.#finishErroring();
    if (this.status !== 'writable') return;
    const request = this.#queue.entries[0]?.value;
    if (request) {
      const onWritten = () => {
        this.#queue.dequeue().resolve();
        this.#updateBackpressure();
      };
      this.#isBusy = true;
      this.#track(this.sink.write(request.chunk, this.controller), onWritten, error =>
        this.#queue.dequeue().reject(error),
      );
    } else if (this.closeRequest) {
      const onClosed = () => {
        Object.assign(this, { status: 'closed', storedError: undefined });
        for (const pending of [this.closeRequest, this.#abortRequest, this.writer?.closed, this.closed])
          pending?.resolve();
        this.closeRequest = null;
      };
      const onFailed = error => {
        for (const pending of [this.closeRequest, this.#abortRequest]) pending?.reject(error);
        this.#abortRequest = null;
      };
      this.#isBusy = true;
      this.#track(this.sink.close(), onClosed, onFailed);
    }
  }

  startErroring(error) {
    if (this.status !== 'writable') return;
    Object.assign(this, { status: 'erroring', storedError: error });
    if (this.writer) this.writer.ready = this.writer.ready.reject(error);
    this.#advance();
  }

  #finishErroring() {
    const error = this.storedError;
    const abort = this.#abortRequest;
    const rejectClosed = () => {
      for (const pending of [this.closeRequest, this.writer?.closed, this.closed]) pending?.reject(error);
    };
    this.status = 'errored';
    for (const { value } of this.#queue.entries) value.reject(error);
    this.#queue.reset();
    if (abort && !abort.wasErroring)
      this.sink
        .abort(abort.reason)
        .then(() => abort.resolve(), abort.reject)
        .then(rejectClosed);
    else {
      abort?.reject(error);
      rejectClosed();
    }
  }

  write(chunk) {
    const request = { ...Promise.withResolvers(), chunk };
    const isClosing = this.status === 'closed' || (this.closeRequest && this.status !== 'errored');
    if (isClosing) return Promise.reject(invalidState('WritableStream is closed'));
    if (this.status !== 'writable') return Promise.reject(this.storedError);
    try {
      this.#queue.enqueue(request, this.getSize(chunk));
    } catch (error) {
      this.startErroring(error);
      request.reject(error);
    }
    this.#updateBackpressure();
    this.#advance();
    return request.promise;
  }

  close() {
    if (this.closeRequest || this.status === 'closed' || this.status === 'errored') {
      return Promise.reject(invalidState('WritableStream is closed'));
    }
    const { promise } = (this.closeRequest = Promise.withResolvers());
    if (this.status === 'writable') this.writer?.ready.resolve();
    this.#advance();
    return promise;
  }

  abort(reason) {
    const isOver = () => this.status === 'closed' || this.status === 'errored';
    if (!isOver()) this.abortController.abort(reason);
    if (isOver()) return Promise.resolve();
    const { promise } = (this.#abortRequest ??= {
      ...Promise.withResolvers(),
      reason,
      wasErroring: this.status === 'erroring',
    });
    this.startErroring(reason);
    return promise;
  }
}

const getStream = createStateGetter(WritableState, 'WritableStream');

class WriterState {
  ready = new Deferred();
  closed = new Deferred();

  constructor(stream) {
    const { status, storedError } = (this.stream = stream);
    if (stream.writer) throw invalidState('WritableStream is locked');
    stream.writer = this;
    if (status === 'erroring' || status === 'errored') this.ready.reject(storedError);
    else if (status === 'closed' || stream.closeRequest || !stream.hasBackpressure) this.ready.resolve();
    if (status === 'errored') this.closed.reject(storedError);
    if (status === 'closed') this.closed.resolve();
  }
}

const getWriter = createStateGetter(WriterState, 'WritableStreamDefaultWriter');

function getAttachedStream(writer) {
  const { stream } = getWriter(writer);
  if (!stream) throw invalidState('Writer is not bound to a WritableStream');
  return stream;
}

class WritableStreamDefaultWriter {
  constructor(stream) {
    if (!(stream?.[kState] instanceof WritableState))
      throw invalidType('stream', 'an instance of WritableStream', stream);
    attachState(this, new WriterState(stream[kState]));
  }

  get closed() {
    return getWriter(this).closed.promise;
  }

  get ready() {
    return getWriter(this).ready.promise;
  }

  get desiredSize() {
    return getAttachedStream(this).desiredSize;
  }

  abort(reason = undefined) {
    return Promise.try(() => getAttachedStream(this).abort(reason));
  }

  close() {
    return Promise.try(() => getAttachedStream(this).close());
  }

  write(chunk = undefined) {
    return this?.[kState]?.stream?.write(chunk) ?? Promise.try(getAttachedStream, this);
  }

  releaseLock() {
    const writer = getWriter(this);
    if (!writer.stream) return;
    const error = invalidState('Writer has been released');
    writer.ready = writer.ready.reject(error);
    writer.closed = writer.closed.reject(error);
    writer.stream = writer.stream.writer = null;
  }
}

class WritableStreamDefaultController {
  constructor() {
    throw base.illegalConstructor();
  }

  get signal() {
    return getStream(this).abortController.signal;
  }

  error(error = undefined) {
    getStream(this).startErroring(error);
  }
}

function getUnlockedStream(stream) {
  if (getStream(stream).writer) throw invalidState('WritableStream is locked');
  return stream[kState];
}

class WritableStream {
  constructor(sink = {}, strategy = {}) {
    const methods = base.bindMethods(sink, 'sink', 'start', 'write', 'close', 'abort');
    if (sink.type !== undefined) throw coded(RangeError, 'ERR_INVALID_ARG_VALUE', "The argument 'type' is invalid");
    attachState(this, new WritableState(methods, base.parseStrategy(strategy, 1)))[kState].start();
  }

  get locked() {
    return getStream(this).writer !== null;
  }

  abort(reason = undefined) {
    return Promise.try(() => getUnlockedStream(this).abort(reason));
  }

  close() {
    return Promise.try(() => getUnlockedStream(this).close());
  }

  getWriter() {
    return new WritableStreamDefaultWriter(this);
  }
}

describe(WritableStream, 'locked');
describe(WritableStreamDefaultWriter);
describe(WritableStreamDefaultController);

module.exports = { WritableStream, WritableStreamDefaultController, WritableStreamDefaultWriter };
