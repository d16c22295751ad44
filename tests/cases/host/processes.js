// Child processes and worker threads.
const { spawn, spawnSync, execSync, exec, fork } = require('child_process'), { once } = require('events'), { log } = console;
const { Worker, isMainThread, parentPort, workerData } = require('worker_threads');
if (!isMainThread) {
  Atomics.add(workerData.shared, 0, 5);
  parentPort.once('message', ({ port, list }) => { port.postMessage(list.reverse()); throw Object.assign(new TypeError('in worker'), { code: 'W' }); });
} else if (process.send) {
  process.once('message', message => process.send([message, process.argv[2], process.env.GIVEN]));
} else (async () => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', 'cat; echo "$0 $V" >&2; exit 3', 'a b'], { input: 'in', encoding: 'utf8', env: { ...process.env, V: 1 } });
  log([status, stdout, stderr], execSync('pwd', { cwd: '/' }), spawnSync('no such program').error.code, spawnSync('sleep', ['9'], { timeout: 5 }).signal);
  try { execSync('exit 2'); } catch (error) { log(error.status, error.message); }
  log(await require('util').promisify(exec)('echo out; echo err >&2'));
  const cat = spawn('cat');
  cat.stdin.end(Buffer.alloc(1e6));
  log((await Promise.all([cat.stdout.reduce((sum, chunk) => sum + chunk.length, 0), once(cat, 'close')])).flat());
  const sleeper = spawn('sleep', ['9']);
  log(sleeper.kill(), await once(sleeper, 'exit'), (await once(spawn('no such program'), 'error'))[0].message);
  const child = fork(__filename, ['argument'], { env: { GIVEN: 'variable' }, execArgv: [] });
  child.send({ a: 1 });
  log((await Promise.all([once(child, 'message'), once(child, 'exit')])).map(results => results[0]));
  const shared = new Int32Array(new SharedArrayBuffer(4)), worker = new Worker(__filename, { workerData: { shared } }), { port1, port2 } = new MessageChannel();
  const ending = [once(worker, 'error'), new Promise(resolve => worker.on('exit', resolve))];
  worker.postMessage({ port: port2, list: [1, new Map()] }, [port2]);
  const [reply, [error], code] = await Promise.all([new Promise(resolve => port1.once('message', resolve)), ...ending]);
  log(reply, shared[0], error.name, error.message, error.code, code);
  const endless = new Worker('require("worker_threads").parentPort.postMessage(1); for (;;);', { eval: true });
  log(await once(endless, 'message'), await endless.terminate());
  const alive = setTimeout(() => {}, 1e6), caught = once(process, 'SIGUSR2');
  process.kill(process.pid, 'SIGUSR2');
  log((await caught)[0], clearTimeout(alive));
})();
