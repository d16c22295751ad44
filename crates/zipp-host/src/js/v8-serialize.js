// `v8.serialize`, `v8.deserialize` and their classes, in version 15 of the wire format that Node reads and writes.
'use strict';
const types = require('util/types');
const { coded, invalidType } = require('internal/errors');

const FORMAT_VERSION = 15;
const toByte = character => character.charCodeAt(0);
const ERROR_TAGS = { E: EvalError, R: RangeError, F: ReferenceError, S: SyntaxError, T: TypeError, U: URIError };
// The flag of each bit, from the lowest. Bit 6 has no flag.
const REGEXP_FLAGS = 'gimyus dv';
// The tag and the class of each kind of view, in the order of the default serializer's type indexes.
const VIEW_TYPES = [
  ['b', Int8Array],
  ['B', Uint8Array],
  ['C', Uint8ClampedArray],
  ['w', Int16Array],
  ['W', Uint16Array],
  ['d', Int32Array],
  ['D', Uint32Array],
  ['f', Float32Array],
  ['F', Float64Array],
  ['?', DataView],
  ['B', Buffer],
  ['q', BigInt64Array],
  ['Q', BigUint64Array],
  ['h', Float16Array],
];
const getViewTypeIndex = view => VIEW_TYPES.findIndex(([, type]) => type.name === view[Symbol.toStringTag]);
const toKeyValue = key => (`${key >>> 0}` === key ? Number(key) : key);
const isUncloneable = value =>
  ['isProxy', 'isPromise', 'isWeakMap', 'isWeakSet', 'isSymbolObject', 'isGeneratorObject'].some(name =>
    types[name](value),
  );

class Serializer {
  #buffer = Buffer.alloc(64);
  #length = 0;
  #idsByObject = new Map();
  #transferIds = new Map();
  #writesViewsAsHostObjects = false;

  // Grows the buffer if necessary, and returns the offset of `size` new bytes.
  #reserve(size) {
    if (this.#length + size > this.#buffer.length) {
      this.#buffer = Buffer.concat([this.#buffer], (this.#length + size) * 2);
    }
    return (this.#length += size) - size;
  }

