// `ReadableStream`, its default reader and its default controller. `bytes.js` extends these for byte streams.
'use strict';
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkObject } = require('internal/validate');
const { describe } = require('internal/web');
const base = require('internal/webstreams/base');
const { Deferred, SizedQueue, attachState, createStateGetter, invalidState, kState } = base;

// The state of a stream and of its controller. A read request is `{ onChunk, onClose, onError }`.
class ReadableState {
  status = 'readable';
  storedError;
  isDisturbed = false;
  closed = new Deferred();
  reader = null;
  requests = [];
  queue = new SizedQueue();
  isCloseRequested = false;
  #hasStarted = false;
  #isPulling = false;
  #mustPullAgain = false;

  constructor(source, { highWaterMark, getSize }, ControllerClass) {
    Object.assign(this, { source, highWaterMark, getSize });
    this.controller = attachState(Object.create(ControllerClass.prototype), this);
  }

  start() {
    const onStarted = () => {
      this.#hasStarted = true;
      this.pullIfNeeded();
    };
    Promise.resolve(this.source.start(this.controller)).then(onStarted, error => this.fail(error));
  }

  get desiredSize() {
    return this.status === 'errored' ? null : this.status === 'closed' ? 0 : this.highWaterMark - this.queue.totalSize;
  }

  get canEnqueue() {
    return this.status === 'readable' && !this.isCloseRequested;
  }

  get needsPull() {
    return this.canEnqueue && this.#hasStarted && (this.requests.length > 0 || this.desiredSize > 0);
  }

