// Registrations of every age report each dead target once, with its held value intact.
const allocate = () => {
  for (let i = 0; i < 300; i++) globalThis.garbage = new Array(4000).fill(i);
};
async function main() {
  const reported = [];
  const registry = new FinalizationRegistry((held) => reported.push(held.id));
  globalThis.registry = registry;
  const sharedToken = {};
  const cancelledToken = {};
  let kept = [];
  let id = 0;
  for (let round = 0; round < 4; round++) {
    for (let i = 0; i < 200; i++) {
      const target = {};
      if (i % 3 === 0) kept.push(target);
      registry.register(target, { id: id++ }, [undefined, sharedToken, target, {}][i % 4]);
      registry.register(target, { id: -1 }, cancelledToken);
      if (i % 2) registry.unregister(cancelledToken);
    }
    allocate();
  }
  const wait = () => new Promise((resolve) => setTimeout(resolve, 10));
  await wait();
  console.log(reported.some((id) => (id % 200) % 3 === 0), kept.length);
  kept = null;
  for (let i = 0; i < 3; i++) {
    gc();
    await wait();
  }
  console.log(reported.length > 780, new Set(reported).size === reported.length, reported.every((id) => id >= 0));
}
const childArguments = [...process.execArgv, '--expose-gc', __filename];
if (globalThis.gc) main();
else require('child_process').spawnSync(process.execPath, childArguments, { stdio: 'inherit' });
