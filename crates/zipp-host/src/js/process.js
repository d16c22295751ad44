// The members of `process` that are written in JavaScript.
'use strict';
const process = require('process');
const native = require('internal/native');
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkArray, checkBoolean, checkObject, checkString, createUnsupported } = require('internal/validate');

function printWarning(warning) {
  if (native.isWarningDisabled(warning.code, warning.name) || process.env.NODE_NO_WARNINGS === '1') return;
  const printsStack =
    process.traceProcessWarnings || (process.traceDeprecation && warning.name === 'DeprecationWarning');
  const description = (printsStack && warning.stack) || Error.prototype.toString.call(warning);
  const detail = typeof warning.detail === 'string' ? `\n${warning.detail}` : '';
  // Tools filter warnings by this prefix.
  const text = `(node:${process.pid}) ${warning.code ? `[${warning.code}] ` : ''}${description}${detail}`;
  const file = native.getWarningFile() ?? process.env.NODE_REDIRECT_WARNINGS;
  try {
    if (file) return require('fs').appendFileSync(file, `${text}\n`);
  } catch {
    // As in Node, the warning then goes to standard error.
  }
  console.error('%s', text);
}

function emitWarning(warning, type, code, stackStart) {
  let detail;
  if (typeof type === 'object' && type !== null && !Array.isArray(type))
    ({ type, code, detail, ctor: stackStart } = type);
  else if (typeof type === 'function') [type, code, stackStart] = [undefined, undefined, type];
  if (typeof code === 'function') [code, stackStart] = [undefined, code];
  if (type !== undefined) checkString(type, 'type');
  if (code !== undefined) checkString(code, 'code');
  if (typeof warning === 'string') {
    warning = Object.assign(new Error(warning), { name: type || 'Warning' });
    if (code !== undefined) warning.code = code;
    if (typeof detail === 'string') warning.detail = detail;
    Error.captureStackTrace(warning, stackStart ?? emitWarning);
  } else if (!(warning instanceof Error))
    throw invalidType('warning', 'of type string or an instance of Error', warning);
  const isDeprecation = warning.name === 'DeprecationWarning';
  if (isDeprecation && process.noDeprecation) return;
  const isFatal = isDeprecation && process.throwDeprecation;
  process.nextTick(() => {
    if (isFatal) throw warning;
    printWarning(warning);
    process.emit('warning', warning);
  });
}

const ALLOWED_FLAGS = new Set(
  `--conditions -C --disable-warning --enable-source-maps --expose-gc --import --input-type --jitless
  --max-old-space-size --max-semi-space-size --no-deprecation --no-warnings --pending-deprecation --perf-basic-prof
  --preserve-symlinks --preserve-symlinks-main --redirect-warnings --require -r --stack-trace-limit --test-reporter
  --throw-deprecation --title --trace-deprecation --trace-warnings --unhandled-rejections`.split(/\s+/),
);

// A read-only view of `ALLOWED_FLAGS`.
class FlagSet extends Set {
  has(flag) {
    const name = `${flag}`.replaceAll('_', '-').replace(/=.*/, '');
    return (name.startsWith('-') ? [name] : [`--${name}`, `-${name}`]).some(spelling => ALLOWED_FLAGS.has(spelling));
  }

  get size() {
    return ALLOWED_FLAGS.size;
  }

  add() {
    return this;
  }

  delete() {
    return false;
  }

  clear() {}

  forEach(callback, receiver) {
    for (const flag of ALLOWED_FLAGS) callback.call(receiver, flag, flag, this);
  }

  static {
    for (const name of ['entries', 'keys', 'values', Symbol.iterator])
      this.prototype[name] = () => ALLOWED_FLAGS[name]();
  }
}

