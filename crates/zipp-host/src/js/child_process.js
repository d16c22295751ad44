// The `child_process` module.
'use strict';
const EventEmitter = require('events');
const native = require('internal/native');
const { coded, abortError, invalidType, invalidValue } = require('internal/errors');
const { checkAbortSignal, checkArray, checkFunction, checkObject, checkString } = require('internal/validate');
const {
  checkMaxBuffer,
  checkSerialization,
  checkText,
  parseSpawnArguments,
  parseStdio,
} = require('internal/spawn-options');

const DEFAULT_MAX_BUFFER = 1024 * 1024;
// The spawn failures that are reported by an `error` event. Any other is thrown.
const DEFERRED_ERROR_CODES = ['EACCES', 'EAGAIN', 'EMFILE', 'ENFILE', 'ENOENT'];

function createSpawnError(functionName, errno, { file, args }) {
  const code = require('util').getSystemErrorName(errno);
  const syscall = `${functionName} ${file}`;
  return Object.assign(new Error(`${syscall} ${code}`), { errno, code, syscall, path: file, spawnargs: args.slice(1) });
}

class ChildProcess extends EventEmitter {
  exitCode = null;
  signalCode = null;
  killed = false;
  connected = false;
  spawnfile = null;
  #exitWatcher;
  // Counts the process, each of its output streams and its IPC channel.
  #openCount = 1;

  spawn(options) {
    checkObject(options, 'options');
    const { stdio, channelIndex } = parseStdio(options.stdio, false);
    const serialization = checkSerialization(options.serialization) ?? 'json';
    const envPairs = [...checkArray(options.envPairs === undefined ? [] : options.envPairs, 'options.envPairs')];
    if (channelIndex >= 0) {
      envPairs.push(`NODE_CHANNEL_FD=${channelIndex}`, `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`);
    }
    this.spawnfile = checkString(options.file, 'options.file');
    this.spawnargs = checkArray(options.args === undefined ? [] : options.args, 'options.args');
    const request = { __proto__: null, ...options, args: this.spawnargs, stdio, envPairs };
    const { pid, waiter, fds, errno } = native.start(request, ({ status, signal }) => this.#handleExit(status, signal));
    const error = errno && createSpawnError('spawn', errno, request);
    if (error && !DEFERRED_ERROR_CODES.includes(error.code)) throw error;
    this.pid = pid;
    this.#exitWatcher = waiter?.describe('ProcessWrap', this);
    this.stdio = stdio.map((kind, index) =>
      kind === 'pipe' && index !== channelIndex ? this.#createStream(fds?.[index], index) : null,
    );
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    if (error) process.nextTick(() => this.#handleExit(errno, null, error));
    else process.nextTick(() => this.emit('spawn'));
    if (channelIndex >= 0 && !error) {
      this.#delayCloseFor(require('internal/channel').connect(this, fds[channelIndex], serialization));
    }
    return errno ?? 0;
  }

  #createStream(fd, index) {
    const { Socket } = require('internal/socket');
    const stream = new Socket({ fd, readable: index > 0, writable: index === 0 || index > 2 });
    if (fd === undefined && index > 0) stream.push(null);
    if (index > 0) this.#delayCloseFor(stream);
    return stream;
  }

  #delayCloseFor(stream) {
    this.#openCount++;
    stream.on('close', () => this.#releaseOne());
  }

  #releaseOne() {
    if (--this.#openCount === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  #handleExit(exitCode, signalCode, error) {
    this.#exitWatcher?.close();
    this.#exitWatcher = undefined;
    Object.assign(this, { exitCode, signalCode });
    this.stdin?.destroy();
    if (error) this.emit('error', error);
    else this.emit('exit', exitCode, signalCode);
    // Output that nothing reads is discarded, so that the streams can close.
    process.nextTick(() => {
      for (const stream of this.stdio) {
        if (stream?.readable && !stream.listenerCount('readable') && !stream.isPaused()) stream.resume();
      }
    });
    this.#releaseOne();
  }

  kill(signal) {
    const signalNumber = native.signalNumber(signal);
    if (!this.#exitWatcher) return false;
    try {
      return (this.killed = process.kill(this.pid, signalNumber));
    } catch (error) {
      if (error.code === 'EINVAL') throw error;
      if (error.code !== 'ESRCH') this.emit('error', error);
      return false;
    }
  }

  ref() {
    this.#exitWatcher?.keepAlive(true);
  }

  unref() {
    this.#exitWatcher?.keepAlive(false);
  }

  [Symbol.dispose]() {
    if (!this.killed) this.kill();
  }
}

function spawn(file, args, options) {
  options = parseSpawnArguments(file, args, options);
  const { signal, timeout, killSignal } = options;
  checkAbortSignal(signal, 'options.signal');
  const child = new ChildProcess();
  require('diagnostics_channel').channel('child_process').publish({ process: child });
  child.spawn(options);
  const abort = () => child.kill(killSignal) && child.emit('error', abortError(signal));
  const disposables = [];
  if (timeout > 0) disposables.push(setTimeout(() => child.kill(killSignal), timeout));
  if (signal) disposables.push(EventEmitter.addAbortListener(signal, abort));
  for (const disposable of disposables) {
    child.once(child.pid === undefined ? 'close' : 'exit', () => disposable[Symbol.dispose]());
  }
  return child;
}

function fork(modulePath, args, options) {
  modulePath = native.toPathString(modulePath, 'modulePath');
  if (typeof args === 'object' && args !== null && !Array.isArray(args)) [args, options] = [[], args];
  options = { __proto__: null, ...(options != null && checkObject(options, 'options')), shell: false };
  const isEvalFlag = flag => /^(-e|-p|-pe|--eval|--print)$/.test(flag);
  const inheritedFlags = process.execArgv.filter(
    (flag, index, all) => !isEvalFlag(flag) && !isEvalFlag(all[index - 1]),
  );
  const execArgv = options.execArgv ?? inheritedFlags;
  execArgv.forEach((flag, index) => checkText(flag, `options.execArgv[${index}]`));
  const stdio = options.stdio ?? (options.silent ? 'pipe' : 'inherit');
  if (typeof stdio === 'string') parseStdio(stdio);
  options.stdio = Array.isArray(stdio) ? stdio : [stdio, stdio, stdio, 'ipc'];
  if (!options.stdio.includes('ipc')) {
    const message = "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio";
    throw coded(Error, 'ERR_CHILD_PROCESS_IPC_REQUIRED', message);
  }
  const execPath = checkText(options.execPath || process.execPath, 'options.execPath');
  return spawn(execPath, [...execArgv, modulePath, ...checkArray(args ?? [], 'args')], options);
}

// Parses `([args], [options], [callback])`.
function parseExecFileArguments(args, options, callback) {
  if (typeof args === 'function') [args, options, callback] = [null, null, args];
  else if (args != null && !Array.isArray(args)) [args, options, callback] = [null, args, options];
  if (typeof options === 'function') [options, callback] = [null, options];
  if (options != null) checkObject(options, 'options');
  if (callback != null) checkFunction(callback, 'callback');
  return [args ?? [], { __proto__: null, ...options }, callback];
}

function execFile(file, ...rest) {
  const [args, options, callback] = parseExecFileArguments(...rest);
  const encoding = 'encoding' in options ? options.encoding : 'utf8';
  const maxBuffer = checkMaxBuffer(options.maxBuffer) ?? DEFAULT_MAX_BUFFER;
  const child = spawn(file, args, { ...options, stdio: 'pipe' });
  const cmd = [file, ...args].join(' ');
  let failure;
  const closeOutputs = () => [child.stdout, child.stderr].forEach(stream => stream?.destroy());
  const outputGetters = ['stdout', 'stderr'].map(name => {
    const stream = child[name];
    const chunks = [];
    let remainingSize = maxBuffer;
    if (Buffer.isEncoding(encoding)) stream.setEncoding(encoding);
    stream.on('data', chunk => {
      const size = Buffer.byteLength(chunk, stream.readableEncoding);
      chunks.push(size > remainingSize ? chunk.slice(0, remainingSize) : chunk);
      if ((remainingSize -= size) >= 0) return;
      failure ??= coded(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      closeOutputs();
      child.kill(options.killSignal);
    });
    return () => (stream.readableEncoding ? chunks.join('') : Buffer.concat(chunks));
  });
  child.on('error', error => (failure ??= error));
  // A descendant of a child that timed out may hold the pipes open.
  if (options.timeout > 0 || options.signal) child.on('exit', () => child.killed && closeOutputs());
  return child.once('close', (code, signal) => {
    const [stdout, stderr] = outputGetters.map(getOutput => getOutput());
    if (code !== 0) {
      const details = {
        code: code < 0 ? require('util').getSystemErrorName(code) : code,
        killed: child.killed,
        signal,
      };
      failure ??= Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), details);
    }
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  });
}

function parseShellArguments(command, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  const shell = typeof options?.shell === 'string' ? options.shell : true;
  return [checkText(command, 'command'), { ...options, shell }, callback];
}

const exec = (command, options, callback) =>
  module.exports.execFile(...parseShellArguments(command, options, callback));

for (const start of [exec, execFile]) {
  const promisified = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    promise.child = start(...args, (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }),
    );
    return promise;
  };
  Object.defineProperty(promisified, 'name', { value: start.name });
  Object.defineProperty(start, Symbol.for('nodejs.util.promisify.custom'), { value: promisified });
}