  #writeByte(byte) {
    const offset = this.#reserve(1);
    this.#buffer[offset] = byte;
  }

  #writeTag(tag, ...integers) {
    this.#writeByte(toByte(tag));
    for (const integer of integers) this.#writeVarint(integer);
  }

  #writeVarint(integer) {
    for (; integer > 0x7f; integer = Math.floor(integer / 0x80)) this.#writeByte((integer % 0x80) | 0x80);
    this.#writeByte(integer);
  }

  writeHeader() {
    this.#writeTag('\xff', FORMAT_VERSION);
  }

  writeUint32(value) {
    this.#writeVarint(value >>> 0);
  }

  writeUint64(high, low) {
    let integer = (BigInt(high >>> 0) << 32n) | BigInt(low >>> 0);
    for (; integer > 0x7fn; integer >>= 7n) this.#writeByte(Number(integer & 0x7fn) | 0x80);
    this.#writeByte(Number(integer));
  }

  writeDouble(value) {
    const offset = this.#reserve(8);
    this.#buffer.writeDoubleLE(+value, offset);
  }

  writeRawBytes(source) {
    if (!ArrayBuffer.isView(source))
      throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'source must be a TypedArray or a DataView');
    const offset = this.#reserve(source.byteLength);
    this.#buffer.set(new Uint8Array(source.buffer, source.byteOffset, source.byteLength), offset);
  }

  transferArrayBuffer(id, arrayBuffer) {
    this.#transferIds.set(arrayBuffer, id);
  }

  releaseBuffer() {
    const bytes = Buffer.from(this.#buffer.subarray(0, this.#length));
    this.#length = 0;
    return bytes;
  }

  _setTreatArrayBufferViewsAsHostObjects(flag) {
    this.#writesViewsAsHostObjects = flag;
  }

  writeValue(value) {
    if (value == null) this.#writeTag(value === null ? '0' : '_');
    else if (typeof value === 'boolean') this.#writeTag(value ? 'T' : 'F');
    else if (typeof value === 'string') this.#writeString(value);
    else if (typeof value === 'bigint') this.#writeBigInt('Z', value);
    else if (typeof value === 'object' && !isUncloneable(value)) this.#writeObject(value);
    else if (typeof value !== 'number') this.#throwCloneError(value);
    else if (Object.is(value, value | 0)) this.#writeTag('I', ((value << 1) ^ (value >> 31)) >>> 0);
    else this.#writeTaggedDouble('N', value);
    return true;
  }

  #throwCloneError(value) {
    const description = typeof value === 'object' ? `#<${value.constructor?.name ?? 'Object'}>` : String(value);
    throw this._getDataCloneError(`${description} could not be cloned.`);
  }

  #writeTaggedDouble(tag, value) {
    this.#writeTag(tag);
    this.writeDouble(value);
  }

  #writeString(text) {
    const isWide = /[\u0100-\uffff]/.test(text);
    const bytes = Buffer.from(text, isWide ? 'utf16le' : 'latin1');
    // A padding byte puts two-byte characters at even offsets.
    const varintSize = Math.ceil(bytes.length.toString(2).length / 7);
    if (isWide && (this.#length + 1 + varintSize) % 2 === 1) this.#writeByte(0);
    this.#writeTag(isWide ? 'c' : '"', bytes.length);
    this.writeRawBytes(bytes);
  }

  #writeBigInt(tag, value) {
    const digits = value === 0n ? '' : (value < 0n ? -value : value).toString(16);
    const bytes = Buffer.from(digits.padStart(Math.ceil(digits.length / 16) * 16, '0'), 'hex').reverse();
    this.#writeTag(tag, bytes.length * 2 + (value < 0n));
    this.writeRawBytes(bytes);
  }

  // Returns the number of properties written.
  #writeProperties(object, keys) {
    for (const key of keys) {
      this.writeValue(toKeyValue(key));
      this.writeValue(object[key]);
    }
    return keys.length;
  }

  #writeObject(object) {
    if (this.#idsByObject.has(object)) return this.#writeTag('^', this.#idsByObject.get(object));
    const isView = ArrayBuffer.isView(object);
    if (isView && !this.#writesViewsAsHostObjects) this.writeValue(object.buffer);
    this.#idsByObject.set(object, this.#idsByObject.size);
    if (isView && this.#writesViewsAsHostObjects) {
      this.#writeTag('\\');
      this._writeHostObject(object);
    } else if (isView) {
      this.#writeTag('V', toByte(VIEW_TYPES[getViewTypeIndex(object)][0]), object.byteOffset, object.byteLength, 0);
    } else if (Array.isArray(object)) this.#writeArray(object);
    else if (types.isDate(object)) this.#writeTaggedDouble('D', Date.prototype.getTime.call(object));
    else if (types.isBoxedPrimitive(object)) this.#writeWrapper(object.valueOf());
    else if (types.isRegExp(object)) {
      this.#writeTag('R');
      this.#writeString(object.source);
      this.#writeVarint([...object.flags].reduce((bits, flag) => bits | (1 << REGEXP_FLAGS.indexOf(flag)), 0));
    } else if (types.isMap(object)) this.#writeCollection(';', ':', [...Map.prototype.entries.call(object)].flat());
    else if (types.isSet(object)) this.#writeCollection("'", ',', [...Set.prototype.values.call(object)]);
    else if (types.isAnyArrayBuffer(object)) this.#writeArrayBuffer(object);
    else if (types.isNativeError(object)) this.#writeError(object);
    else {
      this.#writeTag('o');
      this.#writeTag('{', this.#writeProperties(object, Object.keys(object)));
    }
  }

  #writeArray(array) {
    const { length } = array;
    const keys = Object.keys(array);
    const isDense = length === 0 || keys[length - 1] === `${length - 1}`;
    this.#writeTag(isDense ? 'A' : 'a', length);
    for (let index = 0; isDense && index < length; index++) this.writeValue(array[index]);
    this.#writeTag(isDense ? '$' : '@', this.#writeProperties(array, isDense ? keys.slice(length) : keys), length);
  }

  #writeWrapper(primitive) {
    if (typeof primitive === 'boolean') return this.#writeTag(primitive ? 'y' : 'x');
    if (typeof primitive === 'number') return this.#writeTaggedDouble('n', primitive);
    if (typeof primitive === 'bigint') return this.#writeBigInt('z', primitive);
    this.#writeTag('s');
    this.#writeString(primitive);
  }

  #writeCollection(startTag, endTag, items) {
    this.#writeTag(startTag);
    for (const item of items) this.writeValue(item);
    this.#writeTag(endTag, items.length);
  }

  #writeArrayBuffer(buffer) {
    if (this.#transferIds.has(buffer)) return this.#writeTag('t', this.#transferIds.get(buffer));
    if (types.isSharedArrayBuffer(buffer) || buffer.detached) this.#throwCloneError(buffer);
    if (buffer.resizable) this.#writeTag('~', buffer.byteLength, buffer.maxByteLength);
    else this.#writeTag('B', buffer.byteLength);
    this.writeRawBytes(new Uint8Array(buffer));
  }

  #writeError(error) {
    this.#writeTag('r');
    const typeTag = Object.keys(ERROR_TAGS).find(tag => ERROR_TAGS[tag].name === error.name);
    if (typeTag) this.#writeTag(typeTag);
    for (const [tag, key] of Object.entries({ m: 'message', s: 'stack', c: 'cause' })) {
      if (key === 'stack' ? typeof error.stack !== 'string' : !Object.hasOwn(error, key)) continue;
      this.#writeTag(tag);
      this.writeValue(key === 'cause' ? error.cause : `${error[key]}`);
    }
    this.#writeTag('.');
  }
}
Serializer.prototype._getDataCloneError = Error;