function execve(execPath, args = [], env = process.env) {
  checkString(execPath, 'execPath');
  const isValid = text => typeof text === 'string' && !text.includes('\0');
  for (const [index, argument] of checkArray(args, 'args').entries()) {
    if (!isValid(argument)) throw invalidValue(`args[${index}]`, 'must be a string without null bytes', argument);
  }
  const variables = Object.entries(checkObject(env, 'env'));
  if (!variables.flat().every(isValid)) {
    throw invalidValue('env', 'must be an object with string keys and values without null bytes', env);
  }
  try {
    native.execve(
      execPath,
      args,
      variables.map(pair => pair.join('=')),
    );
  } catch (error) {
    // Node reports this one error number as positive.
    throw Object.assign(error, { errno: -error.errno });
  }
}

// For each event, the registrations `{ target, callback }`, whose target is a `WeakRef`.
const finalizers = { exit: new Set(), beforeExit: new Set() };
const finalizerRegistry = new FinalizationRegistry(({ event, entry }) => finalizers[event].delete(entry));
const observedEvents = new Set();

const createFinalizerRegistrar = event => (target, callback) => {
  if (Object(target) !== target) throw invalidType('obj', 'of type object', target);
  const entry = { target: new WeakRef(target), callback };
  finalizers[event].add(entry);
  finalizerRegistry.register(target, { event, entry });
  if (observedEvents.has(event)) return;
  observedEvents.add(event);
  process.on(event, () => {
    for (const pending of finalizers[event]) {
      const object = pending.target.deref();
      finalizers[event].delete(pending);
      if (object) pending.callback(object, event);
    }
  });
};

const finalization = {
  register: createFinalizerRegistrar('exit'),
  registerBeforeExit: createFinalizerRegistrar('beforeExit'),
  unregister(target) {
    for (const entries of Object.values(finalizers)) {
      for (const entry of entries) if (entry.target.deref() === target) entries.delete(entry);
    }
  },
};

// Source maps always apply to packages and to generated code.
function setSourceMapsSupport(enabled, options = {}) {
  checkBoolean(enabled, 'enabled');
  const { nodeModules = false, generatedCode = false } = checkObject(options, 'options');
  checkBoolean(nodeModules, 'options.nodeModules');
  checkBoolean(generatedCode, 'options.generatedCode');
  process.setSourceMapsEnabled(enabled);
}

function getSourceMapsSupport() {
  const enabled = process.sourceMapsEnabled;
  return { __proto__: null, enabled, nodeModules: enabled, generatedCode: enabled };
}

const isRequest = resource => resource.name.includes('Req');

let captureCallback = null;

function setUncaughtExceptionCaptureCallback(callback) {
  if (callback !== null && typeof callback !== 'function')
    throw invalidType('fn', 'of type function or null', callback);
  if (callback && captureCallback) {
    const message = '`process.setupUncaughtExceptionCapture()` was called while a capture callback was already active';
    throw coded(Error, 'ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET', message);
  }
  native.setCaptureCallback((captureCallback = callback));
}

const createRefMethod = name => target => {
  const method = target?.[Symbol.for(`nodejs.${name}`)] ?? target?.[name];
  if (typeof method === 'function') method.call(target);
};

module.exports = {
  emitWarning,
  execve,
  finalization,
  getSourceMapsSupport,
  setSourceMapsSupport,
  availableMemory: () => native.getCgroupFreeMemory() ?? require('os').freemem(),
  getActiveResourcesInfo: () => native.getActiveResources().map(resource => resource.name),
  _getActiveHandles: () => native.getActiveResources().flatMap(resource => resource.owner ?? []),
  _getActiveRequests: () => native.getActiveResources().filter(isRequest),
  setUncaughtExceptionCaptureCallback,
  allowedNodeEnvironmentFlags: Object.freeze(new FlagSet()),
  constrainedMemory: native.constrainedMemory,
  hasUncaughtExceptionCaptureCallback: () => captureCallback !== null,
  openStdin: () => process.stdin.resume(),
  ref: createRefMethod('ref'),
  unref: createRefMethod('unref'),
  _rawDebug: (...args) => void native.print(2, `${require('util').format(...args)}\n`),
  loadEnvFile(path = '.env') {
    const variables = require('util').parseEnv(require('fs').readFileSync(path, 'utf8'));
    for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  },
};
for (const name of ['binding', 'dlopen']) {
  module.exports[name] = createUnsupported(`process.${name}`);
}
