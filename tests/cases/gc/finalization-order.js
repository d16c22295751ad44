// Cleanup callbacks run after the microtask checkpoint, and one callback can cancel the others.
const { AsyncLocalStorage } = require('async_hooks');
const register = (registry, token) => {
  for (let i = 0; i < 100; i++) registry.register({ i }, i, token);
};
async function main() {
  const token = {};
  let cancelledCount = 0;
  let selfCancellingCount = 0;
  let tokenlessCount = 0;
  const cancelled = new FinalizationRegistry(() => cancelledCount++);
  const selfCancelling = new FinalizationRegistry(() => {
    selfCancellingCount++;
    selfCancelling.unregister(token);
  });
  const tokenless = new FinalizationRegistry(() => tokenlessCount++);
  globalThis.registries = [cancelled, selfCancelling, tokenless];
  register(cancelled, token);
  register(selfCancelling, token);
  register(tokenless, {});
  gc();
  for (let i = 0; i < 5; i++) await null;
  console.log(cancelled.unregister(token), cancelled.unregister(token));
  await new Promise((resolve) => setTimeout(resolve, 50));
  console.log(cancelledCount, selfCancellingCount, tokenlessCount > 90);
}
const childArguments = [...process.execArgv, '--expose-gc', __filename];
if (globalThis.gc) new AsyncLocalStorage().run('context', main);
else require('child_process').spawnSync(process.execPath, childArguments, { stdio: 'inherit' });