  pullIfNeeded() {
    if (!this.needsPull) return;
    this.#mustPullAgain = this.#isPulling;
    if (this.#isPulling) return;
    this.#isPulling = true;
    const onPulled = () => {
      this.#isPulling = false;
      if (this.#mustPullAgain) this.pullIfNeeded();
    };
    this.source.pull(this.controller).then(onPulled, error => this.fail(error));
  }

  enqueue(chunk) {
    if (this.requests.length > 0) this.requests.shift().onChunk(chunk);
    else {
      try {
        this.queue.enqueue(chunk, this.getSize(chunk));
      } catch (error) {
        this.fail(error);
        throw error;
      }
    }
    this.pullIfNeeded();
  }

  requestClose() {
    this.isCloseRequested = true;
    if (this.queue.entries.length === 0) this.close();
  }

  close() {
    this.status = 'closed';
    this.closed.resolve();
    this.reader?.closed.resolve();
    if (!this.reader?.isByob) for (const request of this.requests.splice(0)) request.onClose();
  }

  fail(error) {
    if (this.status !== 'readable') return;
    Object.assign(this, { status: 'errored', storedError: error });
    this.discardQueue();
    this.closed.reject(error);
    this.reader?.closed.reject(error);
    for (const request of this.requests.splice(0)) request.onError(error);
  }

  discardQueue() {
    this.queue.reset();
  }

  async cancel(reason) {
    this.isDisturbed = true;
    if (this.status === 'errored') throw this.storedError;
    if (this.status === 'closed') return;
    this.close();
    for (const request of this.requests.splice(0)) request.onClose();
    this.discardQueue();
    await this.source.cancel(reason);
  }

  read(request) {
    this.isDisturbed = true;
    if (this.status === 'closed') request.onClose();
    else if (this.status === 'errored') request.onError(this.storedError);
    else if (this.queue.entries.length === 0) this.waitForChunk(request);
    else {
      const chunk = this.queue.dequeue();
      this.handleDequeue();
      request.onChunk(chunk);
    }
  }

  waitForChunk(request) {
    this.requests.push(request);
    this.pullIfNeeded();
  }

  handleDequeue() {
    if (this.isCloseRequested && this.queue.entries.length === 0) this.close();
    else this.pullIfNeeded();
  }

  releaseReader() {
    const error = invalidState('Reader released');
    this.reader.closed = this.reader.closed.reject(error);
    this.reader = this.reader.stream = null;
    for (const request of this.requests.splice(0)) request.onError(error);
  }
}

const getStream = createStateGetter(ReadableState, 'ReadableStream');

class ReaderState {
  closed = new Deferred();

  constructor(stream, isByob) {
    if (!(stream?.[kState] instanceof ReadableState))
      throw invalidType('stream', 'an instance of ReadableStream', stream);
    const state = (this.stream = stream[kState]);
    if (state.reader) throw invalidState('ReadableStream is locked');
    state.reader = this;
    this.isByob = isByob;
    if (state.status === 'closed') this.closed.resolve();
    if (state.status === 'errored') this.closed.reject(state.storedError);
  }

  // Returns a promise for the result of the request that `submit` receives.
  read(submit) {
    return new Promise((resolve, onError) => {
      if (!this.stream) throw invalidState('The reader is not attached to a stream');
      submit({
        onChunk: value => resolve({ value, done: false }),
        onClose: value => resolve({ value, done: true }),
        onError,
      });
    });
  }
}

const getReader = createStateGetter(ReaderState, 'ReadableStreamDefaultReader');

class ReadableStreamDefaultReader {
  constructor(stream) {
    attachState(this, new ReaderState(stream, false));
  }

  read() {
    const reader = getReader(this);
    return reader.read(request => reader.stream.read(request));
  }

  get closed() {
    return getReader(this).closed.promise;
  }

  async cancel(reason = undefined) {
    const { stream } = getReader(this);
    if (!stream) throw invalidState('The reader is not attached to a stream');
    await stream.cancel(reason);
  }

  releaseLock() {
    getReader(this).stream?.releaseReader();
  }
}

function getOpenStream(controller) {
  if (!getStream(controller).canEnqueue) throw invalidState('Controller is already closed');
  return controller[kState];
}

class ReadableStreamDefaultController {
  constructor() {
    throw base.illegalConstructor();
  }

  get desiredSize() {
    return getStream(this).desiredSize;
  }

  close() {
    getOpenStream(this).requestClose();
  }

  enqueue(chunk = undefined) {
    getOpenStream(this).enqueue(chunk);
  }

  error(error = undefined) {
    getStream(this).fail(error);
  }
}

async function* readValues(reader, preventsCancel) {
  try {
    for (let result; !(result = await reader.read()).done;) yield result.value;
  } finally {
    const cancellation = !preventsCancel && reader[kState].stream.status === 'readable' && reader.cancel();
    reader.releaseLock();
    await cancellation;
  }
}

class ReadableStream {
  constructor(source = {}, strategy = {}) {
    const methods = base.bindMethods(source, 'source', 'start', 'pull', 'cancel');
    const type = source.type === undefined ? undefined : `${source.type}`;
    if (type !== undefined && type !== 'bytes') throw invalidValue('source.type', 'is invalid', type);
    const state = type
      ? new (require('internal/webstreams/bytes').ByteState)(methods, strategy, source.autoAllocateChunkSize)
      : new ReadableState(methods, base.parseStrategy(strategy, 1), ReadableStreamDefaultController);
    attachState(this, state);
    state.start();
  }

  get locked() {
    return getStream(this).reader !== null;
  }

  async cancel(reason = undefined) {
    if (this.locked) throw invalidState('ReadableStream is locked');
    await this[kState].cancel(reason);
  }

  getReader(options = {}) {
    const { mode } = checkObject(options ?? {}, 'options');
    if (mode === undefined) return new ReadableStreamDefaultReader(this);
    if (`${mode}` !== 'byob') throw invalidValue('options.mode', 'is invalid', mode);
    return new (require('internal/webstreams/bytes').ReadableStreamBYOBReader)(this);
  }

  pipeThrough(transform, options = {}) {
    const { readable, writable } = transform ?? {};
    if (!(readable instanceof ReadableStream))
      throw invalidType('transform.readable', 'an instance of ReadableStream', readable);
    require('internal/webstreams/pipe')
      .startPipe(this, writable, options)
      .catch(() => {});
    return readable;
  }

  async pipeTo(destination, options = {}) {
    await require('internal/webstreams/pipe').startPipe(this, destination, options);
  }

  tee() {
    return require('internal/webstreams/pipe').tee(this);
  }

  values(options = {}) {
    const { preventCancel } = checkObject(options, 'options');
    const reader = new ReadableStreamDefaultReader(this);
    const iterator = readValues(reader, preventCancel);
    const close = iterator.return.bind(iterator);
    // A generator that has not started would not run its `finally` block.
    iterator.return = async value => {
      const result = await close(value);
      const cancellation = reader[kState].stream && !preventCancel && reader.cancel(value);
      reader.releaseLock();
      await cancellation;
      return result;
    };
    return iterator;
  }

  static from(iterable) {
    const isAsync = iterable?.[Symbol.asyncIterator] != null;
    const getIterator = iterable?.[isAsync ? Symbol.asyncIterator : Symbol.iterator];
    if (typeof getIterator !== 'function')
      throw coded(TypeError, 'ERR_ARG_NOT_ITERABLE', `${typeof iterable} must be iterable`);
    const iterator = getIterator.call(iterable);
    const pull = async controller => {
      const { done, value } = await iterator.next();
      const chunk = isAsync ? value : await value;
      if (!controller[kState].canEnqueue) return;
      if (done) controller.close();
      else controller.enqueue(chunk);
    };
    return new ReadableStream({ pull, cancel: reason => iterator.return?.(reason) }, { highWaterMark: 0 });
  }
}

Object.defineProperty(
  ReadableStream.prototype,
  Symbol.asyncIterator,
  Object.getOwnPropertyDescriptor(ReadableStream.prototype, 'values'),
);
describe(ReadableStream, 'locked');
describe(ReadableStreamDefaultReader);
describe(ReadableStreamDefaultController);

module.exports = {
  ReadableState,
  ReadableStream,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  ReaderState,
};
