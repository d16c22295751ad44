// Readable byte streams, which can fill a buffer that the reader supplies.
'use strict';
const { coded, invalidType, invalidValue, outOfRange } = require('internal/errors');
const { checkInteger, invalidThis } = require('internal/validate');
const { describe } = require('internal/web');
const base = require('internal/webstreams/base');
const { attachState, createStateGetter, invalidState, kState } = base;
const {
  ReadableState,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  ReaderState,
} = require('internal/webstreams/readable');

function checkView(view, name) {
  if (!ArrayBuffer.isView(view)) throw invalidType(name, 'an instance of Buffer, TypedArray, or DataView', view);
  if (view.buffer.byteLength === 0) throw invalidState('View ArrayBuffer is zero-length or detached');
  return view;
}

// Returns the bytes of `view`, after moving its buffer so that the caller can no longer change them.
function takeBytes(view) {
  const { byteOffset, byteLength } = view;
  return new Uint8Array(view.buffer.transferToFixedLength(), byteOffset, byteLength);
}

const rangeError = message => coded(RangeError, 'ERR_INVALID_ARG_VALUE', message);

// A buffer that waits to be filled. Its `request` is null once its reader has been released.
class PullInto {
  filledCount = 0;

  constructor(view, request, minCount = 1) {
    // A subclass such as `Buffer` has a constructor with another meaning.
    this.ViewClass = globalThis[view[Symbol.toStringTag]];
    this.elementSize = view.BYTES_PER_ELEMENT ?? 1;
    this.minByteCount = minCount * this.elementSize;
    this.bytes = takeBytes(view);
    this.request = request;
  }

  createResult() {
    return new this.ViewClass(this.bytes.buffer, this.bytes.byteOffset, this.filledCount / this.elementSize);
  }
}

class ByteState extends ReadableState {
  pullIntos = [];
  byobRequest = null;

  constructor(source, strategy, autoAllocateChunkSize) {
    const parsed = base.parseStrategy(strategy, 0);
    if (parsed.hasSize) throw rangeError('A byte stream cannot have a size function');
    super(source, parsed, ReadableByteStreamController);
    if (autoAllocateChunkSize === 0) throw invalidValue('source.autoAllocateChunkSize', 'is invalid', 0);
    this.autoAllocateChunkSize = autoAllocateChunkSize;
  }

  discardQueue() {
    super.discardQueue();
    this.pullIntos = [];
    this.byobRequest = null;
  }

  releaseReader() {
    // The source may still be filling the first buffer.
    this.pullIntos = this.pullIntos.slice(0, 1);
    for (const pullInto of this.pullIntos) pullInto.request = null;
    super.releaseReader();
  }

  waitForChunk(request) {
    if (this.autoAllocateChunkSize)
      this.pullIntos.push(new PullInto(new Uint8Array(this.autoAllocateChunkSize), request));
    super.waitForChunk(request);
  }

  requestClose() {
    const [first] = this.pullIntos;
    if (this.queue.totalSize === 0 && first?.filledCount % first?.elementSize > 0) {
      const error = invalidState('Partial read');
      this.fail(error);
      throw error;
    }
    super.requestClose();
  }

  // Invalidates the BYOB request, and the view that it gave to the source.
  #reclaimBuffer(bytes = this.pullIntos[0].bytes) {
    const moved = takeBytes(bytes);
    this.byobRequest = null;
    return (this.pullIntos[0].bytes = moved);
  }

  #enqueueBytes(bytes) {
    if (bytes.length > 0) this.queue.enqueue(bytes, bytes.length);
  }

  // Moves whole elements from the queue, or all of its bytes if those are too few. Returns whether `pullInto` is ready.
  #fillFromQueue(pullInto) {
    const { bytes, elementSize, minByteCount } = pullInto;
    const availableCount = Math.min(pullInto.filledCount + this.queue.totalSize, bytes.length);
    const alignedCount = availableCount - (availableCount % elementSize);
    const isReady = alignedCount >= minByteCount;
    for (const end = isReady ? alignedCount : availableCount; pullInto.filledCount < end;) {
      const head = this.queue.entries[0];
      const count = Math.min(head.size, end - pullInto.filledCount);
      bytes.set(head.value.subarray(0, count), pullInto.filledCount);
      pullInto.filledCount += count;
      this.queue.totalSize -= count;
      Object.assign(head, { value: head.value.subarray(count), size: head.size - count });
      if (head.size === 0) this.queue.dequeue();
    }
    return isReady;
  }

  #commitFirst() {
    const pullInto = this.pullIntos.shift();
    this.requests.shift()[this.status === 'closed' ? 'onClose' : 'onChunk'](pullInto.createResult());
  }

  #serveRequests() {
    if (this.reader?.isByob) {
      while (this.pullIntos.length > 0 && this.queue.totalSize > 0 && this.#fillFromQueue(this.pullIntos[0]))
        this.#commitFirst();
    } else {
      while (this.requests.length > 0 && this.queue.totalSize > 0) {
        this.pullIntos.shift();
        this.requests.shift().onChunk(this.queue.dequeue());
      }
    }
    this.pullIfNeeded();
  }

  #dropAbandonedBuffer() {
    if (this.pullIntos[0]?.request !== null) return;
    const { bytes, filledCount } = this.pullIntos.shift();
    this.#enqueueBytes(bytes.slice(0, filledCount));
  }

  enqueue(chunk) {
    if (checkView(chunk, 'buffer').byteLength === 0) throw invalidState('chunk ArrayBuffer is zero-length or detached');
    if (this.pullIntos[0]?.bytes.buffer.detached) throw invalidState('Destination ArrayBuffer is detached');
    const bytes = takeBytes(chunk);
    if (this.pullIntos.length > 0) this.#reclaimBuffer();
    this.#dropAbandonedBuffer();
    this.#enqueueBytes(bytes);
    this.#serveRequests();
  }

  // `bytes` is the first pending buffer, or its replacement.
  respond(byteCount, bytes) {
    const [first] = this.pullIntos;
    if ((this.status === 'closed') !== (byteCount === 0)) throw invalidValue('bytesWritten', 'is invalid', byteCount);
    if (first.filledCount + byteCount > bytes.length)
      throw rangeError(`The argument 'bytesWritten' is invalid. Received ${byteCount}`);
    bytes = this.#reclaimBuffer(bytes);
    first.filledCount += byteCount;
    if (first.request === null) this.#dropAbandonedBuffer();
    else if (byteCount > 0 && first.filledCount >= first.minByteCount) {
      const end = first.filledCount;
      first.filledCount -= end % first.elementSize;
      this.#enqueueBytes(bytes.slice(first.filledCount, end));
      this.#commitFirst();
    }
    if (this.status === 'closed') while (this.requests.length > 0) this.#commitFirst();
    this.#serveRequests();
  }

  readInto(view, minCount, request) {
    this.isDisturbed = true;
    if (this.status === 'errored') return request.onError(this.storedError);
    const pullInto = new PullInto(view, request, minCount);
    if (this.pullIntos.length === 0) {
      if (this.status === 'closed') return request.onClose(pullInto.createResult());
      if (this.#fillFromQueue(pullInto)) {
        this.handleDequeue();
        return request.onChunk(pullInto.createResult());
      }
    }
    this.pullIntos.push(pullInto);
    this.requests.push(request);
    if (this.isCloseRequested && this.status === 'readable') this.fail(invalidState('ReadableStream closed'));
    this.pullIfNeeded();
  }
}

