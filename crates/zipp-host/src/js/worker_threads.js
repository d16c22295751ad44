// The `worker_threads` module.
'use strict';
const EventEmitter = require('events');
const native = require('internal/native');
const { BroadcastChannel, MessagePort, MessageChannel, threadSetup } = require('internal/ports');
const { coded, invalidType, invalidValue } = require('internal/errors');
const { checkArray, checkNumber, checkObject, checkString, createUnsupported } = require('internal/validate');
const { openThreadPort, postMessageToThread, sendRequest, serveRequests } = require('internal/thread-messaging');

const SHARE_ENV = Symbol.for('nodejs.worker_threads.SHARE_ENV');

function receiveMessageOnPort(port) {
  if (!port?._port)
    throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'The "port" argument must be a MessagePort instance');
  const received = port._port.receive();
  return typeof received === 'object' ? { message: received.message } : undefined;
}

// Returns the code to run, or the path of the file.
function resolveSource(name, isCode) {
  if (isCode && typeof name !== 'string')
    throw invalidValue('options.eval', "must be false when 'filename' is not a string", isCode);
  if (isCode) return { source: name, isCode };
  if (name instanceof URL && name.protocol === 'data:')
    return { source: `import ${JSON.stringify(name.href)}`, isCode: true };
  if (name instanceof URL) return { source: require('url').fileURLToPath(name) };
  if (typeof name !== 'string') throw invalidType('filename', 'of type string or an instance of URL', name);
  if (/^\.{0,2}\//.test(name)) return { source: require('path').resolve(name) };
  const scheme = /^(file:\/\/|data:)/.exec(name)?.[0];
  const message =
    "The worker script or module filename must be an absolute path or a relative path starting with './' or '../'." +
    `${scheme ? ` Wrap ${scheme} URLs with \`new URL\`.` : ''} Received "${name}"`;
  throw coded(TypeError, 'ERR_WORKER_PATH', message);
}

// Opened with the first worker.
let mainThreadPort;

class Worker extends EventEmitter {
  stdin = null;
  #streams = {};
  #port;
  #handle;
  // The function that receives the messages of each port from the worker.
  #receiversByPort = new Map();

  constructor(name, options = {}) {
    super();
    const { source, isCode } = resolveSource(name, options.eval);
    const env = options.env ?? process.env;
    if (typeof env !== 'object' && env !== SHARE_ENV) {
      throw invalidType('options.env', 'of type object or one of undefined, null, or worker_threads.SHARE_ENV', env);
    }
    this.threadName = checkString(options.name || '', 'options.name').trim();
    this.resourceLimits = { ...options.resourceLimits };
    const { port1, port2 } = new MessageChannel();
    const stdioPorts = {};
    for (const streamName of ['stdin', 'stdout', 'stderr']) {
      if (options[streamName]) stdioPorts[streamName] = this.#createStream(streamName);
    }
    const threadId = native.allocateThreadId();
    const threadPort = openThreadPort(threadId);
    if (native.threadId() === 0 && !mainThreadPort) serveRequests((mainThreadPort = openThreadPort(0)));
    const setup = {
      threadId,
      threadPort,
      trackUnmanagedFds: options.trackUnmanagedFds ?? true,
      source,
      isCode,
      stdioPorts,
      hasOwnFlags: Boolean(options.execArgv),
      parentPort: port2,
      workerData: options.workerData,
      threadName: this.threadName,
      resourceLimits: this.resourceLimits,
      environmentData: threadSetup.environmentData,
      env: env === SHARE_ENV ? {} : Object.fromEntries(Object.entries(env).map(([key, value]) => [key, `${value}`])),
      nodeOptions: (env === SHARE_ENV ? process.env : env).NODE_OPTIONS ?? '',
      argv: [
        process.execPath,
        isCode ? '[worker eval]' : source,
        ...checkArray(options.argv || [], 'options.argv').map(String),
      ],
      execArgv: checkArray(options.execArgv || process.execArgv, 'options.execArgv').filter(flag => flag !== '--'),
    };
    const transferList = [port2, threadPort, ...Object.values(stdioPorts), ...(options.transferList ?? [])];
    const onEvent = event =>
      event.chunk ? this.#streams[event.streamName].write(event.chunk) : this.#handleExit(event);
    this.#handle = native.startThread(setup, transferList, onEvent, env === SHARE_ENV ? process.env : undefined);
    this.#handle.waiter.describe('Worker', this);
    this.threadId = threadId;

    require('diagnostics_channel').channel('worker_threads').publish({ worker: this });
    this.#forwardMessages(port1);
    process.nextTick(() => {
      process.emit('worker', this);
      this.emit('online');
    });
  }

  // Messages stay queued in `port` while this worker has no listener.
  #forwardMessages(port) {
    const receive = message => this.emit('message', message);
    const isFirstOrLast = type => type === 'message' && this.listenerCount(type) === 0;
    this.#port = port;
    this.#receiversByPort.set(port, receive);
    this.on('newListener', type => isFirstOrLast(type) && port.on(type, receive).unref());
    this.on('removeListener', type => isFirstOrLast(type) && port.off(type, receive));
  }

  get stdout() {
    return this.#getOutputStream('stdout');
  }

  get stderr() {
    return this.#getOutputStream('stderr');
  }

  // Unless the options redirect the output, the stream gets a copy of what the worker writes from now on.
  #getOutputStream(name) {
    if (this.#streams[name]) return this.#streams[name];
    const stream = (this.#streams[name] = new (require('stream').PassThrough)().resume());
    if (this.#handle) this.#handle.thread.observeOutput(name === 'stderr');
    else stream.end();
    return stream;
  }

  // Returns the worker's end of the stream's channel.
  #createStream(name) {
    const { port1, port2 } = new MessageChannel();
    const stream = (this.#streams[name] = new (require('stream').PassThrough)());
    if (name === 'stdin')
      (this.stdin = stream).on('data', chunk => port1.postMessage(chunk)).on('end', () => port1.close());
    else {
      const receive = chunk => stream.write(chunk);
      this.#receiversByPort.set(port1, receive);
      port1.on('message', receive).unref();
    }
    return port2;
  }

  #handleExit({ status, failure, isOutOfMemory }) {
    const { waiter } = this.#handle;
    this.#handle = undefined;
    process.nextTick(() => waiter.close());
    for (const [port, receive] of this.#receiversByPort) {
      for (let received; (received = receiveMessageOnPort(port));) receive(received.message);
      port.close();
    }
    for (const stream of [this.#streams.stdout, this.#streams.stderr]) stream?.end();
    Object.assign(this, { threadId: -1, threadName: null, resourceLimits: {} });
    const {
      symbolKey,
      error = symbolKey === undefined ? undefined : Symbol.for(symbolKey),
      properties,
    } = failure ?? {};
    for (const [key, value] of properties ?? []) error[key] = value;
    if (failure) this.emit('error', error);
    if (isOutOfMemory) {
      const message = 'Worker terminated due to reaching memory limit: JS heap out of memory';
      this.emit('error', coded(Error, 'ERR_WORKER_OUT_OF_MEMORY', message));
    }
    this.emit('exit', status);
  }

  postMessage(...args) {
    this.#port.postMessage(...args);
  }

  async #query(name) {
    const { result } = await sendRequest(this.threadId, name, []);
    if (!result) throw coded(Error, 'ERR_WORKER_NOT_RUNNING', 'Worker instance not running');
    return result;
  }

  cpuUsage(previous) {
    const getStart = name => (previous ? checkNumber(checkObject(previous, 'prev')[name], `prev.${name}`, 0) : 0);
    const [user, system] = [getStart('user'), getStart('system')];
    return this.#query('getCpuUsage').then(usage => ({ user: usage.user - user, system: usage.system - system }));
  }

  getHeapStatistics() {
    return this.#query('getHeapStatistics');
  }

  terminate() {
    if (!this.#handle) return Promise.resolve();
    this.ref();
    this.#handle.thread.stop();
    return new Promise(resolve => this.once('exit', resolve));
  }

  ref() {
    this.#handle?.waiter.keepAlive(true);
    this.#port.start();
    this.#port.ref();
  }

  unref() {
    this.#handle?.waiter.keepAlive(false);
    this.#port.unref();
  }

  [Symbol.asyncDispose]() {
    return this.terminate();
  }
}
for (const name of ['getHeapSnapshot', 'startCpuProfile', 'startHeapProfile']) {
  Worker.prototype[name] = createUnsupported(`worker.${name}`);
}

const { parentPort, workerData, threadName, resourceLimits, environmentData } = threadSetup;

module.exports = {
  Worker,
  BroadcastChannel,
  MessageChannel,
  MessagePort,
  SHARE_ENV,
  parentPort,
  workerData,
  threadName,
  resourceLimits,
  receiveMessageOnPort,
  isInternalThread: false,
  isMainThread: native.threadId() === 0,
  threadId: native.threadId(),
  markAsUncloneable: object => native.setCloneHook(object, null),
  markAsUntransferable: native.markAsUntransferable,
  isMarkedAsUntransferable: native.isMarkedAsUntransferable,
  moveMessagePortToContext: createUnsupported('worker_threads.moveMessagePortToContext'),
  postMessageToThread,
  getEnvironmentData: key => environmentData.get(key),
  setEnvironmentData: (key, value) =>
    void (value === undefined ? environmentData.delete(key) : environmentData.set(key, value)),
};