function spawnSync(file, args, options) {
  const request = parseSpawnArguments(file, args, options);
  const encoding = request.encoding === 'buffer' ? undefined : request.encoding;
  request.maxBuffer = checkMaxBuffer(request.maxBuffer) ?? ('maxBuffer' in request ? Infinity : DEFAULT_MAX_BUFFER);
  request.stdio = parseStdio(request.stdio, true).stdio;
  if (typeof request.input === 'string') request.input = Buffer.from(request.input, encoding);
  if (request.input && !ArrayBuffer.isView(request.input)) {
    const expected = 'of type string or an instance of Buffer, TypedArray, or DataView';
    throw invalidType('options.stdio[0]', expected, request.input);
  }
  if (encoding && !Buffer.isEncoding(encoding)) throw invalidValue('options.encoding', 'is invalid', encoding);
  if (request.input) request.stdio[0] = 'pipe';
  const { errno, status = null, signal = null, output: buffers, pid = 0 } = native.run(request);
  const output = buffers?.map(buffer => (buffer && encoding ? buffer.toString(encoding) : buffer)) ?? null;
  const error = errno && { error: createSpawnError('spawnSync', errno, request) };
  return { ...error, status, signal, output, pid, stdout: output?.[1], stderr: output?.[2] };
}

function execFileSync(file, ...rest) {
  const [args, options] = parseExecFileArguments(...rest);
  const result = spawnSync(file, args, options);
  if (!options.stdio && result.stderr?.length) process.stderr.write(result.stderr);
  if (!result.error && result.status === 0) return result.stdout;
  const message = `Command failed: ${[file, ...args].join(' ')}${result.stderr?.length ? `\n${result.stderr}` : ''}`;
  throw Object.assign(result.error ?? new Error(message), result);
}

const execSync = (command, options) => execFileSync(...parseShellArguments(command, options));

module.exports = { ChildProcess, spawn, fork, exec, execFile, spawnSync, execFileSync, execSync };
