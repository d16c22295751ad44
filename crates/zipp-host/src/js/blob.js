// `Blob` and `File`.
'use strict';
const { describe } = require('internal/web');
const { setCloneHook } = require('internal/native');
const { invalidType } = require('internal/errors');
const { missingArguments } = require('internal/validate');

let cloneBlob;

class Blob {
  #bytes;
  #type;

  constructor(parts = [], options = undefined) {
    const bytesOf = part => {
      if (part instanceof Blob) return part.#bytes;
      if (ArrayBuffer.isView(part)) return new Uint8Array(part.buffer, part.byteOffset, part.byteLength);
      return Buffer.from(part instanceof ArrayBuffer ? part : `${part}`);
    };
    this.#bytes = Buffer.concat(Array.from(parts, bytesOf));
    this.#type = `${options?.type ?? ''}`.toLowerCase();
    setCloneHook(this, cloneBlob);
  }

  static {
    cloneBlob = function () {
      const { type, name, lastModified } = this;
      const rest = this instanceof File ? [name, { type, lastModified }] : [{ type }];
      return ['internal/blob', this instanceof File ? 'File' : 'Blob', [this.#bytes], ...rest];
    };
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes() {
    return new Uint8Array(this.#bytes);
  }

  async arrayBuffer() {
    return (await this.bytes()).buffer;
  }

  stream() {
    const start = controller => {
      if (this.size > 0) controller.enqueue(new Uint8Array(this.#bytes));
      controller.close();
    };
    return new ReadableStream({ type: 'bytes', start });
  }

  async text() {
    return new TextDecoder().decode(this.#bytes);
  }
}

class File extends Blob {
  constructor(parts, name, options) {
    super(parts, options);
    Object.assign(this, { name: `${name}`, lastModified: options?.lastModified ?? Date.now() });
  }
}

describe(Blob, 'size', 'type');
describe(File, 'size', 'type', 'name', 'lastModified');

const blobsByUrl = new Map();

module.exports = {
  Blob,
  File,
  createObjectURL(blob) {
    if (!(blob instanceof Blob)) throw invalidType('obj', 'an instance of Blob', blob);
    const url = `blob:nodedata:${require('crypto').randomUUID()}`;
    blobsByUrl.set(url, blob);
    return url;
  },
  resolveObjectURL: url => blobsByUrl.get(`${url}`),
  revokeObjectURL(url) {
    if (arguments.length === 0) throw missingArguments('url');
    blobsByUrl.delete(`${url}`);
  },
};