const createFormatError = () => new Error('Unable to deserialize cloned data.');
const defineData = (object, key, value, enumerable = true) =>
  Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

class Deserializer {
  #bytes;
  #offset = 0;
  #version = 0;
  #objects = [];
  #transferredBuffers = new Map();

  constructor(buffer) {
    if (!ArrayBuffer.isView(buffer)) throw invalidType('buffer', 'a TypedArray or a DataView', buffer);
    this.buffer = buffer;
    this.#bytes = Buffer.from(buffer.buffer, buffer.byteOffset, buffer.byteLength);
  }

  readHeader() {
    if (this.#consumeTag('\xff')) this.#version = this.#readVarint();
    if (this.#version >= 13 && this.#version <= FORMAT_VERSION) return true;
    throw new Error('Unable to deserialize cloned data due to invalid or unsupported version.');
  }

  getWireFormatVersion() {
    return this.#version;
  }

  transferArrayBuffer(id, arrayBuffer) {
    this.#transferredBuffers.set(id, arrayBuffer);
  }

  #readByte() {
    if (this.#offset >= this.#bytes.length) throw createFormatError();
    return this.#bytes[this.#offset++];
  }

  #readVarint() {
    for (let integer = 0, scale = 1; ; scale *= 0x80) {
      const byte = this.#readByte();
      integer += (byte & 0x7f) * scale;
      if (byte < 0x80) return integer;
    }
  }

  #readTag() {
    while (this.#bytes[this.#offset] === 0) this.#offset++;
    return String.fromCharCode(this.#readByte());
  }

  #consumeTag(tag) {
    const isMatch = this.#bytes[this.#offset] === toByte(tag);
    if (isMatch) this.#offset++;
    return isMatch;
  }

  readUint32() {
    return this.#readVarint();
  }

  readUint64() {
    for (let integer = 0n, shift = 0n; ; shift += 7n) {
      const byte = this.#readByte();
      integer |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return [Number(integer >> 32n), Number(BigInt.asUintN(32, integer))];
    }
  }

  readDouble() {
    return this.readRawBytes(8).readDoubleLE();
  }

  readRawBytes(length) {
    if (!(this.#offset + length <= this.#bytes.length)) throw createFormatError();
    return this.#bytes.subarray(this.#offset, (this.#offset += length));
  }

  #readString(encoding) {
    return this.readRawBytes(this.#readVarint()).toString(encoding);
  }

  #readBigInt() {
    const bitField = this.#readVarint();
    const magnitude = BigInt(
      `0x0${Buffer.from(this.readRawBytes(bitField >>> 1))
        .reverse()
        .toString('hex')}`,
    );
    return bitField & 1 ? -magnitude : magnitude;
  }

  #register(object) {
    this.#objects.push(object);
    return object;
  }

  // Calls `readItem` until `endTag`, and skips the `countFields` integers that follow it.
  #readUntil(endTag, countFields, readItem) {
    while (!this.#consumeTag(endTag)) readItem();
    for (let index = 0; index < countFields; index++) this.#readVarint();
  }

  #readProperties(object, endTag, countFields) {
    this.#readUntil(endTag, countFields, () => defineData(object, this.readValue(), this.readValue()));
    return object;
  }

