// The file system, in each of its three styles.
const fs = require('fs'), { promises } = fs, { join } = require('path'), { pipeline } = require('stream/promises'), { log } = console;
const root = fs.mkdtempSync(join(require('os').tmpdir(), 'files é '));
process.chdir(root);
const show = error => log(error.code, error.errno, error.syscall, error.path, error.message);
fs.mkdirSync('a/b', { recursive: true });
fs.writeFileSync('a/one.txt', 'één\n');
fs.appendFileSync(require('url').pathToFileURL('a/one.txt'), '74776f', 'hex');
fs.symlinkSync('one.txt', 'a/link');
fs.cpSync('a', 'copy', { recursive: true, filter: name => !name.endsWith('link') });
fs.utimesSync('a/link', 1, new Date(2500));
fs.chmodSync('a/link', '640');
const stats = fs.statSync('a/link');
log(stats.size, stats.isFile(), stats.mtime, stats.mode.toString(8), fs.lstatSync('a/link').isSymbolicLink(), fs.statSync('a/link', { bigint: true }).size);
log(fs.readFileSync('a/link'), fs.readlinkSync('a/link'), fs.realpathSync.native('a/link').endsWith('one.txt'), fs.statSync('no', { throwIfNoEntry: false }), fs.existsSync('no'));
log(fs.readdirSync('.', { recursive: true }).sort(), fs.readdirSync('a', { withFileTypes: true }).map(entry => [entry.name, entry.parentPath, entry.isDirectory()]), fs.globSync('**/*.txt').sort());
for (const long of ['aé😀'.repeat(1e5), 'é'.repeat(2e5), 'ab'.repeat(2e5), `${'ab'.repeat(2e5)}€`, ...['', '\n', '€'].map(separator => Array(2000).fill('é', 0, 1000).fill('bc', 1000).join(separator))]) log(fs.writeFileSync('long', long), fs.readFileSync('long', 'utf8') === long, long.length, long.slice(-4));
const fd = fs.openSync('data', 'w+'), buffer = Buffer.alloc(4);
log(fs.writeSync(fd, 'abcdef'), fs.writeSync(fd, Buffer.from('XYZ'), 1, 2, 0), fs.ftruncateSync(fd, 5), fs.readSync(fd, buffer, { position: 1 }), `${buffer}`, fs.closeSync(fd));
for (const work of [() => fs.readFileSync('no'), () => fs.mkdirSync('a'), () => fs.rmdirSync('a'), () => fs.renameSync('no', 'x'), () => fs.readdirSync('data'),
  () => fs.writeFileSync('data', '', { flag: 'wx' }), () => fs.closeSync(9999), () => fs.readFileSync({}), () => fs.writeFileSync('x', 1), () => fs.stat('a', undefined)]) try { work(); } catch (error) { show(error); }
fs.readFile('data', 'utf8', async (...results) => {
  log(results);
  await promises.access('no').catch(show);
  const handle = await promises.open('data', 'r+');
  log(await handle.write('12', 3), (await handle.read(buffer, 0, 4, 1)).bytesRead, await handle.readFile('latin1'), (await handle.stat()).size, await handle.close());
  await promises.writeFile('lines', ['first\r\nsecond', Buffer.from('\n\nlast')]);
  for await (const line of require('readline').createInterface({ input: fs.createReadStream('lines', { highWaterMark: 3 }) })) log([line]);
  await pipeline(fs.createReadStream('lines', { start: 2, end: 8 }), fs.createWriteStream('part'));
  log([await promises.readFile('part', { encoding: 'utf8' })]);
  await pipeline(fs.createReadStream('no'), fs.createWriteStream('part')).catch(show);
  for await (const entry of await promises.opendir('copy/b')) log(entry);
  await promises.rm(root, { recursive: true });
  log(fs.existsSync(root));
});
