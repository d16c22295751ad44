// The parts of `fs` that are objects around its operations: `FileHandle` and `Dir`.
'use strict';
const fs = require('fs');
const pathOperations = require('fs/promises');
const descriptorOperations = require('internal/native-files');
const native = require('internal/native');
const EventEmitter = require('events');
const { abortError, coded, invalidValue } = require('internal/errors');
const validate = require('internal/validate');
const { checkBoolean, checkFunction, checkInteger, checkObject, createUnsupported, invalidThis } = validate;

const DEFAULT_READ_SIZE = 16384;
const promisifyCustom = Symbol.for('nodejs.util.promisify.custom');

// Returns a promise-based form of an operation whose callback gets a byte count and a buffer.
const promisifyTransfer =
  (operation, countName, bufferName) =>
  (...args) =>
    new Promise((resolve, reject) => {
      operation(...args, (error, count, buffer) =>
        error ? reject(error) : resolve({ __proto__: null, [countName]: count, [bufferName]: buffer }),
      );
    });

function read(fd, ...args) {
  if (ArrayBuffer.isView(args[0]) || args.length > 2) return native.read(fd, ...args);
  const options = (args.length > 1 ? args[0] : undefined) ?? {};
  const { buffer = Buffer.alloc(DEFAULT_READ_SIZE) } = checkObject(options, 'options');
  native.read(fd, buffer, options, args.at(-1));
}

const transfers = {
  read: promisifyTransfer(read, 'bytesRead', 'buffer'),
  readv: promisifyTransfer(fs.readv, 'bytesRead', 'buffers'),
  write: promisifyTransfer(fs.write, 'bytesWritten', 'buffer'),
  writev: promisifyTransfer(fs.writev, 'bytesWritten', 'buffers'),
};
read[promisifyCustom] = transfers.read;

function exists(path, callback) {
  checkFunction(callback, 'cb');
  try {
    fs.access(path, error => callback(!error));
  } catch {
    callback(false);
  }
}
exists[promisifyCustom] = function exists(path) {
  return new Promise(resolve => fs.exists(path, resolve));
};

// The number of open streams that use a `FileHandle`.
const kStreamCount = Symbol('streamCount');

class FileHandle extends EventEmitter {
  [kStreamCount] = 0;
  #fd;
  #pendingOperations = new Set();
  #closePromise;