const getStream = createStateGetter(ByteState, 'ReadableByteStreamController');

function getActiveStream(request) {
  if (getStream(request).byobRequest?.object !== request) throw invalidState('This BYOB request has been invalidated');
  return request[kState];
}

class ReadableStreamBYOBRequest {
  constructor() {
    throw base.illegalConstructor();
  }

  get view() {
    const { byobRequest } = getStream(this);
    return byobRequest?.object === this ? byobRequest.view : null;
  }

  respond(byteCount) {
    const stream = getActiveStream(this);
    checkView(this.view, 'view');
    stream.respond(checkInteger(byteCount, 'bytesWritten', 0), stream.pullIntos[0].bytes);
  }

  respondWithNewView(view) {
    const stream = getActiveStream(this);
    const { byteOffset, byteLength, bufferSize } = stream.byobRequest;
    const { filledCount } = stream.pullIntos[0];
    checkView(view, 'view');
    if (stream.status === 'closed' && view.byteLength > 0) throw invalidState('View is not zero-length');
    if (view.byteOffset !== byteOffset + filledCount || view.buffer.byteLength !== bufferSize) {
      throw rangeError('The view must start at the offset of the request, in a buffer of the same size');
    }
    stream.respond(view.byteLength, new Uint8Array(view.buffer, byteOffset, byteLength));
  }
}

class ReadableByteStreamController {
  constructor() {
    throw base.illegalConstructor();
  }

  get byobRequest() {
    const stream = getStream(this);
    if (!stream.byobRequest && stream.pullIntos.length > 0) {
      const { bytes, filledCount } = stream.pullIntos[0];
      const { byteOffset, byteLength, buffer } = bytes;
      const object = attachState(Object.create(ReadableStreamBYOBRequest.prototype), stream);
      stream.byobRequest = {
        object,
        view: bytes.subarray(filledCount),
        byteOffset,
        byteLength,
        bufferSize: buffer.byteLength,
      };
    }
    return stream.byobRequest?.object ?? null;
  }
}

class ReadableStreamBYOBReader {
  constructor(stream) {
    if (stream?.[kState] instanceof ReadableState && !(stream[kState] instanceof ByteState)) {
      throw invalidValue('stream', 'must be a byte stream', stream);
    }
    attachState(this, new ReaderState(stream, true));
  }

  async read(view, options = {}) {
    const reader = this?.[kState];
    if (!reader?.isByob) throw invalidThis('ReadableStreamBYOBReader');
    if (checkView(view, 'view').byteLength === 0) throw invalidState('View is zero-length');
    const { min = 1 } = options ?? {};
    if (!Number.isInteger(min) || min <= 0) throw invalidValue('options.min', 'must be a positive integer', min);
    if (min > (view.length ?? view.byteLength)) throw outOfRange('options.min', '<= view.length', min);
    return reader.read(request => reader.stream.readInto(view, min, request));
  }
}

for (const [type, model] of [
  [ReadableByteStreamController, ReadableStreamDefaultController],
  [ReadableStreamBYOBReader, ReadableStreamDefaultReader],
]) {
  const descriptors = [model, type].map(({ prototype }) => Object.getOwnPropertyDescriptors(prototype));
  Object.defineProperties(type.prototype, Object.assign(...descriptors));
  describe(type);
}
describe(ReadableStreamBYOBRequest);

module.exports = { ByteState, ReadableByteStreamController, ReadableStreamBYOBReader, ReadableStreamBYOBRequest };
