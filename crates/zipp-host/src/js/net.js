// The `net` module: connecting sockets, and servers. `socket.js` has the stream.
'use strict';
const EventEmitter = require('events');
const { Socket, kState } = require('internal/socket');
const { inherit, nextTick } = require('internal/stream/base');
const native = require('internal/native');
const { coded, invalidType, invalidValue } = require('internal/errors');
const validate = require('internal/validate');
const { MAX_INT32, checkBoolean, checkFunction, checkInteger, checkString } = validate;
const { BlockList, SocketAddress } = require('internal/block-list');
const { channel } = require('diagnostics_channel');

const DEFAULT_BACKLOG = 511;
const ACCEPT_RETRY_DELAY = 100;
const MIN_ATTEMPT_TIMEOUT = 10;
const defaults = { autoSelectFamily: true, attemptTimeout: 500 };

const isIP = text => native.getIpVersion(`${text}`);
const isPipeName = value => typeof value === 'string' && !(Number(value) >= 0);

const publish = (name, message) => channel(name).publish(message);
const isBlocked = (blockList, address) => blockList?.check(address, `ipv${isIP(address)}`);

function checkBlockList(blockList) {
  if (blockList && !BlockList.isBlockList(blockList))
    throw invalidType('options.blockList', 'an instance of net.BlockList', blockList);
}

function checkPort(port, name) {
  const isNumeric = typeof port === 'number' || (typeof port === 'string' && port.trim() !== '');
  if (isNumeric && +port === +port >>> 0 && port <= 0xffff) return +port;
  const received = invalidType('', '', port).message.split('Received ')[1];
  throw coded(RangeError, 'ERR_SOCKET_BAD_PORT', `${name} should be >= 0 and < 65536. Received ${received}.`);
}

// Parses `(options | path | port[, host], ..., [callback])`.
function parseArguments(args) {
  const [first, second] = args;
  const callback = typeof args.at(-1) === 'function' ? args.at(-1) : undefined;
  if (typeof first === 'object' && first !== null) return [first, callback];
  if (isPipeName(first)) return [{ path: first }, callback];
  return [
    { port: first === callback ? undefined : first, host: typeof second === 'string' ? second : undefined },
    callback,
  ];
}

// Adds the endpoint to a system error.
function describeEndpoint(error, syscall, address, port, description = '') {
  if (!error.syscall) return error;
  error.message = `${syscall} ${error.code}${description} ${address}${port > 0 ? `:${port}` : ''}`;
  return Object.assign(error, { syscall, address }, port > 0 && { port });
}

// Has the signature of `dns.lookup` with `all: true`.
function lookupHost(hostname, { family }, callback) {
  native.lookupHost(hostname, found => {
    const entries = found.map(address => ({ address, family: isIP(address) }));
    const matches = entries.filter(entry => !family || `${family}`.endsWith(entry.family));
    if (matches.length > 0) return callback(null, matches);
    const details = { errno: -3008, code: 'ENOTFOUND', syscall: 'getaddrinfo', hostname };
    callback(Object.assign(new Error(`getaddrinfo ENOTFOUND ${hostname}`), details));
  });
}

