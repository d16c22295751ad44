// The objects that the function of a test or a suite receives.
'use strict';
const { checkFunction, checkInteger } = require('internal/validate');

const ASSERTION_NAMES =
  `deepEqual deepStrictEqual doesNotMatch doesNotReject doesNotThrow equal fail ifError match notDeepEqual
  notDeepStrictEqual notEqual notStrictEqual ok partialDeepStrictEqual rejects strictEqual throws`.split(/\s+/);

// The assertions that `test.assert.register` has added.
const customAssertions = new Map();

let getTest;

class SuiteContext {
  #test;

  constructor(test) {
    this.#test = test;
  }

  static {
    getTest = context => context.#test;
  }

  get name() {
    return this.#test.name;
  }

  get fullName() {
    const { parent, name } = this.#test;
    return parent?.parent ? `${parent.context.fullName} > ${name}` : name;
  }

  get filePath() {
    return process.argv[1];
  }

  get signal() {
    return this.#test.controller.signal;
  }

  get error() {
    return this.#test.error;
  }

  get passed() {
    return !this.#test.error;
  }

  diagnostic(message) {
    this.#test.diagnostics.push(message);
  }
}

class TestContext extends SuiteContext {
  #assertions;

  get assert() {
    const builtins = ASSERTION_NAMES.map(name => [name, require('assert')[name]]);
    const addCounting = ([name, assertion]) => [
      name,
      (...args) => {
        getTest(this).assertionCount++;
        return assertion.apply(this, args);
      },
    ];
    return (this.#assertions ??= Object.fromEntries([...builtins, ...customAssertions].map(addCounting)));
  }

  get mock() {
    return (getTest(this).mock ??= new (require('internal/test/mock').MockTracker)());
  }

  plan(count) {
    if (getTest(this).plan !== undefined) throw new Error('cannot set plan more than once');
    getTest(this).plan = checkInteger(count, 'count', 0, 2 ** 32 - 1);
  }

  runOnly(isEnabled) {
    getTest(this).runsOnly = Boolean(isEnabled);
  }

  skip(message) {
    getTest(this).skip = message || true;
  }

  todo(message) {
    getTest(this).todo = message || true;
  }

  test(...args) {
    return getTest(this).addChild(args, false);
  }

  async waitFor(condition, { interval = 50, timeout = 1000 } = {}) {
    checkFunction(condition, 'condition');
    const { setTimeout: sleep } = require('timers/promises');
    const controller = new AbortController();
    let cause;
    const poll = async () => {
      for (;;) {
        try {
          return await condition();
        } catch (error) {
          cause = error;
        }
        await sleep(interval, undefined, controller);
      }
    };
    const expire = async () => {
      await sleep(timeout, undefined, controller);
      throw new Error('waitFor() timed out', { cause });
    };
    return Promise.race([poll(), expire()]).finally(() => controller.abort());
  }
}

for (const kind of ['before', 'after', 'beforeEach', 'afterEach']) {
  TestContext.prototype[kind] = function (body, options) {
    getTest(this).addHook(kind, body, options);
  };
}

module.exports = { SuiteContext, TestContext, customAssertions };