  constructor(fd) {
    super();
    this.#fd = fd;
    native.trackDescriptor(fd, true);
    native.setTransferHook(this, this.#transfer);
  }

  #transfer(shouldDetach) {
    if (this.#fd < 0 || this.#pendingOperations.size > 0 || this[kStreamCount] > 0) {
      throw new DOMException('The FileHandle cannot be transferred while in use', 'DataCloneError');
    }
    if (!shouldDetach) return ['internal/files', 'FileHandle', this.#fd];
    native.trackDescriptor(this.#fd, false);
    this.#fd = -1;
  }

  get fd() {
    return this.#fd;
  }

  static {
    const operations = { ...transfers };
    for (const name of ['chmod', 'chown', 'datasync', 'stat', 'sync', 'truncate', 'utimes']) {
      operations[name] = descriptorOperations[`f${name}`];
    }
    for (const name of ['readFile', 'writeFile', 'appendFile']) operations[name] = pathOperations[name];
    for (const [name, operation] of Object.entries(operations)) {
      this.prototype[name] = function (...args) {
        return this.#run(name, operation, args);
      };
    }
  }

  async #run(name, operation, args) {
    if (this.#fd < 0) {
      const syscall = `f${name}` in descriptorOperations ? `f${name}` : name;
      throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
    }
    const promise = operation(this.#fd, ...args);
    this.#pendingOperations.add(promise);
    try {
      return await promise;
    } finally {
      this.#pendingOperations.delete(promise);
    }
  }

  createReadStream(options) {
    return fs.createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options) {
    return fs.createWriteStream(undefined, { ...options, fd: this });
  }

  readableWebStream({ autoClose = false } = {}) {
    if (this.#fd < 0) throw coded(Error, 'ERR_INVALID_STATE', 'Invalid state: The FileHandle is closed');
    const close = () => (autoClose ? this.close() : undefined);
    const pull = async controller => {
      const request = controller.byobRequest;
      const { bytesRead } = await this.read(request.view, 0, request.view.byteLength);
      if (bytesRead === 0) controller.close();
      request.respond(bytesRead);
      if (bytesRead === 0) await close();
    };
    return new ReadableStream({ type: 'bytes', autoAllocateChunkSize: DEFAULT_READ_SIZE, pull, cancel: close });
  }

  readLines(options) {
    return require('readline').createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  // The descriptor stays open until the operations in progress have finished.
  close() {
    const fd = this.#fd;
    if (fd < 0) return this.#closePromise;
    this.#fd = -1;
    const closeDescriptor = () => fs.closeSync(fd);
    const isBusy = this.#pendingOperations.size > 0;
    this.#closePromise = isBusy
      ? Promise.allSettled(this.#pendingOperations).then(closeDescriptor)
      : Promise.try(closeDescriptor);
    this.emit('close');
    return this.#closePromise;
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}
for (const name of ['pull', 'pullSync', 'writer']) {
  FileHandle.prototype[name] = createUnsupported(`filehandle.${name}`);
}

function reportResult(promise, callback) {
  promise.then(
    value => setImmediate(callback, null, value),
    error => setImmediate(callback, error),
  );
}

function parseDirectoryOptions(options) {
  options = typeof options === 'string' ? { encoding: options } : { ...options };
  if (options.bufferSize !== undefined) checkInteger(options.bufferSize, 'options.bufferSize', 1, 2 ** 32 - 1);
  return { ...options, withFileTypes: true };
}

const toOpenError = error =>
  error.syscall
    ? Object.assign(error, { syscall: 'opendir', message: error.message.replace('scandir', 'opendir') })
    : error;

class Dir {
  #path;
  #entries;
  #pendingCount = 0;

  constructor(entries, path) {
    if (arguments.length === 0) throw validate.missingArguments('handle');
    this.#path = path;
    this.#entries = entries.reverse();
  }

  get path() {
    if (!(#path in Object(this))) throw invalidThis('Dir');
    return this.#path;
  }

  #takeEntry() {
    if (!this.#entries) throw coded(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries.pop() ?? null;
  }

  #close() {
    this.#takeEntry();
    this.#entries = null;
  }

  #checkIdle() {
    const message = 'Cannot do synchronous work on directory handle with concurrent asynchronous operations';
    if (this.#pendingCount > 0) throw coded(Error, 'ERR_DIR_CONCURRENT_OPERATION', message);
  }

  // Reports the result of `operation` to `callback`, or returns a promise if there is no callback.
  #runAsync(callback, operation) {
    if (callback !== undefined) checkFunction(callback, 'callback');
    this.#pendingCount++;
    const promise = Promise.try(operation).finally(() => this.#pendingCount--);
    return callback ? reportResult(promise, callback) : promise;
  }

  readSync() {
    this.#checkIdle();
    return this.#takeEntry();
  }

  closeSync() {
    this.#checkIdle();
    this.#close();
  }

  read(callback) {
    return this.#runAsync(callback, () => this.#takeEntry());
  }

  close(callback) {
    return this.#runAsync(callback, () => this.#close());
  }

  async *entries() {
    try {
      for (let entry; (entry = this.#takeEntry());) yield entry;
    } finally {
      this.#entries = null;
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }

  [Symbol.dispose]() {
    this.#entries = null;
  }

  async [Symbol.asyncDispose]() {
    this.#entries = null;
  }
}

function opendir(path, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  checkFunction(callback, 'callback');
  fs.readdir(path, parseDirectoryOptions(options), (error, entries) =>
    error ? callback(toOpenError(error)) : callback(null, new Dir(entries, path)),
  );
}

function opendirSync(path, options) {
  try {
    return new Dir(fs.readdirSync(path, parseDirectoryOptions(options)), path);
  } catch (error) {
    throw toOpenError(error);
  }
}

const openDirectory = (path, options) =>
  new Promise((resolve, reject) =>
    opendir(path, options, (error, directory) => (error ? reject(error) : resolve(directory))),
  );

// `promises.writeFile` and `promises.appendFile`, for data that is a stream or any other iterable.
async function writeChunks(defaultFlag, target, chunks, options) {
  if (!chunks[Symbol.asyncIterator] && !chunks[Symbol.iterator]) fs.writeFileSync(target, chunks);
  const { encoding, flag, mode, signal, flush } = typeof options === 'string' ? { encoding: options } : (options ?? {});
  if (flush != null) checkBoolean(flush, 'options.flush');
  if (encoding && !Buffer.isEncoding(encoding)) throw invalidValue('encoding', 'is invalid encoding', encoding);
  if (signal?.aborted) throw abortError(signal);
  const isOpen = typeof target === 'number' || target instanceof FileHandle;
  const file = isOpen ? target : new FileHandle(await descriptorOperations.open(target, flag ?? defaultFlag, mode));
  try {
    if (signal?.aborted) throw abortError(signal);
    for await (const chunk of chunks) await pathOperations.writeFile(file, chunk, { encoding, signal });
    if (flush) await descriptorOperations.fsync(file.fd ?? file);
  } finally {
    if (!isOpen) await file.close();
  }
}

// `remove` keeps working after the working directory changes.
function createTempDirectory(path, disposeSymbol, removeTree) {
  const absolutePath = require('path').resolve(`${path}`);
  const remove = () => removeTree(absolutePath, { recursive: true, force: true });
  return { __proto__: null, path, remove, [disposeSymbol]: remove };
}

async function openAsBlob(path, options) {
  return new Blob([await pathOperations.readFile(path)], options);
}

module.exports = {
  Dir,
  FileHandle,
  exists,
  opendir,
  openAsBlob,
  read,
  transfers,
  writeChunks,
  kStreamCount,
  opendirSync,
  openDirectory,
  openHandle: async (...args) => new FileHandle(await descriptorOperations.open(...args)),
  mkdtempDisposableSync: (...args) => createTempDirectory(fs.mkdtempSync(...args), Symbol.dispose, fs.rmSync),
  mkdtempDisposable: async (...args) =>
    createTempDirectory(await pathOperations.mkdtemp(...args), Symbol.asyncDispose, pathOperations.rm),
};
