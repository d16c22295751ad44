// The tree of tests and suites: scheduling, hooks, timeouts, and the events that reporters receive.
'use strict';
const { AsyncLocalStorage } = require('async_hooks');
const { inspect } = require('util');
const { clearTimeout, setTimeout } = require('timers');
const native = require('internal/native');
const { coded, invalidType } = require('internal/errors');
const { MAX_INT32, checkAbortSignal, checkInteger } = require('internal/validate');
const { SuiteContext, TestContext } = require('internal/test/context');

const currentTest = new AsyncLocalStorage();
const CANCELLATIONS = ['cancelledByParent', 'testAborted', 'testTimeoutFailure'];

// `cause` is what was thrown, or a description.
function createFailure(failureType, cause) {
  const message = typeof cause === 'string' ? cause : (cause?.message ?? inspect(cause));
  return Object.assign(coded(Error, 'ERR_TEST_FAILURE', message), { failureType, cause });
}

// Calls a test's or a hook's function, which signals its end by a promise or through its second parameter.
function callBody(body, context) {
  if (body.length < 2) return Promise.try(() => body.call(context, context));
  return new Promise((resolve, reject) => {
    const result = body.call(context, context, error => queueMicrotask(() => (error ? reject(error) : resolve())));
    if (typeof result?.then === 'function') {
      reject(createFailure('callbackAndPromisePresent', 'passed a callback but also returned a Promise'));
    }
  });
}

