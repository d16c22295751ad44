// `worker.stdout` can be read without the `stdout` option, and microtasks run between queued messages.
'use strict';
const { Worker, MessageChannel } = require('worker_threads');

const { port1, port2 } = new MessageChannel();
for (const value of [1, 2]) port1.postMessage(value);
port2.on('message', value => {
  console.log('message', value);
  queueMicrotask(() => console.log('microtask', value));
  if (value === 2) port2.close(startWorker);
});

function startWorker() {
  const worker = new Worker('require("worker_threads").parentPort.once("message", console.log)', { eval: true });
  let output = '';
  worker.stdout.on('data', chunk => (output += chunk));
  worker.on('exit', () => setImmediate(() => console.log(JSON.stringify(output))));
  worker.postMessage('from the worker');
}
