// Reading a missing export in a cycle warns, and the exports object is ordinary once its module has loaded.
'use strict';
const fs = require('fs');

const root = fs.mkdtempSync(`${require('os').tmpdir()}/cycle-`);
fs.writeFileSync(`${root}/a.js`, 'exports.early = 1; require("./b.js"); exports.late = 2');
fs.writeFileSync(`${root}/b.js`, 'const a = require("./a.js"); console.log(a.early, a.late, `${a}`, a instanceof Object)');
fs.mkdirSync(`${root}/package`);
fs.writeFileSync(`${root}/package/package.json`, '{ "main": "missing.js" }');
fs.writeFileSync(`${root}/package/index.js`, '');
process.removeAllListeners('warning').on('warning', warning => console.log(warning.code ?? warning.message));
const loaded = require(`${root}/a.js`);
console.log(loaded, loaded.missing, Object.getPrototypeOf(loaded) === Object.prototype);
require(`${root}/package`);
fs.rmSync(root, { recursive: true });