// Tries each of `addresses` in order. `port` is undefined if the address is a path.
function attemptConnection(socket, addresses, port, options, errors = []) {
  if (!socket.connecting) return;
  const state = socket[kState];
  const [address, ...remaining] = addresses;
  let timer;
  const fail = error => {
    clearTimeout(timer);
    if (!socket.connecting) return;
    state.detach();
    errors.push(describeEndpoint(error, 'connect', address, port));
    if (port !== undefined) socket.emit('connectionAttemptFailed', address, port, isIP(address), error);
    if (remaining.length > 0) return attemptConnection(socket, remaining, port, options, errors);
    socket.destroy(errors.length > 1 ? Object.assign(new AggregateError(errors), { code: errors[0].code }) : error);
  };
  state.onConnectEvent = () => {
    try {
      if (!native.isConnected(state.fd)) return;
    } catch (error) {
      return fail(error);
    }
    clearTimeout(timer);
    state.onConnectEvent = null;
    socket.connecting = false;
    state.idleTimer?.refresh();
    state.watcher.schedule();
    socket.emit('connect');
    socket.emit('ready');
    if (!socket.isPaused()) socket.read(0);
  };
  if (port !== undefined) socket.emit('connectionAttempt', address, port, isIP(address));
  if (!socket.connecting) return;
  try {
    if (isBlocked(options.blockList, address))
      throw coded(Error, 'ERR_IP_BLOCKED', `IP(${address}) is blocked by net.BlockList`);
    state.attach(native.connectSocket(address, port, options.localAddress, options.localPort));
  } catch (error) {
    return void setImmediate(fail, error);
  }
  if (remaining.length === 0) return;
  timer = setTimeout(() => {
    socket.emit('connectionAttemptTimeout', address, port, isIP(address));
    fail(Object.assign(new Error(), { errno: -110, code: 'ETIMEDOUT', syscall: 'connect' }));
  }, options.autoSelectFamilyAttemptTimeout ?? defaults.attemptTimeout).unref();
}

