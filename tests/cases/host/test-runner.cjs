// `node:test` runs hooks and subtests in order, counts each outcome, and sets the exit status.
'use strict';
const source = `
  const { test, describe, it, before, after, beforeEach, mock } = require('node:test');
  const assert = require('node:assert');
  const log = text => console.error(text);
  describe('suite', () => {
    before(() => log('before'));
    beforeEach(() => log('beforeEach'));
    after(() => log('after'));
    it('passes', () => log('passes'));
    it.skip('is skipped', () => log('unreachable'));
    it.todo('is unfinished', () => assert.fail());
  });
  test('parent', async t => {
    await t.test('fails', () => assert.equal(1, 2));
    await t.test('calls back', (context, done) => setImmediate(done));
  });
  test('mocks', t => {
    const object = { add: (a, b) => a + b };
    t.mock.method(object, 'add');
    log(JSON.stringify([object.add(1, 2), object.add.mock.calls[0].arguments, mock.fn().mock.callCount()]));
  });`;
const { status, stdout, stderr } = require('child_process').spawnSync(
  process.execPath,
  ['--test-reporter=tap', '-e', source],
  { encoding: 'utf8' },
);
console.log(status, stderr);
console.log(stdout.match(/^ *(ok|not ok|1\.\.|# (tests|suites|pass|fail|skipped|todo)).*/gm).join('\n'));
