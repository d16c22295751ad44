// A failed postMessage transfers nothing, transferred ports arrive in `ports`, and a broadcast skips its sender.
'use strict';
const { BroadcastChannel, markAsUncloneable, markAsUntransferable, Worker, SHARE_ENV } = require('worker_threads');
const { once } = require('events');

function get_error_name(operation) {
  try {
    operation();
  } catch (error) {
    return error.name;
  }
}

async function run_cases() {
  const { port1, port2 } = new MessageChannel();
  const inner = new MessageChannel();
  const buffer = new ArrayBuffer(4);
  const marked = new ArrayBuffer(4);
  const uncloneable = {};
  markAsUntransferable(marked);
  markAsUncloneable(uncloneable);
  for (const [value, list] of [[[inner.port1, () => {}], [inner.port1, buffer]], [0, [buffer, buffer]], [0, [marked]], [uncloneable, []], [0, [{}]]]) {
    console.log(get_error_name(() => port1.postMessage(value, list)), buffer.byteLength);
  }
  port1.postMessage(new File(['text'], 'name'), [inner.port1, buffer]);
  const { data, ports } = await new Promise(resolve => port2.addEventListener('message', resolve, { once: true }));
  console.log(buffer.byteLength, await data.text(), ports.length);
  ports[0].close();
  await once(inner.port2, 'close');

  const sender = new BroadcastChannel('news');
  sender.onmessage = () => console.log('the sender received its own message');
  const source = `
    const channel = new BroadcastChannel('news');
    channel.onmessage = ({ data }) => {
      process.env.REPLY = data + process.env.SUFFIX;
      delete process.env.SUFFIX;
      channel.close();
    };
    require('worker_threads').parentPort.postMessage('ready');`;
  const worker = new Worker(source, { eval: true, env: SHARE_ENV });
  await once(worker, 'message');
  process.env.SUFFIX = '!';
  sender.postMessage('hello');
  await once(worker, 'exit');
  console.log(process.env.REPLY, 'SUFFIX' in process.env);
  sender.close();
}

run_cases();
