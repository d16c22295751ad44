// A copy that fails after a slow step rejects its own promise, and leaves no unhandled rejection.
'use strict';
const fs = require('fs');

const root = fs.mkdtempSync(`${require('os').tmpdir()}/cp-failure-`);
fs.writeFileSync(`${root}/source`, 'text');
function filter() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
  return Promise.reject(new Error('rejected by the filter'));
}
fs.promises
  .cp(`${root}/source`, `${root}/copy`, { filter })
  .catch(error => console.log(error.message))
  .finally(() => fs.rmSync(root, { recursive: true }));
