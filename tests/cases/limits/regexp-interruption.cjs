// A timeout or worker.terminate() interrupts exponential and polynomial backtracking, also in a hot pattern.
const vm = require('vm');
const { Worker } = require('worker_threads');

for (const [pattern, repeat_count] of [['(a+)+$', 60], ['(a|aa)+$', 90], ['a*a*a*a*a*a*$', 3000], ['a*?a*?a*?a*?a*?a*?$', 3000]]) {
  const source = `
    const pattern = /${pattern}/;
    for (let index = 0; index < 2000; index++) pattern.test('aa');
    pattern.test('a'.repeat(${repeat_count}) + '!');`;
  try {
    vm.runInNewContext(source, {}, { timeout: 100 });
  } catch (error) {
    console.log(pattern, error.code);
  }
}

const source = `require('worker_threads').parentPort.postMessage(0); /(a+)+$/.test('a'.repeat(60) + '!');`;
const worker = new Worker(source, { eval: true });
worker.on('message', () => setTimeout(() => worker.terminate().then(console.log), 20));
