// The event loop runs during an asynchronous copy, glob and recursive listing of a large tree.
'use strict';
const fs = require('fs');

const root = fs.mkdtempSync(`${require('os').tmpdir()}/long-calls-`);
for (let index = 0; index < 100; index++) fs.mkdirSync(`${root}/source/${index % 20}/${index}`, { recursive: true });

async function reportYield(name, start) {
  let hasYielded = false;
  setImmediate(() => (hasYielded = true));
  const result = await start();
  console.log(name, hasYielded, result?.length);
}

(async () => {
  await reportYield('cp', () => fs.promises.cp(`${root}/source`, `${root}/copy`, { recursive: true }));
  await reportYield('glob', () => Array.fromAsync(fs.promises.glob('*/*/*', { cwd: root })));
  console.log((await fs.promises.readdir(`${root}/copy`, { recursive: true })).length);
  fs.rmSync(root, { recursive: true });
})();
