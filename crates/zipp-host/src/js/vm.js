// The `vm` module.
'use strict';
const native = require('internal/native');
const { invalidType } = require('internal/errors');
const validate = require('internal/validate');
const { MAX_INT32, checkArray, checkBoolean, checkInteger, checkObject, checkOneOf, checkString } = validate;

const DONT_CONTEXTIFY = Symbol('vm_context_no_contextify');
const USE_MAIN_CONTEXT_DEFAULT_LOADER = Symbol('vm_dynamic_import_main_context_default');

const expandFilename = options => (typeof options === 'string' ? { filename: options } : options);

// No compiled code is kept, so cached data only identifies the source for which it was produced.
const createCachedData = code => require('crypto').createHash('sha256').update(code).digest();

function parseCompileOptions(options, defaultFilename) {
  const { filename = defaultFilename, lineOffset = 0, columnOffset = 0 } = checkObject(options, 'options');
  const { cachedData, produceCachedData = false } = options;
  checkString(filename, 'options.filename');
  checkInteger(lineOffset, 'options.lineOffset', -MAX_INT32 - 1, MAX_INT32);
  checkInteger(columnOffset, 'options.columnOffset', -MAX_INT32 - 1, MAX_INT32);
  if (cachedData !== undefined && !ArrayBuffer.isView(cachedData)) {
    throw invalidType('options.cachedData', 'an instance of Buffer, TypedArray, or DataView', cachedData);
  }
  checkBoolean(produceCachedData, 'options.produceCachedData');
  return { position: [filename, lineOffset, columnOffset], cachedData, produceCachedData };
}

function addCacheProperties(target, code, { cachedData, produceCachedData }) {
  if (cachedData) {
    const bytes = new Uint8Array(cachedData.buffer, cachedData.byteOffset, cachedData.byteLength);
    target.cachedDataRejected = !createCachedData(code).equals(bytes);
  }
  if (produceCachedData) Object.assign(target, { cachedData: createCachedData(code), cachedDataProduced: true });
  return target;
}

function isContext(object) {
  if (typeof object !== 'object' || object === null) throw invalidType('object', 'of type object', object);
  return native.isContext(object);
}

function checkContext(object, name = 'contextifiedObject') {
  if (!isContext(object)) throw invalidType(name, 'an vm.Context', object);
  return object;
}

function createContext(object = {}, options = {}) {
  if (object !== DONT_CONTEXTIFY && isContext(object)) return object;
  const { name = '', origin = '', codeGeneration = {}, microtaskMode } = checkObject(options, 'options');
  checkString(name, 'options.name');
  checkString(origin, 'options.origin');
  const { strings = true, wasm = true } = checkObject(codeGeneration, 'options.codeGeneration');
  checkBoolean(strings, 'options.codeGeneration.strings');
  checkBoolean(wasm, 'options.codeGeneration.wasm');
  checkOneOf(microtaskMode, 'options.microtaskMode', ['afterEvaluate', undefined]);
  return native.createContext(object, strings, microtaskMode);
}

function createNewContext(object, options) {
  const { contextName = '', contextOrigin = '', contextCodeGeneration = {}, microtaskMode } = Object(options);
  checkString(contextName, 'options.contextName');
  checkString(contextOrigin, 'options.contextOrigin');
  const codeGeneration = checkObject(contextCodeGeneration, 'options.contextCodeGeneration');
  return createContext(object, { codeGeneration, microtaskMode });
}

class Script {
  #compiled;
  #code;

  constructor(code, options = {}) {
    this.#code = `${code}`;
    const parsed = parseCompileOptions(expandFilename(options), 'evalmachine.<anonymous>');
    this.#compiled = native.compileScript(this.#code, ...parsed.position);
    addCacheProperties(this, this.#code, parsed);
  }

  get sourceMapURL() {
    const lastMention = this.#code.slice(this.#code.lastIndexOf('sourceMappingURL=') - '//# '.length);
    return /^\/\/[#@] sourceMappingURL=(\S+)/.exec(lastMention)?.[1];
  }

  createCachedData() {
    return createCachedData(this.#code);
  }

  #run(context, options = {}) {
    const { timeout, displayErrors = true, breakOnSigint = false } = checkObject(options, 'options');
    if (timeout !== undefined) checkInteger(timeout, 'options.timeout', 1, 2 ** 32 - 1);
    checkBoolean(displayErrors, 'options.displayErrors');
    return this.#compiled.run(context, timeout, checkBoolean(breakOnSigint, 'options.breakOnSigint'), displayErrors);
  }

  runInThisContext(options) {
    return this.#run(undefined, options);
  }

  runInContext(context, options) {
    return this.#run(checkContext(context), options);
  }

  runInNewContext(object, options) {
    return this.runInContext(createNewContext(object, options), options);
  }
}

function runInNewContext(code, object, options) {
  const context = createNewContext(object, options);
  return new Script(code, options).runInContext(context, expandFilename(options));
}

function compileFunction(code, params = [], options = {}) {
  checkString(code, 'code');
  checkArray(params, 'params').forEach((name, index) => checkString(name, `params[${index}]`));
  const parsed = parseCompileOptions(options, '');
  const { parsingContext, contextExtensions = [] } = options;
  if (parsingContext !== undefined && !native.isContext(parsingContext)) {
    throw invalidType('options.parsingContext', 'an instance of Context', parsingContext);
  }
  checkArray(contextExtensions, 'options.contextExtensions');
  contextExtensions.forEach((extension, index) => checkObject(extension, `options.contextExtensions[${index}]`));
  // This also proves that `code` is a whole function body, so that it can be nested below.
  let compiled = native.compileFunction(code, ...parsed.position, params, parsingContext);
  if (contextExtensions.length > 0) {
    const scopes = contextExtensions.map((_, index) => `with (this[${index}]) `).join('');
    const wrapper = `${scopes}return function (${params.join(', ')}) { ${code}\n}`;
    compiled = native.compileFunction(wrapper, ...parsed.position, [], parsingContext).call(contextExtensions);
  }
  return addCacheProperties(compiled, code, parsed);
}

module.exports = {
  Script,
  compileFunction,
  createContext,
  isContext,
  constants: Object.freeze({ __proto__: null, USE_MAIN_CONTEXT_DEFAULT_LOADER, DONT_CONTEXTIFY }),
  createScript: (code, options) => new Script(code, options),
  measureMemory: validate.createUnsupported('vm.measureMemory'),
  runInContext(code, context, options) {
    checkContext(context);
    return new Script(code, options).runInContext(context, expandFilename(options));
  },
  runInNewContext,
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(expandFilename(options)),
};