async function runWithTimeout(promise, timeout) {
  if (timeout === Infinity) return promise;
  const { promise: expiry, reject } = Promise.withResolvers();
  const timer = setTimeout(
    () => reject(createFailure('testTimeoutFailure', `test timed out after ${timeout}ms`)),
    timeout,
  );
  try {
    return await Promise.race([promise, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

function parseTimeout(timeout, defaultTimeout = Infinity) {
  if (timeout == null || timeout === Infinity) return timeout ?? defaultTimeout;
  return checkInteger(typeof timeout === 'number' ? Math.ceil(timeout) : timeout, 'options.timeout', 0, MAX_INT32);
}

function parseConcurrency(concurrency, defaultConcurrency = 1) {
  if (concurrency == null) return defaultConcurrency;
  if (typeof concurrency === 'boolean') return concurrency ? Infinity : 1;
  if (typeof concurrency === 'number') return checkInteger(concurrency, 'options.concurrency', 1, 2 ** 32 - 1);
  throw invalidType('options.concurrency', 'one of type boolean or number', concurrency);
}

class Test {
  children = [];
  diagnostics = [];
  hooks = { before: [], after: [], beforeEach: [], afterEach: [] };
  controller = new AbortController();
  error = null;
  isDone = false;
  // Whether only the children with the `only` option run.
  runsOnly = false;
  plan = undefined;
  assertionCount = 0;
  duration = 0;
  #completion = Promise.withResolvers();
  #interruption = Promise.withResolvers();
  #startedCount = 0;
  #runningCount = 0;
  #acceptsStarts = false;
  #reportedCount = 0;
  #printedCount = 0;
  #isStartReported = false;
  #suiteSetup;
  #beforeHooks;

  constructor(parent, name, options, body, isSuite, location) {
    Object.assign(this, { parent, name, body, isSuite, location });
    this.nesting = parent ? parent.nesting + 1 : -1;
    this.skip = options.skip || undefined;
    this.todo = options.todo || parent?.todo || undefined;
    this.only = Boolean(options.only);
    this.expectsFailure = options.expectFailure;
    this.timeout = parseTimeout(options.timeout, parent?.timeout);
    this.concurrency = parseConcurrency(options.concurrency, parent?.concurrency);
    this.outerSignal = checkAbortSignal(options.signal, 'options.signal');
    this.context = isSuite ? new SuiteContext(this) : new TestContext(this);
    if (options.plan !== undefined) this.context.plan(options.plan);
    this.#interruption.promise.catch(() => {});
    this.#acceptsStarts = !isSuite;
  }

  get completion() {
    return this.#completion.promise;
  }

  // Parses `([name][, options][, fn])`, and returns a promise that fulfills when the child has ended.
  addChild(args, isSuite, overrides) {
    const body = args.find(argument => typeof argument === 'function');
    const options = { ...args.find(argument => typeof argument === 'object'), ...overrides };
    const name = (typeof args[0] === 'string' && args[0]) || body?.name || '<anonymous>';
    const site = require('util')
      .getCallSites(4)
      .find(({ scriptName }) => !scriptName?.startsWith('node:'));
    const location = site && { file: site.scriptName, line: site.lineNumber, column: site.columnNumber };
    const parent = this.isDone ? getRoot() : this;
    const child = new Test(parent, name, options, body ?? (() => {}), isSuite, location);
    if (this.isDone)
      child.interrupt(createFailure('parentAlreadyFinished', 'test could not be started because its parent finished'));
    parent.children.push(child);
    this.assertionCount++;
    if (isSuite && !child.skip) {
      child.#suiteSetup = Promise.try(() =>
        currentTest.run(child, () => child.body.call(child.context, child.context)),
      );
      child.#suiteSetup.catch(() => {});
    }
    // A subtest starts at once. The others wait until their siblings have been declared.
    if (parent.parent && !parent.isSuite) parent.#startChildren();
    else queueMicrotask(() => parent.#startChildren());
    return this.isSuite ? Promise.resolve() : child.completion;
  }

  addHook(kind, body, options) {
    if (typeof body !== 'function') throw invalidType('fn', 'of type function', body);
    const hook = { body, timeout: parseTimeout(options?.timeout) };
    if (kind !== 'before' || this.isSuite) return void this.hooks[kind].push(hook);
    // The test has started, so the hook runs now, and its later children wait for it.
    const run = () => this.#runHooks([hook], this.context);
    this.#beforeHooks = this.#beforeHooks?.then(run) ?? run();
    this.#beforeHooks.catch(() => {});
  }

  async #runHooks(hooks, context) {
    try {
      for (const { body, timeout } of hooks) await runWithTimeout(callBody(body, context), timeout);
    } catch (error) {
      throw createFailure('hookFailed', error);
    }
  }

  #listInheritedHooks(kind) {
    if (!this.parent) return [];
    const lists = [this.parent.#listInheritedHooks(kind), this.parent.hooks[kind]];
    return (kind === 'afterEach' ? lists.reverse() : lists).flat();
  }

  #hasOnly() {
    return this.only || (this.isSuite && this.children.some(child => child.#hasOnly()));
  }

  #isFilteredOut() {
    const { parent } = this;
    const requiresOnly = parent.runsOnly || (parent.isSuite && parent.#hasOnlyChild());
    return requiresOnly && !this.#hasOnly();
  }

  #hasOnlyChild() {
    return (this.cachedHasOnlyChild ??= this.children.some(child => child.#hasOnly()));
  }

  #startChildren() {
    if (!this.parent) this.runsOnly ||= this.children.slice(this.checkedCount).some(child => child.#hasOnly());
    this.checkedCount = this.children.length;
    while (this.#acceptsStarts && this.#runningCount < this.concurrency && this.#startedCount < this.children.length) {
      const child = this.children[this.#startedCount++];
      this.#runningCount++;
      currentTest.run(child, async () => {
        await child.#run();
        this.#runningCount--;
        this.#startChildren();
      });
    }
  }

  async #waitForChildren() {
    for (const child of this.children) await child.completion;
  }

  async #runBody() {
    await this.parent.#beforeHooks;
    if (this.isSuite) {
      await this.#suiteSetup;
      await this.#runHooks(this.hooks.before, this.context);
      this.#acceptsStarts = true;
      this.#startChildren();
    } else {
      await this.#runHooks(this.#listInheritedHooks('beforeEach'), this.context);
      await runWithTimeout(callBody(this.body, this.context), this.timeout);
      await this.#beforeHooks;
    }
    await this.#waitForChildren();
    if (this.plan !== undefined && this.plan !== this.assertionCount) {
      throw createFailure(
        'testCodeFailure',
        `plan expected ${this.plan} assertions but received ${this.assertionCount}`,
      );
    }
  }

  async #run() {
    this.isOmitted = this.#isFilteredOut();
    if (this.isOmitted || this.skip || this.isDone) return this.#finish();
    const startTime = native.now();
    const abort = () => this.interrupt(createFailure('testAborted', this.outerSignal.reason));
    using _listener = this.outerSignal && require('events').addAbortListener(this.outerSignal, abort);
    const recordError = error => {
      this.error ??=
        error?.code === 'ERR_TEST_FAILURE' && error.failureType ? error : createFailure('testCodeFailure', error);
    };
    if (this.outerSignal?.aborted) abort();
    if (!this.error) await Promise.race([this.#runBody(), this.#interruption.promise]).catch(recordError);
    this.#cancelChildren();
    if (!this.isSuite) await this.#runHooks(this.#listInheritedHooks('afterEach'), this.context).catch(recordError);
    await this.#runHooks(this.hooks.after, this.context).catch(recordError);
    const failedCount = this.children.filter(child => child.error && !child.todo).length;
    if (failedCount > 0)
      recordError(createFailure('subtestsFailed', `${failedCount} subtest${failedCount > 1 ? 's' : ''} failed`));
    if (this.expectsFailure)
      this.error = this.error ? null : createFailure('expectedFailure', 'test was expected to fail but passed');
    this.duration = native.now() - startTime;
    this.#finish();
  }

  // Ends the test with `error`, without waiting for its function.
  interrupt(error) {
    this.error ??= error;
    this.#interruption.reject(error);
  }

  #cancelChildren(message = 'test did not finish before its parent and was cancelled') {
    this.#acceptsStarts = false;
    for (const child of this.children.filter(child => !child.isDone)) {
      child.interrupt(createFailure('cancelledByParent', message));
      child.#cancelChildren(message);
      child.#finish();
    }
  }

  #finish() {
    if (this.isDone) return;
    if (!this.isOmitted) this.#cancelChildren();
    this.isDone = true;
    this.controller.abort();
    this.mock?.reset();
    this.#completion.resolve();
    getRoot().#report();
  }

  // Emits the events of the descendants that have ended, in the order of declaration.
  #report() {
    const { nesting, name, location, skip, todo, error } = this;
    const data = { name, nesting, ...location };
    const reportStart = () => {
      if (!this.#isStartReported && this.parent) emitEvent('test:start', data);
      this.#isStartReported = true;
    };
    if (this.isOmitted) return true;
    for (let child; (child = this.children[this.#reportedCount]); this.#reportedCount++) {
      reportStart();
      if (!child.#report()) return false;
    }
    if (!this.isDone) return false;
    reportStart();
    if (this.#printedCount > 0) emitEvent('test:plan', { nesting: nesting + 1, count: this.#printedCount });
    const details = { duration_ms: this.duration, type: this.isSuite ? 'suite' : 'test', ...(error && { error }) };
    const directive = skip ? { skip } : todo && { todo };
    emitEvent(error ? 'test:fail' : 'test:pass', {
      ...data,
      testNumber: ++this.parent.#printedCount,
      details,
      ...directive,
    });
    for (const message of this.diagnostics) emitEvent('test:diagnostic', { nesting, message });
    const outcome = skip
      ? 'skipped'
      : todo
        ? 'todo'
        : !error
          ? 'pass'
          : CANCELLATIONS.includes(error.failureType)
            ? 'cancelled'
            : 'fail';
    for (const key of this.isSuite ? ['suites'] : ['tests', outcome]) counts[key]++;
    if (error && !directive) process.exitCode = 1;
    return true;
  }

  // These two are for the root, which ends when the event loop has nothing left to do.
  async finishRun() {
    this.#cancelChildren('Promise resolution is still pending but the event loop has already resolved');
    this.#acceptsStarts = true;
    await this.#runHooks(this.hooks.after.splice(0), this.context).catch(error => this.reportStrayError(error.cause));
  }

  printSummary() {
    this.#cancelChildren();
    emitEvent('test:plan', { nesting: 0, count: this.#printedCount });
    const totals = Object.entries({ ...counts, duration_ms: native.now() }).map(entry => entry.join(' '));
    for (const message of [...this.diagnostics, ...totals]) emitEvent('test:diagnostic', { nesting: 0, message });
    emitEvent('test:summary', { counts, success: !process.exitCode });
  }

  reportStrayError(error) {
    this.diagnostics.push(`Error: an error occurred outside any running test: ${inspect(error)}`);
    process.exitCode = 1;
  }

  // The root's `after` hooks may release what keeps the event loop alive, so they cannot wait for it to end.
  async runAfterHooksWhenIdle() {
    do {
      await this.#waitForChildren();
      await new Promise(require('timers').setImmediate);
    } while (!this.children.every(child => child.isDone));
    if (this.children.length > 0) await this.finishRun();
  }
}

const counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
let root;
let formatEvent;

function emitEvent(type, data) {
  const text = formatEvent({ type, data });
  if (text) process.stdout.write(text);
}

function getRoot() {
  if (root) return root;
  formatEvent = require('node:test/reporters').createFormatter(native.getTestReporter() ?? 'spec');
  root = new Test(null, '<root>', {}, undefined, false);
  const handleError = failureType => error => {
    const test = currentTest.getStore();
    if (test && !test.isDone) test.interrupt(createFailure(failureType, error));
    else root.reportStrayError(error);
  };
  process.on('uncaughtException', handleError('uncaughtException'));
  process.on('unhandledRejection', handleError('unhandledRejection'));
  process.once('beforeExit', () => root.finishRun());
  process.on('exit', () => root.printSummary());
  return root;
}

const getCurrentTest = () => currentTest.getStore() ?? getRoot();

module.exports = { getCurrentTest };
