// The parts of `util` and `url` that are written in JavaScript.
'use strict';
const { checkFunction, checkString, coded, invalidValue } = require('internal/errors');
const { checkInteger, checkObject, checkOneOf } = require('internal/validate');
const { inspect, format } = require('util');

const custom = Symbol.for('nodejs.util.promisify.custom');

// The natives whose callbacks do not follow the convention, or pass more than one result.
function getCustomForm(original) {
  if (original.name === 'setTimeout' || original.name === 'setImmediate') {
    return original === require('timers')[original.name] ? require('timers/promises')[original.name] : undefined;
  }
  const isTransfer = ['readv', 'write', 'writev'].includes(original.name) && original === require('fs')[original.name];
  return isTransfer ? require('internal/files').transfers[original.name] : undefined;
}

function promisify(original) {
  const customForm = checkFunction(original, 'original')[custom] ?? getCustomForm(original);
  if (customForm) return checkFunction(customForm, 'util.promisify.custom');
  function promisified(...args) {
    return new Promise((resolve, reject) =>
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value))),
    );
  }
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  return Object.defineProperties(promisified, { ...properties, [custom]: { value: promisified, configurable: true } });
}
promisify.custom = custom;

function callbackify(original) {
  checkFunction(original, 'original');
  function callbackified(...args) {
    const callback = checkFunction(args.pop(), 'last argument').bind(this);
    const falsy = reason =>
      Object.assign(coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), { reason });
    original.apply(this, args).then(
      value => process.nextTick(callback, null, value),
      error => process.nextTick(callback, error || falsy(error)),
    );
  }
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  if (typeof properties.length?.value === 'number') properties.length.value++;
  if (typeof properties.name?.value === 'string') properties.name.value += 'Callbackified';
  return Object.defineProperties(callbackified, properties);
}

function convertProcessSignalToExitCode(signal) {
  const { signals } = require('os').constants;
  return 128 + signals[checkOneOf(signal, 'signalCode', Object.keys(signals))];
}

function createErrnoError(errno, syscall, detail) {
  const code = require('util').getSystemErrorName(errno);
  return Object.assign(new Error(`${syscall} ${code}${detail ? ` ${detail}` : ''}`), { errno, code, syscall });
}

function createHostPortError(errno, syscall, address, port, localAddress) {
  const detail = `${address ?? ''}${port > 0 ? `:${port}` : ''}${localAddress ? ` - Local (${localAddress})` : ''}`;
  const error = Object.assign(createErrnoError(errno, syscall, detail), { address }, port && { port });
  Error.captureStackTrace(error, createHostPortError);
  return error;
}

const warnedCodes = new Set();

function deprecate(original, message, code) {
  if (code !== undefined) checkString(code, 'code');
  let hasWarned = false;
  function deprecated(...args) {
    if (!hasWarned && !warnedCodes.has(code)) process.emitWarning(message, 'DeprecationWarning', code);
    if (code !== undefined) warnedCodes.add(code);
    hasWarned = true;
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section) {
  const matches = pattern => new RegExp(`^${pattern.split('*').map(RegExp.escape).join('.*')}$`, 'i').test(section);
  const enabled = (process.env.NODE_DEBUG ?? '').split(/[ ,]/).some(matches);
  const log = (...args) => enabled && console.error('%s %d: %s', section.toUpperCase(), process.pid, format(...args));
  return Object.assign(log, { enabled });
}

function styleText(formats, text, { validateStream = true, stream = undefined } = {}) {
  checkString(text, 'text');
  const codes = [formats]
    .flat()
    .filter(name => name !== 'none')
    .map(name => {
      const hex = /^#((?:[\da-f]{3}){1,2})$/i.exec(name)?.[1];
      if (hex)
        return [
          `38;2;${(hex.length === 3 ? [...hex].map(digit => digit + digit) : hex.match(/../g)).map(pair => parseInt(pair, 16)).join(';')}`,
          39,
        ];
      if (typeof name === 'string' && name.startsWith('#'))
        throw invalidValue('format', 'must be a valid hex color (#RGB or #RRGGBB)', name);
      if (inspect.colors[name]) return inspect.colors[name];
      throw invalidValue(
        'format',
        `must be one of: ${Object.keys(inspect.colors)
          .map(known => `'${known}'`)
          .join(', ')}`,
        name,
      );
    });
  const isForced = process.env.FORCE_COLOR !== undefined;
  if (
    validateStream &&
    !((isForced || (stream ?? process.stdout).isTTY) && require('tty').WriteStream.prototype.getColorDepth() > 2)
  )
    return text;
  // A style that ends inside the text starts again.
  const reopen = (inner, [on, off]) =>
    inner.replace(new RegExp(`\x1b\\[${off}m(?!$)`, 'g'), `${off === 22 ? '$&' : ''}\x1b[${on}m`);
  return codes.reduceRight((inner, code) => `\x1b[${code[0]}m${reopen(inner, code)}\x1b[${code[1]}m`, text);
}

function parseEnv(text) {
  const entries = [
    ...checkString(text, 'content').matchAll(
      /^[ \t]*(?:export +)?([^\s=#]+)[ \t]*=[ \t]*(?:(["'`])([^]*?)\2|([^#\r\n]*))/gm,
    ),
  ];
  const valueOf = (quote, quoted, bare) => (quote === '"' ? quoted.replaceAll('\\n', '\n') : (quoted ?? bare.trim()));
  const pairs = entries.map(([, name, ...parts]) => [name, valueOf(...parts)]).sort(([a], [b]) => (a > b) - (a < b));
  return { __proto__: null, ...Object.fromEntries(pairs) };
}

function getCallSites(count = 10, options = {}) {
  if (typeof count === 'object' && count !== null) [count, options] = [10, count];
  checkInteger(count, 'frameCount', 1, 200);
  const usesSourceMaps = checkObject(options, 'options').sourceMap ?? true;
  const { prepareStackTrace, stackTraceLimit } = Error,
    holder = {};
  Object.assign(Error, {
    prepareStackTrace: (_, sites) => sites,
    stackTraceLimit: count,
  });
  Error.captureStackTrace(holder, getCallSites);
  const sites = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites.map(site => {
    const original = usesSourceMaps && require('internal/native').getOriginalLocation(site);
    const [, scriptName, line, column] = /^(.*):(\d+):(\d+)$/s.exec(original) ?? [];
    return {
      functionName: site.getFunctionName() ?? '',
      scriptName: scriptName ?? site.getFileName(),
      lineNumber: Number(line ?? site.getLineNumber()),
      columnNumber: Number(column ?? site.getColumnNumber()),
    };
  });
}

function urlToHttpOptions(url) {
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = checkObject(url, 'url');
  const path = `${pathname || ''}${search || ''}`;
  const options = {
    __proto__: null,
    ...url,
    protocol,
    hostname: hostname?.replace(/^\[(.*)\]$/, '$1'),
    hash,
    search,
    pathname,
    path,
    href,
  };
  if (port !== '') options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

module.exports = {
  promisify,
  callbackify,
  convertProcessSignalToExitCode,
  _errnoException: createErrnoError,
  _exceptionWithHostPort: createHostPortError,
  deprecate,
  debuglog,
  styleText,
  parseEnv,
  getCallSites,
  urlToHttpOptions,
  debug: debuglog,
  aborted: signal => new Promise(resolve => require('events').addAbortListener(signal, resolve)),
};
