// `net.Socket`: a stream over a TCP or Unix socket, a pipe or a terminal. `net.js` has the code that connects one.
//
// Readiness is edge-triggered, so after an event the descriptor is read until it would block or the consumer pauses.
// The constructor is a plain function, because packages extend it with `call`.
'use strict';
const { Duplex } = require('internal/stream/duplex');
const { inherit, nextTick } = require('internal/stream/base');
const native = require('internal/native');
const { coded, invalidValue } = require('internal/errors');
const { MAX_INT32, checkFunction, checkInteger, checkNumber } = require('internal/validate');

// The number of reads after which other event sources get a turn.
const MAX_READS_PER_EVENT = 16;
const kState = Symbol('socket state');

// Rewrites a system error's message in the format that Node uses for sockets.
function toSocketError(error) {
  if (error.syscall) error.message = `${error.syscall} ${error.code}`;
  return error;
}

class SocketState {
  fd = -1;
  watcher = null;
  isReferenced = true;
  isReading = false;
  mayHaveData = false;
  // `{ chunk, callback }` for the write that is waiting for the connection or for buffer space.
  pendingWrite = null;
  // Called instead of reading or writing while a connection attempt is in progress.
  onConnectEvent = null;
  // The socket options to apply once there is a descriptor.
  deferredOptions = [];
  flushedByteCount = 0;
  idleTimer = null;
  peerAddress = undefined;
  // For an IPC channel: the descriptors that have arrived, and the one to send with each chunk.
  receivedFds = undefined;
  fdsByChunk = undefined;

  constructor(socket, readTarget) {
    this.socket = socket;
    this.readTarget = readTarget;
  }

  attach(fd) {
    const type = native.getSocketAddress(fd, false) ? 'TCPSocketWrap' : native.isatty(fd) ? 'TTYWrap' : 'PipeWrap';
    this.fd = fd;
    this.watcher = native.watchDescriptor(fd, () => this.handleEvent()).describe(type, this.socket);
    if (fd > 2) native.trackDescriptor(fd, true);
    for (const apply of this.deferredOptions) apply(fd);
    this.updateKeepAlive();
  }

  detach() {
    const { fd } = this;
    this.watcher?.close();
    this.watcher = this.onConnectEvent = null;
    this.fd = -1;
    if (fd > 2) require('fs').closeSync(fd);
  }

  updateKeepAlive() {
    const isWaiting = this.isReferenced && (this.isReading || this.onConnectEvent !== null);
    this.watcher?.keepAlive(isWaiting || this.pendingWrite !== null);
  }

  handleEvent() {
    this.mayHaveData = true;
    if (this.onConnectEvent) return this.onConnectEvent();
    if (this.pendingWrite) this.continueWrite();
    for (let readCount = 0; this.isReading && this.mayHaveData && this.fd >= 0; readCount++) {
      if (readCount === MAX_READS_PER_EVENT) return this.watcher.schedule();
      this.readChunk();
    }
    this.updateKeepAlive();
  }

  readChunk() {
    const { socket, readTarget } = this;
    const buffer = typeof readTarget?.buffer === 'function' ? readTarget.buffer() : readTarget?.buffer;
    let chunk;
    try {
      chunk = native.readSome(this.fd, buffer?.length, this.receivedFds);
    } catch (error) {
      return void socket.destroy(toSocketError(error));
    }
    if (chunk === undefined) return void (this.mayHaveData = false);
    this.idleTimer?.refresh();
    if (chunk === null) {
      this.isReading = false;
      socket.push(null);
      return void socket.read(0);
    }
    socket.bytesRead += chunk.length;
    buffer?.set(chunk);
    if (buffer ? readTarget.callback.call(socket, chunk.length, buffer) === false : !socket.push(chunk)) {
      this.isReading = !buffer && socket._readableState.reading;
    }
  }

  startReading() {
    if (this.isReading) return;
    this.isReading = true;
    if (this.mayHaveData) this.watcher?.schedule();
    this.updateKeepAlive();
  }

  // Leaves further input for other readers of the descriptor, until the stream is read again.
  stopReading() {
    this.isReading = this.socket._readableState.reading = false;
    this.updateKeepAlive();
  }

  continueWrite() {
    const write = this.pendingWrite;
    let writeError;
    try {
      while (write.chunk.length > 0) {
        const passedFd = this.fdsByChunk?.get(write.chunk);
        const byteCount =
          passedFd === undefined
            ? native.writeSome(this.fd, write.chunk)
            : native.sendDescriptor(this.fd, write.chunk, passedFd);
        if (byteCount === 0) return this.updateKeepAlive();
        this.flushedByteCount += byteCount;
        this.idleTimer?.refresh();
        if (byteCount === write.chunk.length) break;
        write.chunk = write.chunk.subarray(byteCount);
      }
    } catch (error) {
      writeError = toSocketError(error);
    }
    this.pendingWrite = null;
    this.updateKeepAlive();
    write.callback(writeError);
  }

  setOption(apply) {
    if (this.fd >= 0) apply(this.fd);
    else this.deferredOptions.push(apply);
  }

  getPeerAddress() {
    if (this.fd >= 0 && !this.socket.connecting) this.peerAddress ??= native.getSocketAddress(this.fd, true);
    return this.peerAddress;
  }
}

