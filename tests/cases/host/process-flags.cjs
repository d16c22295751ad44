// Node's common flags take effect, from the command line or from NODE_OPTIONS.
'use strict';
const { spawnSync } = require('child_process');

function run(flags, source, NODE_OPTIONS = '') {
  const { status, stdout, stderr } = spawnSync(process.execPath, [...flags, '-e', source], { env: { NODE_OPTIONS }, encoding: 'utf8' });
  console.log(flags, status, JSON.stringify(stdout), stderr.includes('marker'));
}

for (const mode of ['throw', 'strict', 'warn', 'warn-with-error-code', 'none']) {
  run([`--unhandled-rejections=${mode}`], 'Promise.reject(new Error("marker"))');
}
for (const flag of ['--no-deprecation', '--throw-deprecation', '--disable-warning=CODE', '--trace-warnings']) {
  run([flag], 'process.emitWarning("marker", "DeprecationWarning", "CODE")');
}
run(['--max_semi_space_size=16'], 'console.log(Error.stackTraceLimit, process.execArgv.length)', '"--stack-trace-limit=3"  --no-warnings');
