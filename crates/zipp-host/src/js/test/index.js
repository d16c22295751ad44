// The `node:test` module.
'use strict';
const { getCurrentTest } = require('internal/test/runner');
const { customAssertions } = require('internal/test/context');
const { MockTracker } = require('internal/test/mock');
const { checkFunction, checkString, createUnsupported } = require('internal/validate');

function createDeclarer(isSuite) {
  const declare = (...args) => getCurrentTest().addChild(args, isSuite);
  for (const option of ['skip', 'todo', 'only', 'expectFailure']) {
    declare[option] = (...args) => getCurrentTest().addChild(args, isSuite, { [option]: true });
  }
  return declare;
}

const test = createDeclarer(false);
const suite = createDeclarer(true);

for (const kind of ['before', 'after', 'beforeEach', 'afterEach']) {
  test[kind] = (body, options) => {
    const owner = getCurrentTest();
    owner.addHook(kind, body, options);
    if (kind === 'after' && !owner.parent && owner.hooks.after.length === 1) owner.runAfterHooksWhenIdle();
  };
}

module.exports = Object.assign(test, {
  test,
  it: test,
  suite,
  describe: suite,
  mock: new MockTracker(),
  assert: {
    register: (name, assertion) => void customAssertions.set(checkString(name, 'name'), checkFunction(assertion, 'fn')),
  },
  run: createUnsupported('test.run'),
  snapshot: {
    setDefaultSnapshotSerializers: createUnsupported('test.snapshot'),
    setResolveSnapshotPath: createUnsupported('test.snapshot'),
  },
});