function Socket(options) {
  if (!(this instanceof Socket)) return new Socket(options);
  options = typeof options === 'number' ? { fd: options } : { ...options };
  for (const name of ['objectMode', 'readableObjectMode', 'writableObjectMode']) {
    if (options[name]) throw invalidValue(`options.${name}`, 'is not supported', options[name]);
  }
  const state = (this[kState] = new SocketState(this, options.onread));
  this.connecting = false;
  this.bytesRead = 0;
  Duplex.call(this, { ...options, allowHalfOpen: Boolean(options.allowHalfOpen), decodeStrings: true });
  if (options.noDelay) this.setNoDelay(true);
  if (options.keepAlive) this.setKeepAlive(true, options.keepAliveInitialDelay);
  if (options.fd === undefined) return;
  if (native.getDescriptorType(checkInteger(options.fd, 'fd', 0, MAX_INT32)) === 'FILE') {
    throw coded(TypeError, 'ERR_INVALID_FD_TYPE', 'Unsupported fd type: FILE');
  }
  state.attach(options.fd);
  if (options.pauseOnCreate) this.readableFlowing = false;
  else if (options.readable !== false && !options.manualStart) this.read(0);
}

function createAddressGetters(prefix, getAddress) {
  const descriptors = {};
  for (const field of ['Address', 'Family', 'Port']) {
    const get = function () {
      return getAddress(this)?.[field.toLowerCase()];
    };
    descriptors[prefix + field] = { get, enumerable: true, configurable: true };
  }
  return Object.defineProperties({}, descriptors);
}

const methods = {
  connect(...args) {
    return require('internal/net').connectSocket(this, args);
  },
  _read() {
    this[kState].startReading();
  },
  resume() {
    if (this[kState].readTarget) this[kState].startReading();
    return Duplex.prototype.resume.call(this);
  },
  pause() {
    if (this[kState].readTarget) this[kState].stopReading();
    return Duplex.prototype.pause.call(this);
  },
  _write(chunk, encoding, callback) {
    const state = this[kState];
    if (state.fd < 0 && !this.connecting) return callback(coded(Error, 'ERR_SOCKET_CLOSED', 'Socket is closed'));
    state.pendingWrite = { chunk, callback };
    if (!this.connecting) state.continueWrite();
  },
  _writev(writes, callback) {
    this._write(Buffer.concat(writes.map(write => write.chunk)), 'buffer', callback);
  },
  _final(callback) {
    if (this.connecting) return void this.once('connect', () => this._final(callback));
    if (this[kState].fd >= 0) native.shutdownWrite(this[kState].fd);
    callback();
  },
  _destroy(error, callback) {
    const state = this[kState];
    const { pendingWrite } = state;
    const wasConnecting = this.connecting;
    this.connecting = false;
    state.pendingWrite = null;
    clearTimeout(state.idleTimer);
    state.detach();
    if (pendingWrite) {
      const message = 'Socket closed before the connection was established';
      const cancellation = wasConnecting
        ? coded(Error, 'ERR_SOCKET_CLOSED_BEFORE_CONNECTION', message)
        : Object.assign(new Error('write ECANCELED'), { code: 'ECANCELED', syscall: 'write' });
      nextTick(pendingWrite.callback, error ?? cancellation);
    }
    // This stream's `close` event has an argument, so it is emitted here.
    this._readableState.emitClose = this._writableState.emitClose = false;
    callback(error);
    nextTick(() => this.emit('close', Boolean(error)));
  },
  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', () => this.destroy());
  },
  resetAndDestroy() {
    if (this.connecting) return this.once('connect', () => this.resetAndDestroy());
    if (this[kState].fd < 0) return this.destroy(coded(Error, 'ERR_SOCKET_CLOSED', 'Socket is closed'));
    if (!this.localPort) throw coded(TypeError, 'ERR_INVALID_HANDLE_TYPE', 'This handle type cannot be sent');
    native.resetOnClose(this[kState].fd);
    return this.destroy();
  },
  setTimeout(timeout, callback) {
    if (this.destroyed) return this;
    const state = this[kState];
    this.timeout = checkNumber(timeout, 'msecs', 0);
    if (callback !== undefined) this[timeout === 0 ? 'off' : 'once']('timeout', checkFunction(callback, 'callback'));
    clearTimeout(state.idleTimer);
    state.idleTimer =
      timeout === 0 ? null : setTimeout(() => this.emit('timeout'), Math.min(timeout, MAX_INT32)).unref();
    return this;
  },
  setNoDelay(isEnabled = true) {
    this[kState].setOption(fd => native.setNoDelay(fd, isEnabled));
    return this;
  },
  setKeepAlive(isEnabled = false, initialDelay = 0) {
    this[kState].setOption(fd => native.setKeepAlive(fd, isEnabled, Math.max(initialDelay / 1000, 0)));
    return this;
  },
  address() {
    return (this[kState].fd >= 0 && native.getSocketAddress(this[kState].fd, false)) || {};
  },
  ref() {
    this[kState].isReferenced = true;
    this[kState].updateKeepAlive();
    return this;
  },
  unref() {
    this[kState].isReferenced = false;
    this[kState].updateKeepAlive();
    return this;
  },
  // Programs read the descriptor from this field of Node's.
  get _handle() {
    return this[kState]?.fd >= 0 ? { fd: this[kState].fd } : null;
  },

  get pending() {
    return this[kState].fd < 0 || this.connecting;
  },
  get readyState() {
    if (this.connecting) return 'opening';
    if (this.readable) return this.writable ? 'open' : 'readOnly';
    return this.writable ? 'writeOnly' : 'closed';
  },
  get bufferSize() {
    return this.writableLength;
  },
  get bytesWritten() {
    const state = this[kState];
    if (!state) return undefined;
    const queuedWrites = [state.pendingWrite ?? { chunk: '' }, ...this.writableBuffer];
    return queuedWrites.reduce((sum, write) => sum + write.chunk.length, state.flushedByteCount);
  },
};

inherit(
  Socket,
  Duplex,
  methods,
  createAddressGetters('remote', socket => socket[kState]?.getPeerAddress()),
  createAddressGetters('local', socket => socket[kState] && socket.address()),
);

module.exports = { Socket, kState };