  readValue() {
    const value = this.#readTaggedValue(this.#readTag());
    if (!types.isAnyArrayBuffer(value) || !this.#consumeTag('V')) return value;
    const tag = this.#readTag();
    const type = VIEW_TYPES.find(entry => entry[0] === tag)?.[1];
    if (!type) throw createFormatError();
    const view = new type(value, this.#readVarint(), this.#readVarint() / (type.BYTES_PER_ELEMENT ?? 1));
    if (this.#version >= 14) this.#readVarint();
    return this.#register(view);
  }

  #readTaggedValue(tag) {
    switch (tag) {
      case '_':
        return undefined;
      case '0':
        return null;
      case 'T':
      case 'F':
        return tag === 'T';
      case 'I': {
        const zigzag = this.#readVarint();
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
      case 'U':
        return this.#readVarint();
      case 'N':
        return this.readDouble();
      case 'Z':
        return this.#readBigInt();
      case 'S':
        return this.#readString('utf8');
      case '"':
        return this.#readString('latin1');
      case 'c':
        return this.#readString('utf16le');
      case '^': {
        const object = this.#objects[this.#readVarint()];
        if (!object) throw createFormatError();
        return object;
      }
      default:
        return this.#readObject(tag);
    }
  }

  #readObject(tag) {
    switch (tag) {
      case 'o':
        return this.#readProperties(this.#register({}), '{', 1);
      case 'a':
        return this.#readProperties(this.#register(Array(this.#readVarint())), '@', 2);
      case 'A': {
        const array = this.#register([]);
        for (let remaining = this.#readVarint(); remaining > 0; remaining--) {
          if (this.#consumeTag('-')) array.length++;
          else array.push(this.readValue());
        }
        return this.#readProperties(array, '$', 2);
      }
      case 'D':
        return this.#register(new Date(this.readDouble()));
      case 'y':
      case 'x':
        return this.#register(Object(tag === 'y'));
      case 'n':
        return this.#register(Object(this.readDouble()));
      case 'z':
        return this.#register(Object(this.#readBigInt()));
      case 's':
        return this.#register(Object(this.readValue()));
      case 'R': {
        const source = this.readValue();
        const bits = this.#readVarint();
        return this.#register(new RegExp(source, [...REGEXP_FLAGS].filter((_, bit) => bits & (1 << bit)).join('')));
      }
      case ';': {
        const map = this.#register(new Map());
        this.#readUntil(':', 1, () => map.set(this.readValue(), this.readValue()));
        return map;
      }
      case "'": {
        const set = this.#register(new Set());
        this.#readUntil(',', 1, () => set.add(this.readValue()));
        return set;
      }
      case 'B':
      case '~': {
        const length = this.#readVarint();
        const maxByteLength = tag === '~' ? this.#readVarint() : undefined;
        const bytes = this.readRawBytes(length);
        const buffer = this.#register(new ArrayBuffer(length, { maxByteLength }));
        new Uint8Array(buffer).set(bytes);
        return buffer;
      }
      case 't':
        return this.#register(this.#transferredBuffers.get(this.#readVarint()));
      case 'r':
        return this.#readError();
      case '\\': {
        const id = this.#objects.push(undefined) - 1;
        return (this.#objects[id] = this._readHostObject());
      }
      default:
        throw createFormatError();
    }
  }

  #readError() {
    const error = this.#register(new Error());
    error.stack = undefined;
    for (let tag; (tag = this.#readTag()) !== '.';) {
      const key = { m: 'message', s: 'stack', c: 'cause' }[tag];
      if (key) defineData(error, key, this.readValue(), false);
      else if (ERROR_TAGS[tag]) Object.setPrototypeOf(error, ERROR_TAGS[tag].prototype);
      else throw createFormatError();
    }
    return error;
  }
}

// Writes only the bytes that a view covers, and keeps the distinction between a Buffer and a Uint8Array.
class DefaultSerializer extends Serializer {
  constructor() {
    super();
    this._setTreatArrayBufferViewsAsHostObjects(true);
  }

  _writeHostObject(view) {
    this.writeUint32(
      view.constructor === Buffer ? VIEW_TYPES.findIndex(entry => entry[1] === Buffer) : getViewTypeIndex(view),
    );
    this.writeUint32(view.byteLength);
    this.writeRawBytes(view);
  }
}

class DefaultDeserializer extends Deserializer {
  _readHostObject() {
    const type = VIEW_TYPES[this.readUint32()]?.[1];
    if (!type) throw createFormatError();
    const { buffer } = new Uint8Array(this.readRawBytes(this.readUint32()));
    return type === Buffer ? Buffer.from(buffer) : new type(buffer);
  }
}

function serialize(value) {
  const serializer = new DefaultSerializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

function deserialize(buffer) {
  const deserializer = new DefaultDeserializer(buffer);
  deserializer.readHeader();
  return deserializer.readValue();
}

module.exports = { Serializer, Deserializer, DefaultSerializer, DefaultDeserializer, serialize, deserialize };