function connectToHost(socket, options) {
  const host = checkString(options.host || 'localhost', 'options.host');
  const { localAddress, localPort, port: portOption = 0, autoSelectFamily = defaults.autoSelectFamily } = options;
  if (localAddress && !isIP(localAddress)) {
    throw coded(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${localAddress}`);
  }
  if (localPort) validate.checkNumber(localPort, 'options.localPort');
  if (typeof portOption !== 'number' && typeof portOption !== 'string') {
    throw invalidType('options.port', 'one of type number or string', portOption);
  }
  const port = checkPort(portOption, 'Port');
  const triesAll = checkBoolean(autoSelectFamily, 'options.autoSelectFamily') && !localAddress;
  if (isIP(host)) return nextTick(attemptConnection, socket, [host], port, options);
  const lookup = checkFunction(options.lookup ?? lookupHost, 'options.lookup');
  lookup(host, { family: options.family, hints: options.hints ?? 0, all: triesAll }, (error, found, family) => {
    const entries = Array.isArray(found) ? found : [{ address: found, family }];
    const usable = triesAll ? entries : entries.slice(0, 1);
    for (const entry of usable) socket.emit('lookup', error, entry.address, entry.family, host);
    const addresses = usable.map(entry => entry.address).filter(isIP);
    if (addresses.length === 0) {
      error ??= coded(TypeError, 'ERR_INVALID_IP_ADDRESS', `Invalid IP address: ${entries[0]?.address}`);
    }
    if (error) nextTick(() => socket.destroy(error));
    else attemptConnection(socket, addresses, port, options);
  });
}

function connectSocket(socket, args) {
  const [options, callback] = parseArguments(args);
  if (options.port === undefined && options.path == null) {
    throw coded(TypeError, 'ERR_MISSING_ARGS', 'The "options" or "port" or "path" argument must be specified');
  }
  checkBlockList(options.blockList);
  publish('net.client.socket', { socket });
  if (callback) socket.once('connect', callback);
  if (socket.destroyed) socket._undestroy();
  socket[kState].peerAddress = undefined;
  socket.connecting = true;
  if (options.path) attemptConnection(socket, [checkString(options.path, 'options.path')], undefined, {});
  else connectToHost(socket, options);
  return socket;
}

function connect(...args) {
  const [options, callback] = parseArguments(args);
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options, callback);
}

const kListener = Symbol('listener');
const kOptions = Symbol('options');
const kIsReferenced = Symbol('isReferenced');
const kListenId = Symbol('listenId');
const kRelease = Symbol('release');

function Server(options, connectionListener) {
  if (!(this instanceof Server)) return new Server(options, connectionListener);
  if (typeof options === 'function') [options, connectionListener] = [undefined, options];
  if (options != null && typeof options !== 'object') throw invalidType('options', 'of type object', options);
  checkBlockList(options?.blockList);
  EventEmitter.call(this);
  this[kOptions] = { ...options };
  this[kListener] = null;
  this[kIsReferenced] = true;
  this[kListenId] = 0;
  this._connections = 0;
  this.allowHalfOpen = Boolean(options?.allowHalfOpen);
  this.pauseOnConnect = Boolean(options?.pauseOnConnect);
  if (typeof connectionListener === 'function') this.on('connection', connectionListener);
}

function emitCloseIfDrained(server) {
  if (!server[kListener] && server._connections === 0) nextTick(() => server.emit('close'));
}

// Accepts one connection and schedules the next attempt, so that ticks and promise jobs run between them.
function acceptConnection(server) {
  const { fd: listenerFd, watcher } = server[kListener];
  let fd;
  try {
    fd = native.acceptConnection(listenerFd);
  } catch (error) {
    setTimeout(() => watcher.schedule(), ACCEPT_RETRY_DELAY).unref();
    return void server.emit('error', error);
  }
  if (fd === undefined) return;
  watcher.schedule();
  const { noDelay, keepAlive, keepAliveInitialDelay, highWaterMark } = server[kOptions];
  const { allowHalfOpen, pauseOnConnect: pauseOnCreate } = server;
  const options = { fd, allowHalfOpen, pauseOnCreate, noDelay, keepAlive, keepAliveInitialDelay, highWaterMark };
  const socket = new Socket(options);
  const { blockList } = server[kOptions];
  if (blockList && socket.remoteAddress && isBlocked(blockList, socket.remoteAddress)) return void socket.destroy();
  if (server._connections >= (server.maxConnections ?? Infinity)) {
    const { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily } = socket;
    socket.destroy();
    return void server.emit('drop', { localAddress, localPort, localFamily, remoteAddress, remotePort, remoteFamily });
  }
  server._connections++;
  socket.server = server;
  // A socket that has been sent to another process is released when that process closes it.
  socket[kRelease] = () => {
    server._connections--;
    emitCloseIfDrained(server);
  };
  socket.once('close', () => socket[kRelease]?.());
  server.emit('connection', socket);
  publish('net.server.socket', { socket });
}

function createListener(address, port, options) {
  const listenAt = host => native.createListener(host, port, options.backlog, options.ipv6Only, options.reusePort);
  if (options.fd >= 0) return native.listenOnDescriptor(options.fd, options.backlog);
  if (address) return listenAt(address);
  try {
    return listenAt('::');
  } catch (error) {
    if (error.code === 'EADDRINUSE') throw error;
    return listenAt('0.0.0.0');
  }
}

function startListening(server, address, port, options) {
  let fd;
  try {
    fd = createListener(address, port, options);
  } catch (error) {
    const description = error.errno ? `: ${require('util').getSystemErrorMessage(error.errno)}` : '';
    describeEndpoint(error, 'listen', address ?? '::', port, description);
    publish('tracing:net.server.listen:error', { server, error });
    return nextTick(() => server.emit('error', error));
  }
  const path = port === undefined ? address : undefined;
  const watcher = native.watchDescriptor(fd, () => acceptConnection(server));
  watcher.describe(path ? 'PipeWrap' : 'TCPServerWrap', server).keepAlive(server[kIsReferenced]);
  native.trackDescriptor(fd, true);
  // A name that starts with a null byte is in the abstract namespace, and has no file.
  const file = path && path[0] !== '\0' ? require('path').resolve(path) : undefined;
  server[kListener] = { fd, watcher, path, file };
  const addedMode = (options.readableAll ? 0o444 : 0) | (options.writableAll ? 0o222 : 0);
  if (file && addedMode) require('fs').chmodSync(file, require('fs').statSync(file).mode | addedMode);
  publish('tracing:net.server.listen:asyncEnd', { server });
  nextTick(() => server[kListener] && server.emit('listening'));
}

inherit(Server, EventEmitter, {
  listen(...args) {
    const [parsed, callback] = parseArguments(args);
    if (this[kListener]) {
      throw coded(Error, 'ERR_SERVER_ALREADY_LISTEN', 'Listen method has been called more than once without closing.');
    }
    const backlog = parsed.backlog || args.slice(1).find(value => typeof value === 'number') || DEFAULT_BACKLOG;
    const options = { ...parsed, backlog };
    const listenId = ++this[kListenId];
    publish('tracing:net.server.listen:asyncStart', { server: this, options: parsed });
    if (callback) this.once('listening', callback);
    if (validate.checkAbortSignal(options.signal, 'options.signal')) {
      this.once('close', EventEmitter.addAbortListener(options.signal, () => this.close())[Symbol.dispose]);
    }
    if (options.fd >= 0) {
      startListening(this, undefined, undefined, options);
    } else if ('port' in options && (options.port != null || !options.path)) {
      const port = checkPort(options.port ?? 0, 'options.port');
      if (!options.host) startListening(this, undefined, port, options);
      else {
        const onResolved = (error, entries) => {
          if (listenId !== this[kListenId]) return;
          if (error) this.emit('error', error);
          else startListening(this, entries[0].address, port, options);
        };
        if (isIP(options.host)) nextTick(onResolved, null, [{ address: options.host }]);
        else lookupHost(options.host, {}, onResolved);
      }
    } else if (isPipeName(options.path)) {
      startListening(this, options.path, undefined, options);
    } else {
      throw invalidValue(
        'options',
        'path' in options ? 'is invalid' : 'must have the property "port" or "path"',
        parsed,
      );
    }
    return this;
  },
  address() {
    const listener = this[kListener];
    return listener && (listener.path ?? native.getSocketAddress(listener.fd, false) ?? null);
  },
  getConnections(callback) {
    nextTick(callback, null, this._connections);
    return this;
  },
  close(callback) {
    const listener = this[kListener];
    this[kListenId]++;
    if (typeof callback === 'function') {
      const notRunning = () => callback(coded(Error, 'ERR_SERVER_NOT_RUNNING', 'Server is not running.'));
      this.once('close', listener ? callback : notRunning);
    }
    if (listener) {
      this[kListener] = null;
      listener.watcher.close();
      if (listener.file) require('fs').rmSync(listener.file, { force: true });
      require('fs').closeSync(listener.fd);
    }
    emitCloseIfDrained(this);
    return this;
  },
  ref() {
    this[kIsReferenced] = true;
    this[kListener]?.watcher.keepAlive(true);
    return this;
  },
  unref() {
    this[kIsReferenced] = false;
    this[kListener]?.watcher.keepAlive(false);
    return this;
  },
  // Programs read the descriptor from this field of Node's.
  get _handle() {
    return this[kListener] ? { fd: this[kListener].fd } : null;
  },

  get listening() {
    return Boolean(this[kListener]);
  },
  async [Symbol.asyncDispose]() {
    if (this.listening) await new Promise(resolve => this.close(resolve));
  },
});

const net = {
  BlockList,
  SocketAddress,
  Server,
  Socket,
  Stream: Socket,
  connect,
  createConnection: connect,
  createServer: (options, connectionListener) => new Server(options, connectionListener),
  isIP,
  isIPv4: text => isIP(text) === 4,
  isIPv6: text => isIP(text) === 6,
  getDefaultAutoSelectFamily: () => defaults.autoSelectFamily,
  setDefaultAutoSelectFamily(value) {
    defaults.autoSelectFamily = checkBoolean(value, 'value');
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => defaults.attemptTimeout,
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    defaults.attemptTimeout = Math.max(checkInteger(value, 'value', 1, MAX_INT32), MIN_ATTEMPT_TIMEOUT);
  },
};

module.exports = { net, checkPort, connectSocket, kRelease };
