// `TransformStream`, and the text streams that are built on it.
'use strict';
const { coded } = require('internal/errors');
const { describe } = require('internal/web');
const base = require('internal/webstreams/base');
const { Deferred, attachState, createStateGetter, invalidState, kState } = base;
const { ReadableStream } = require('internal/webstreams/readable');
const { WritableStream } = require('internal/webstreams/writable');

class TransformState {
  // Pending while the readable side needs no chunk.
  #demand = new Deferred();
  // The promise of the transformer's `flush` or `cancel`, of which only the first call happens.
  #finishing;

  constructor(transformer, writableStrategy, readableStrategy) {
    const methods = base.bindMethods(transformer, 'transformer', 'start', 'transform', 'flush', 'cancel');
    const transform = transformer.transform ? methods.transform : async chunk => this.enqueue(chunk);
    const { promise: started, resolve: finishStart } = Promise.withResolvers();
    const controller = attachState(Object.create(TransformStreamDefaultController.prototype), this);
    const write = async chunk => {
      if (this.#demand.isPending) await this.#demand.promise;
      if (this.#input.status === 'erroring') throw this.#input.storedError;
      if (this.#finishing) return this.#finishing.then(() => Promise.reject(this.#input.storedError));
      await this.#failOnError(transform(chunk, controller));
    };
    // Ends one side with `action`, and then calls `finishOtherSide`.
    const finish = (action, finishOtherSide) => (this.#finishing ??= this.#failOnError(action()).then(finishOtherSide));
    const closeOutput = () => {
      if (this.output.status === 'errored') throw this.output.storedError;
      if (this.output.canEnqueue) this.output.requestClose();
    };
    const close = () => finish(() => methods.flush(controller), closeOutput);
    const abort = reason =>
      finish(
        () => methods.cancel(reason),
        () => this.output.fail(reason),
      );
    const cancel = reason =>
      finish(
        () => methods.cancel(reason),
        () => this.failInput(reason),
      );
    const pull = () => {
      this.#demand.resolve();
    };
    this.writable = new WritableStream({ start: () => started, write, close, abort }, writableStrategy);
    const { highWaterMark = 0, size } = readableStrategy ?? {};
    this.readable = new ReadableStream({ start: () => started, pull, cancel }, { highWaterMark, size });
    this.output = this.readable[kState];
    finishStart(methods.start(controller));
  }

  get #input() {
    return this.writable[kState];
  }

  #failOnError(promise) {
    return promise.catch(error => {
      this.fail(error);
      throw error;
    });
  }

  enqueue(chunk) {
    if (!this.output.canEnqueue) throw invalidState('Unable to enqueue');
    try {
      this.output.enqueue(chunk);
    } catch (error) {
      this.failInput(error);
      throw error;
    }
    if (!this.output.needsPull && !this.#demand.isPending) this.#demand = new Deferred();
  }

  fail(error) {
    this.output.fail(error);
    this.failInput(error);
  }

  failInput(error) {
    this.#input.startErroring(error);
    this.#demand.resolve();
  }
}

const getStream = createStateGetter(TransformState, 'TransformStream');

class TransformStreamDefaultController {
  constructor() {
    throw base.illegalConstructor();
  }

  get desiredSize() {
    return getStream(this).output.desiredSize;
  }

  enqueue(chunk = undefined) {
    getStream(this).enqueue(chunk);
  }

  error(error = undefined) {
    getStream(this).fail(error);
  }

  terminate() {
    const stream = getStream(this);
    if (stream.output.canEnqueue) stream.output.requestClose();
    stream.failInput(invalidState('TransformStream has been terminated'));
  }
}

class TransformStream {
  constructor(transformer = {}, writableStrategy = {}, readableStrategy = {}) {
    for (const name of ['readableType', 'writableType']) {
      if (transformer?.[name] !== undefined)
        throw coded(RangeError, 'ERR_INVALID_ARG_VALUE', `The property 'transformer.${name}' is invalid`);
    }
    attachState(this, new TransformState(transformer, writableStrategy, readableStrategy));
  }
}

// `convert(chunk, isLast)` returns the output for a chunk, which is dropped if it is empty.
function attachConverter(stream, convert) {
  const enqueue = (controller, output) => void (output.length > 0 && controller.enqueue(output));
  const transformer = {
    transform: (chunk, controller) => enqueue(controller, convert(chunk, false)),
    flush: controller => enqueue(controller, convert(undefined, true)),
  };
  attachState(stream, new TransformState(transformer));
}

class TextEncoderStream {
  #encoder = new TextEncoder();

  constructor() {
    let leadSurrogate = '';
    attachConverter(this, (chunk, isLast) => {
      const text = isLast ? leadSurrogate : `${leadSurrogate}${chunk}`;
      leadSurrogate = !isLast && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
      return this.#encoder.encode(leadSurrogate ? text.slice(0, -1) : text);
    });
  }

  get encoding() {
    return this.#encoder.encoding;
  }
}

class TextDecoderStream {
  #decoder;

  constructor(label = 'utf-8', options = {}) {
    this.#decoder = new TextDecoder(label, options);
    attachConverter(this, (chunk, isLast) =>
      this.#decoder.decode(isLast ? undefined : (chunk ?? null), { stream: !isLast }),
    );
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
}

for (const type of [TransformStream, TextEncoderStream, TextDecoderStream]) {
  for (const name of ['readable', 'writable']) {
    const get = function () {
      return getStream(this)[name];
    };
    Object.defineProperty(type.prototype, name, { get, enumerable: true, configurable: true });
  }
  describe(type, 'readable', 'writable');
}
describe(TransformStreamDefaultController);

module.exports = { TextDecoderStream, TextEncoderStream, TransformStream, TransformStreamDefaultController };
