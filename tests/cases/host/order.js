// Ticks, jobs, timers, immediates and file callbacks, and the context that follows them.
const { AsyncLocalStorage } = require('async_hooks');
const { setTimeout: sleep } = require('timers/promises');
const seen = [], note = label => () => void seen.push(label);
process.on('exit', code => console.log('exit', code));
process.once('beforeExit', () => setImmediate(() => console.log('revived')));
Promise.resolve().then(note('job')).then(() => process.nextTick(note('tick from job')));
process.nextTick(() => { seen.push('tick'); queueMicrotask(note('job from tick')); process.nextTick(note('inner tick')); });
require('fs').stat(__filename, () => {
  setTimeout(note('timeout'));
  setTimeout(() => { seen.push('second'); process.nextTick(note('between')); });
  clearTimeout(setTimeout(note('cleared')));
  clearTimeout(+setTimeout(note('cleared by number')));
  clearImmediate(setImmediate(note('cleared')));
  setImmediate((...args) => seen.push(args.join()), 1, 2);
  setTimeout(note('never'), 1e6).unref();
  let count = 0;
  setTimeout(() => setInterval(function () { if (++count === 3) clearInterval(this), main(); }));
});
async function main() {
  console.log(seen);
  const storage = new AsyncLocalStorage();
  const track = async () => {
    const stores = [storage.getStore()];
    for (const wait of [() => null, () => sleep(1), () => new Promise(setImmediate), () => require('fs').promises.stat('.')]) {
      await wait();
      stores.push(storage.getStore());
    }
    return stores.join('');
  };
  console.log(await Promise.all(['a', 'b'].map(name => storage.run(name, track))), storage.getStore());
  await sleep(1e6, 0, { signal: AbortSignal.abort() }).catch(error => console.log(error.name, error.code));
  process.once('uncaughtException', (error, origin) => console.log(error.message, origin));
  process.once('unhandledRejection', reason => console.log('unhandled', reason));
  setImmediate(() => { throw new Error('thrown'); });
  Promise.reject(7);
  const shared = new Int32Array(new SharedArrayBuffer(4)), alive = setTimeout(() => {}, 1e6);
  await sleep(1);
  await new Promise(setImmediate);
  console.log(await Atomics.waitAsync(shared, 0, 0, 2).value);
  clearTimeout(alive);
}
