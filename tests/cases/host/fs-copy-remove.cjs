// fs.cp, fs.copyFile and fs.rm validate their options first, and modify only the paths that they are given.
'use strict';
const fs = require('fs');
const os = require('os');
const path = require('path');

const temp_directory = fs.mkdtempSync(path.join(os.tmpdir(), 'case-'));
process.on('exit', () => fs.rmSync(temp_directory, { recursive: true, force: true }));

function describe_tree(directory) {
  return fs.readdirSync(directory, { withFileTypes: true }).map(entry => {
    const entry_path = path.join(directory, entry.name);
    if (entry.isDirectory()) return `${entry.name}/(${describe_tree(entry_path)})`;
    if (entry.isSymbolicLink()) return `${entry.name}->${fs.readlinkSync(entry_path).replace(process.cwd(), '')}`;
    return `${entry.name}=${fs.readFileSync(entry_path, 'utf8')}`;
  }).join(' ');
}

async function run_case(method_name, ...args) {
  for (const method of [fs[`${method_name}Sync`], fs.promises[method_name]]) {
    process.chdir(fs.mkdtempSync(path.join(temp_directory, 'run-')));
    fs.mkdirSync('d');
    fs.writeFileSync('d/x', 'X');
    fs.writeFileSync('f', 'F');
    fs.linkSync('f', 'h');
    fs.symlinkSync('d', 'ld');
    fs.symlinkSync('f', 'lf');
    fs.symlinkSync('none', 'ln');
    const original_entries = describe_tree('.').split(' ');
    const result = await Promise.try(method, ...args).then(() => 'ok', error => error.code);
    const entries = describe_tree('.').split(' ');
    const added = entries.filter(entry => !original_entries.includes(entry));
    const removed = original_entries.filter(entry => !entries.includes(entry));
    console.log(method_name, JSON.stringify(args), result, `+[${added}] -[${removed}]`);
  }
}

const recursive = { recursive: true };
const cases = [
  ['cp', 'f', 'h'], ['cp', 'f', 'ln'], ['cp', 'f', 'd'], ['cp', 'f', 'ld'], ['cp', 'f', 'a/b/c'],
  ['cp', 'd', 'f', recursive], ['cp', 'd', 'e'], ['cp', 'd', 'd/e', recursive],
  ['cp', 'd', 'dd', recursive], ['cp', 'lf', 'g'], ['cp', 'lf', 'g', { verbatimSymlinks: true }],
  ['cp', 'lf', 'g', { dereference: true }], ['cp', 'lf', 'f', { dereference: true }],
  ['cp', 'lf', 'd/x'], ['cp', 'ln', 'g'], ['cp', 'none', 'g'], ['cp', 'f', 'd/x', { force: false }],
  ['cp', 'f', 'd/x', { force: false, errorOnExist: true }], ['cp', 'f', 'd/x', { force: 'false' }],
  ['cp', 'f', 'd/x', { filter: 1 }], ['cp', 'f', 'd/x', { mode: 9 }], ['cp', 'f', 'g', 'text'],
  ['cp', 'f', 'g', { dereference: true, verbatimSymlinks: true }], ['cp', 'f', 'd/x', { force: undefined }],
  ['cp', 'd/x', 'lf', { dereference: true }], ['cp', 'f', 'd/x', { mode: 1 }],
  ['copyFile', 'f', 'h'], ['copyFile', 'f', 'lf', 1], ['copyFile', 'f', 'd/x', 8], ['copyFile', 'f', 'd/x', '1'],
  ['copyFile', 'd/x', 'f'], ['copyFile', 'none', 'f'],
  ['rm', 'd'], ['rm', 'd', recursive], ['rm', 'd/', recursive], ['rm', 'ld', recursive],
  ['rm', '', { recursive: true, force: true }], ['rm', 'ln'],
  ['rm', 'f/x', { force: true }], ['rm', 'f', { force: 1 }], ['rm', 'f', { maxRetries: -1 }], ['rm', 'f', { retryDelay: 'a' }],
  ['rm', 'f', 'text'], ['rm', 'f', null], ['rm', 'f', { recursive: undefined }], ['rmdir', 'd', recursive],
];

(async () => {
  for (const parameters of cases) await run_case(...parameters);
})();
