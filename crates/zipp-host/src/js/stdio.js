// `process.stdin`, `process.stdout` and `process.stderr`, and the `tty` module.
'use strict';
const { Writable } = require('internal/stream/writable');
const native = require('internal/native');
const { coded } = require('internal/errors');
const process = require('process');
const { isatty, windowSize, setRawMode } = native;

// Standard output or standard error. Data that a full pipe does not accept is queued in `output.rs`, not here, so that
// it keeps its order with the console's and survives `process.exit`.
class Output extends Writable {
  _isStdio = true;
  #hasWritten = false;
  #hasPendingError = false;
  #consoleErrorState = 'none';
  // Exists while the pipe is full.
  #drainWatcher = null;
  #drainCallbacks = [];

  constructor(fd) {
    super({ decodeStrings: false, autoDestroy: false });
    this.fd = fd;
  }

  write(chunk, encoding, callback) {
    const state = this._writableState;
    if (state.corked || state.ending || state.length > 0 || chunk === null)
      return super.write(chunk, encoding, callback);
    if (typeof encoding === 'function') callback = encoding;
    const error = this.#print(chunk, typeof encoding === 'string' ? encoding : state.defaultEncoding);
    if (typeof callback === 'function') {
      if (this.#drainWatcher) this.#drainCallbacks.push(callback);
      else process.nextTick(callback, error);
    }
    if (error) this.destroy(error);
    return !error && !this.#drainWatcher;
  }

  _write(chunk, encoding, callback) {
    callback(this.#print(chunk, encoding));
  }

  _final(callback) {
    if (this.#drainWatcher) return void this.#drainCallbacks.push(() => this._final(callback));
    callback();
  }

  // Returns the system error, or null.
  #print(chunk, encoding) {
    this.#hasWritten = true;
    try {
      if (this.fd > 2) require('fs').writeFileSync(this.fd, chunk, encoding);
      else if (native.print(this.fd, chunk, encoding)) {
        this.#drainWatcher ??= native.watchDescriptor(this.fd, () => this.#handleWritable());
        this._writableState.needDrain = true;
      }
      return null;
    } catch (error) {
      if (!error.syscall) throw error;
      return Object.assign(error, { message: `write ${error.code}` });
    }
  }

  #handleWritable() {
    const error = this.#print('');
    if (!error && native.getOutputBacklog(this.fd) > 0) return;
    this.#drainWatcher.close();
    this.#drainWatcher = null;
    this._writableState.needDrain = false;
    const callbacks = this.#drainCallbacks.splice(0);
    if (error) this.destroy(error);
    else this.emit('drain');
    for (const callback of callbacks) callback(error);
  }

  get writableLength() {
    return this._writableState.length + (this.#drainWatcher ? native.getOutputBacklog(this.fd) : 0);
  }

  cork() {
    super.cork();
    this._routeConsole();
  }

  uncork() {
    super.uncork();
    this._routeConsole();
  }

  // The console bypasses this stream while its `write` method is the one that is registered here.
  _routeConsole() {
    if (this === standardOutputs[this.fd])
      native.route(this.fd, this, this.writableCorked ? null : Output.prototype.write);
  }

  // As in Node, the console ignores write errors until the end of the tick in which the first one occurs.
  _reportConsoleError(error) {
    if (this.#consoleErrorState === 'report') return void this.destroy(error);
    if (this.#consoleErrorState === 'none') process.nextTick(() => (this.#consoleErrorState = 'report'));
    this.#consoleErrorState = 'ignore';
  }

  // Reports the failure of a batch that was written after its `write` calls had returned.
  _reportDeferredError(error) {
    if (this.#hasWritten) this.destroy(error);
  }

  // The descriptor stays open, and the stream usable.
  destroy(error) {
    if (!error || this.#hasPendingError) return this;
    this.#hasPendingError = true;
    process.nextTick(() => {
      this.#hasPendingError = false;
      this.emit('error', error);
    });
    return this;
  }

  destroySoon() {
    return this.destroy();
  }
}

const standardOutputs = [];

function checkDescriptor(fd) {
  if (fd >= 0 && fd === (fd | 0)) return fd;
  throw coded(RangeError, 'ERR_INVALID_FD', `"fd" must be a positive integer: ${fd}`);
}

class WriteStream extends Output {
  isTTY = true;

  constructor(fd) {
    super(checkDescriptor(fd));
    [this.columns, this.rows] = windowSize(fd) ?? [];
  }

  getWindowSize() {
    return [this.columns, this.rows];
  }

  getColorDepth(env = process.env) {
    if (env.FORCE_COLOR !== undefined) return { '': 4, 1: 4, true: 4, 2: 8, 3: 24 }[env.FORCE_COLOR] ?? 1;
    if (env.NO_COLOR || env.NODE_DISABLE_COLORS || !env.TERM || env.TERM === 'dumb') return 1;
    return /truecolor|24bit/.test(env.COLORTERM) ? 24 : env.TERM.includes('256') ? 8 : 4;
  }

  hasColors(count = 16, env = undefined) {
    return typeof count === 'object' ? this.hasColors(16, count) : count <= 2 ** this.getColorDepth(env);
  }
}

for (const name of ['cursorTo', 'moveCursor', 'clearLine', 'clearScreenDown']) {
  WriteStream.prototype[name] = function (...args) {
    return require('readline')[name](this, ...args);
  };
}

// A paused input must not keep the program alive.
function stopReadingOnPause(socket) {
  const state = socket[require('internal/socket').kState];
  return socket.on('pause', () => process.nextTick(() => socket.readableFlowing || state.stopReading()));
}

let readStreamClass;

// The class is created on demand, since few programs that print also read.
function getReadStreamClass() {
  return (readStreamClass ??= class ReadStream extends require('internal/socket').Socket {
    isTTY = true;
    isRaw = false;

    constructor(fd, options) {
      super({ readableHighWaterMark: 0, manualStart: true, ...options, fd: checkDescriptor(fd) });
      this.fd = fd;
      stopReadingOnPause(this);
    }

    setRawMode(isRaw) {
      setRawMode(this.fd, isRaw);
      this.isRaw = Boolean(isRaw);
      return this;
    }
  });
}

function createStandardInput() {
  const type = native.getDescriptorType(0);
  if (type === 'TTY') return new (getReadStreamClass())(0, { writable: false });
  if (type !== 'PIPE') return require('fs').createReadStream(null, { fd: 0, autoClose: false });
  const socket = new (require('internal/socket').Socket)({ fd: 0, writable: false, manualStart: true });
  return Object.assign(stopReadingOnPause(socket), { fd: 0 });
}

function standardStream(fd) {
  if (fd === 0) return createStandardInput();
  const stream = (standardOutputs[fd] = isatty(fd) ? new WriteStream(fd) : new Output(fd));
  stream._routeConsole();
  if (stream.isTTY) {
    process.on('SIGWINCH', () => {
      [stream.columns, stream.rows] = windowSize(fd) ?? [];
      stream.emit('resize');
    });
  }
  return stream;
}

const tty = {
  isatty,
  WriteStream,
  get ReadStream() {
    return getReadStreamClass();
  },
};

module.exports = { standardStream, tty };
