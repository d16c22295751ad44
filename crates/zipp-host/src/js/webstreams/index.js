// The `stream/web` module.
'use strict';
const { coded } = require('internal/errors');
const { checkObject, createUnsupported } = require('internal/validate');
const { describe } = require('internal/web');
const {
  ReadableStream,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
} = require('internal/webstreams/readable');
const {
  ReadableByteStreamController,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
} = require('internal/webstreams/bytes');

function createStrategyClass(name, size) {
  const { [name]: Strategy } = {
    [name]: class {
      #highWaterMark;

      constructor(init) {
        if (checkObject(init, 'init').highWaterMark === undefined) {
          throw coded(TypeError, 'ERR_MISSING_OPTION', 'init.highWaterMark is required');
        }
        this.#highWaterMark = +init.highWaterMark;
      }

      get highWaterMark() {
        return this.#highWaterMark;
      }

      get size() {
        return size;
      }
    },
  };
  describe(Strategy, 'highWaterMark');
  return Strategy;
}

module.exports = {
  ReadableStream,
  ReadableStreamDefaultController,
  ReadableStreamDefaultReader,
  ReadableByteStreamController,
  ReadableStreamBYOBReader,
  ReadableStreamBYOBRequest,
  ...require('internal/webstreams/writable'),
  ...require('internal/webstreams/transform'),
  ByteLengthQueuingStrategy: createStrategyClass('ByteLengthQueuingStrategy', chunk => chunk.byteLength),
  CountQueuingStrategy: createStrategyClass('CountQueuingStrategy', () => 1),
  CompressionStream: createUnsupported('CompressionStream'),
  DecompressionStream: createUnsupported('DecompressionStream'),
};
