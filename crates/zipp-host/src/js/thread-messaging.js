// Requests between any two threads. Each thread has a named port, and each request carries a port for its reply.
'use strict';
const native = require('internal/native');
const { coded } = require('internal/errors');
const { checkNumber } = require('internal/validate');

// The null byte keeps these names apart from those that programs give to a `BroadcastChannel`.
const getPortName = threadId => `\0thread ${threadId}`;
const openThreadPort = threadId => native.openBroadcastPort(getPortName(threadId));

const HANDLERS = {
  getCpuUsage: () => process.threadCpuUsage(),
  getHeapStatistics: () => require('v8').getHeapStatistics(),
  emitMessage: (value, source) => process.emit('workerMessage', value, source),
};

function serveRequests(port) {
  const respond = ({ name, args, replyPort }) => {
    try {
      replyPort.postMessage({ result: HANDLERS[name](...args) });
    } catch {
      replyPort.postMessage({ hasFailed: true });
    }
    replyPort.close();
  };
  port.on('message', respond).unref();
}

// Fulfills with `{ result }`, `{ hasFailed }`, `{ hasTimedOut }`, or an empty object if the thread is not running.
function sendRequest(threadId, name, args, transferList = [], timeout = 0) {
  const [port, replyPort] = native.portPair();
  const { promise, resolve } = Promise.withResolvers();
  if (!native.postToNamedPort(getPortName(threadId), { name, args, replyPort }, [replyPort, ...transferList]))
    resolve({});
  const timer = timeout > 0 ? setTimeout(resolve, timeout, { hasTimedOut: true }) : undefined;
  port.on('message', resolve).on('close', () => resolve({}));
  return promise.finally(() => {
    clearTimeout(timer);
    port.close();
  });
}

async function postMessageToThread(threadId, value, transferList, timeout) {
  if (typeof transferList === 'number') [transferList, timeout] = [undefined, transferList];
  if (timeout !== undefined) checkNumber(timeout, 'timeout', 0);
  if (threadId === native.threadId()) {
    throw coded(Error, 'ERR_WORKER_MESSAGING_SAME_THREAD', 'Cannot send a message to the same thread');
  }
  const reply = await sendRequest(threadId, 'emitMessage', [value, native.threadId()], transferList, timeout);
  if (reply.hasTimedOut)
    throw coded(Error, 'ERR_WORKER_MESSAGING_TIMEOUT', 'Sending a message to another thread timed out');
  if (reply.hasFailed) {
    throw coded(
      Error,
      'ERR_WORKER_MESSAGING_ERRORED',
      'The destination thread threw an error while processing the message',
    );
  }
  if (!reply.result) {
    throw coded(Error, 'ERR_WORKER_MESSAGING_FAILED', 'Cannot find the destination thread or listener');
  }
}

module.exports = { openThreadPort, postMessageToThread, sendRequest, serveRequests };
