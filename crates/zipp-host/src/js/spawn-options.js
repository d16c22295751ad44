// Validates the arguments of the `child_process` functions, and converts them to what `node/child.rs` takes.
'use strict';
const { emitDeprecation, getDescriptorType, signalNumber, toPathString } = require('internal/native');
const { coded, invalidType, invalidValue, outOfRange } = require('internal/errors');
const { MAX_INT32, checkBoolean, checkInteger, checkObject, checkOneOf, checkString } = require('internal/validate');

function checkNoNullBytes(text, name) {
  if (typeof text === 'string' && text.includes('\0')) {
    throw invalidValue(name, 'must be a string without null bytes', text);
  }
  return text;
}

const checkText = (text, name) => checkNoNullBytes(checkString(text, name), name);

// Parses `(file, [args], [options])`, and returns a copy of the options with `file`, `args` and `envPairs` filled in.
function parseSpawnArguments(file, args, options) {
  if (checkText(file, 'file') === '') throw invalidValue('file', 'cannot be empty', file);
  if (args != null && !Array.isArray(args)) {
    if (typeof args !== 'object') throw invalidType('args', 'of type object', args);
    [args, options] = [[], args];
  }
  args = Array.from(args ?? [], (argument, index) => `${checkNoNullBytes(argument, `args[${index}]`)}`);
  options = { __proto__: null, ...(options === undefined ? undefined : checkObject(options, 'options')) };
  if (options.cwd != null) options.cwd = toPathString(options.cwd, 'options.cwd');
  for (const name of ['detached', 'windowsHide', 'windowsVerbatimArguments']) {
    if (options[name] != null) checkBoolean(options[name], `options.${name}`);
  }
  for (const name of ['uid', 'gid']) {
    if (options[name] != null) checkInteger(options[name], `options.${name}`, -MAX_INT32 - 1, MAX_INT32);
  }
  if (options.argv0 != null) checkText(options.argv0, 'options.argv0');
  const { shell } = options;
  if (shell != null && typeof shell !== 'boolean' && typeof shell !== 'string') {
    throw invalidType('options.shell', 'one of type boolean or string', shell);
  }
  if (shell) {
    const message =
      'Passing args to a child process with shell option true can lead to security vulnerabilities, ' +
      'as the arguments are not escaped, only concatenated.';
    if (args.length > 0) emitDeprecation('DEP0190', message);
    args = ['-c', [file, ...args].join(' ')];
    file = shell === true ? '/bin/sh' : checkText(shell, 'options.shell');
  }
  if (options.timeout != null) checkInteger(options.timeout, 'timeout', 0);
  if (options.killSignal != null) checkKillSignal(options.killSignal);

  const env = options.env || process.env;
  const envPairs = [];
  for (const name in env) {
    const value = env[name];
    if (value === undefined) continue;
    const label = `options.env['${name}']`;
    envPairs.push(`${checkNoNullBytes(name, label)}=${checkNoNullBytes(value, label)}`);
  }
  return Object.assign(options, { file, args: [options.argv0 ?? file, ...args], envPairs });
}

function checkKillSignal(signal) {
  if (typeof signal !== 'string' && typeof signal !== 'number') {
    throw invalidType('options.killSignal', 'one of type string or number', signal);
  }
  if (!Object.values(require('os').constants.signals).includes(signalNumber(signal))) {
    throw coded(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  }
}

function checkMaxBuffer(maxBuffer) {
  if (maxBuffer == null || (typeof maxBuffer === 'number' && maxBuffer >= 0)) return maxBuffer;
  throw outOfRange('options.maxBuffer', 'a positive number', maxBuffer);
}

// Returns `stdio`, in which each entry is 'pipe', 'ignore' or a descriptor, and the index of the IPC channel or -1.
function parseStdio(option, isSync) {
  option ??= 'pipe';
  if (!Array.isArray(option) && !['pipe', 'overlapped', 'ignore', 'inherit'].includes(option)) {
    throw invalidValue('stdio', 'is invalid', option);
  }
  const entries = Array.isArray(option) ? option : [option, option, option];
  const channelIndex = entries.indexOf('ipc');
  if (channelIndex >= 0 && isSync) throw coded(Error, 'ERR_IPC_SYNC_FORK', 'IPC cannot be used with synchronous forks');
  if (channelIndex !== entries.lastIndexOf('ipc')) {
    throw coded(Error, 'ERR_IPC_ONE_PIPE', 'Child process can have only one IPC pipe');
  }
  const stdio = Array.from({ length: Math.max(entries.length, 3) }, (_, index) => {
    const entry = entries[index] ?? (index < 3 ? 'pipe' : 'ignore');
    if (entry === 'inherit') return index;
    if (entry === 'ignore') return entry;
    if (entry === 'pipe' || entry === 'overlapped' || entry === 'ipc' || entry < 0) return 'pipe';
    if (typeof entry === 'string') {
      const message = `Asynchronous forks do not support Buffer, TypedArray, DataView or string input: ${entry}`;
      throw coded(TypeError, 'ERR_INVALID_SYNC_FORK_INPUT', message);
    }
    if (typeof entry === 'number') return entry;
    const socketState = entry[require('internal/socket').kState];
    const fd = entry.fd ?? socketState?.fd;
    if (!(fd >= 0 && fd <= MAX_INT32) || getDescriptorType(fd) === 'INVALID') {
      throw invalidValue('stdio', 'is invalid', entry);
    }
    if (socketState && index === 0) {
      entry.pause();
      socketState.stopReading();
    }
    return fd;
  });
  return { stdio, channelIndex };
}

const checkSerialization = value => checkOneOf(value, 'options.serialization', [undefined, 'json', 'advanced']);

module.exports = { checkMaxBuffer, checkSerialization, checkText, parseSpawnArguments, parseStdio };
