// `createHook` sees timers, ticks and promises, and the ids link each resource to its cause.
'use strict';
const { createHook, executionAsyncId, triggerAsyncId, AsyncResource } = require('async_hooks');

const typesById = new Map();
const events = [];
const record = name => id => typesById.has(id) && events.push(`${name} ${typesById.get(id)}`);
const hook = createHook({
  init(id, type, triggerId) {
    typesById.set(id, type);
    events.push(`init ${type} from ${typesById.get(triggerId) ?? 'main'}`);
  },
  before: record('before'),
  after: record('after'),
}).enable();

setTimeout(() => {
  const timerId = executionAsyncId();
  process.nextTick(() => {
    events.push(`triggered by the timer: ${triggerAsyncId() === timerId}`);
    Promise.resolve().then(() => new AsyncResource('Custom').runInAsyncScope(() => {}));
  });
});
process.on('exit', () => {
  hook.disable();
  console.log(events.join('\n'));
});
