// Exchanges 200,000 small objects with a worker, with 100 in flight.
const { Worker, isMainThread, parentPort } = require('worker_threads');
const MESSAGE_COUNT = 200_000;
if (isMainThread) {
  const worker = new Worker(__filename);
  let sentCount = 0;
  let receivedCount = 0;
  let total = 0;
  const sendRequest = () => worker.postMessage({ id: sentCount++, name: 'request', values: [1, 2, 3] });
  worker.on('message', ({ sum }) => {
    total += sum;
    if (sentCount < MESSAGE_COUNT) sendRequest();
    if (++receivedCount === MESSAGE_COUNT) worker.terminate().then(() => console.log(total));
  });
  while (sentCount < 100) sendRequest();
} else {
  parentPort.on('message', ({ id, values }) => parentPort.postMessage({ id, sum: values.reduce((a, b) => a + b, id) }));
}
