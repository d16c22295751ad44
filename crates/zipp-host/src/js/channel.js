// The IPC channel between a process and one that it has forked, in Node's wire formats.
'use strict';
const { Socket, kState } = require('internal/socket');
const { coded, invalidType } = require('internal/errors');
const { checkObject, missingArguments } = require('internal/validate');

const LENGTH_PREFIX_SIZE = 4;

// Each format has `encode(message)`, and `createDecoder(onMessage)`, which returns a function that takes chunks.
const FORMATS = {
  // One line of JSON for each message.
  json: {
    encode: message => `${JSON.stringify(message)}\n`,
    createDecoder(onMessage) {
      const decoder = new (require('string_decoder').StringDecoder)();
      let partialLine = '';
      return chunk => {
        const lines = decoder.write(chunk).split('\n');
        lines[0] = partialLine + lines[0];
        partialLine = lines.pop();
        for (const line of lines) onMessage(JSON.parse(line));
      };
    },
  },
  // A big-endian length, and then the result of `v8.serialize`.
  advanced: {
    encode(message) {
      const frame = Buffer.concat([Buffer.alloc(LENGTH_PREFIX_SIZE), require('v8').serialize(message)]);
      frame.writeUInt32BE(frame.length - LENGTH_PREFIX_SIZE);
      return frame;
    },
    createDecoder(onMessage) {
      let chunks = [];
      let bufferedSize = 0;
      let requiredSize = LENGTH_PREFIX_SIZE;
      return chunk => {
        chunks.push(chunk);
        if ((bufferedSize += chunk.length) < requiredSize) return;
        let bytes = Buffer.concat(chunks);
        for (;;) {
          requiredSize = LENGTH_PREFIX_SIZE + (bytes.length < LENGTH_PREFIX_SIZE ? 0 : bytes.readUInt32BE());
          if (bytes.length < requiredSize) break;
          onMessage(require('v8').deserialize(bytes.subarray(LENGTH_PREFIX_SIZE, requiredSize)));
          bytes = bytes.subarray(requiredSize);
        }
        chunks = [bytes];
        bufferedSize = bytes.length;
      };
    },
  },
};

// Returns the fields of the message that carries `handle`.
function describeHandle(handle) {
  const { Server } = require('net');
  if (handle instanceof Socket) return { type: 'net.Socket' };
  if (handle instanceof Server) return { type: 'net.Server' };
  throw coded(TypeError, 'ERR_INVALID_HANDLE_TYPE', 'This handle type cannot be sent');
}

function createHandle(type, fd) {
  return type === 'net.Server' ? new (require('net').Server)().listen({ fd }) : new Socket({ fd });
}

// Adds the methods and events of a channel over `fd` to `owner`, and returns its socket.
//
// A message with a handle waits for the receiver's acknowledgement, and later ones wait behind it.
function connect(owner, fd, serialization = 'json') {
  const socket = new Socket({ fd, allowHalfOpen: true });
  const state = Object.assign(socket[kState], { receivedFds: [], fdsByChunk: new WeakMap() });
  // Joining chunks would separate them from their descriptors.
  socket._writev = null;
  const format = FORMATS[serialization];
  const undeliveredMessages = [];
  // The functions to call after the acknowledgement, or null if none is expected.
  let blockedActions = null;
  // For each socket that has been sent and still counts as a connection of its server, the function that releases it.
  const releasesById = new Map();
  let nextSocketId = 0;

  const write = (message, callback) => socket.write(format.encode(message), callback);
  const runWhenUnblocked = action => void (blockedActions ? blockedActions.push(action) : action());
  const unblock = () => {
    const actions = blockedActions ?? [];
    blockedActions = null;
    actions.forEach(runWhenUnblocked);
  };
  const releaseSocket = id => {
    releasesById.get(id)?.();
    releasesById.delete(id);
  };

  function writeWithHandle(message, handle, keepsOpen, callback) {
    const passedFd = handle._handle?.fd;
    if (passedFd === undefined) return void write(message, callback);
    const fields = describeHandle(handle);
    const isMoved = handle instanceof Socket && !keepsOpen;
    const { kRelease } = require('internal/net');
    if (isMoved && handle[kRelease]) {
      releasesById.set((fields.socketId = nextSocketId++), handle[kRelease]);
      handle[kRelease] = undefined;
    }
    const chunk = Buffer.from(format.encode({ cmd: 'NODE_HANDLE', ...fields, msg: message }));
    state.fdsByChunk.set(chunk, passedFd);
    blockedActions = isMoved ? [() => handle.destroy()] : [];
    socket.write(chunk, callback);
  }

  function deliverMessage(message, handle) {
    if (typeof message?.cmd === 'string' && message.cmd.startsWith('NODE_'))
      owner.emit('internalMessage', message, handle);
    else if (owner.listenerCount('message') > 0) owner.emit('message', message, handle);
    else undeliveredMessages.push([message, handle]);
  }

  function receiveMessage(message) {
    if (message?.cmd === 'NODE_HANDLE_ACK') return unblock();
    if (message?.cmd === 'NODE_SOCKET_CLOSED') return releaseSocket(message.socketId);
    if (message?.cmd !== 'NODE_HANDLE' || state.receivedFds.length === 0)
      return process.nextTick(deliverMessage, message);
    const { type, socketId, msg } = message;
    const handle = createHandle(type, state.receivedFds.shift());
    write({ cmd: 'NODE_HANDLE_ACK' });
    if (socketId !== undefined)
      handle.prependOnceListener('close', () => socket.writable && write({ cmd: 'NODE_SOCKET_CLOSED', socketId }));
    process.nextTick(deliverMessage, msg, handle);
  }

  const markDisconnected = () => {
    if (owner.connected) process.nextTick(() => owner.emit('disconnect'));
    owner.connected = false;
    owner.channel = null;
  };
  const closeChannel = () => {
    markDisconnected();
    socket.destroy();
    unblock();
    for (const id of releasesById.keys()) releaseSocket(id);
  };
  socket.on('data', format.createDecoder(receiveMessage));
  socket.on('end', closeChannel).on('error', closeChannel);
  owner.on('newListener', type => {
    if (type === 'message')
      process.nextTick(() => undeliveredMessages.splice(0).forEach(args => deliverMessage(...args)));
  });
  Object.assign(owner, {
    connected: true,
    channel: socket,
    send(message, ...rest) {
      const callback = rest.find(item => typeof item === 'function');
      const [handle, options] = rest.map(item => (item === callback ? undefined : item));
      if (options !== undefined) checkObject(options, 'options');
      if (message === undefined) throw missingArguments('message');
      if (!['string', 'object', 'number', 'boolean'].includes(typeof message)) {
        throw invalidType('message', 'one of type string, object, number, or boolean', message);
      }
      if (handle) describeHandle(handle);
      const reportResult = callback ?? (error => error && owner.emit('error', error));
      const onWritten = error => reportResult(error ?? null);
      if (owner.connected && !handle && !blockedActions) return write(message, onWritten);
      if (owner.connected) {
        // The data that arrives from now on belongs to the receiver.
        if (handle instanceof Socket && !options?.keepOpen) handle.pause()[kState].stopReading();
        const wasBlocked = blockedActions !== null;
        runWhenUnblocked(() =>
          handle ? writeWithHandle(message, handle, options?.keepOpen, onWritten) : write(message, onWritten),
        );
        return !wasBlocked || blockedActions.length === 1;
      }
      process.nextTick(reportResult, coded(Error, 'ERR_IPC_CHANNEL_CLOSED', 'Channel closed'));
      return false;
    },
    disconnect() {
      if (!owner.connected) {
        return void owner.emit('error', coded(Error, 'ERR_IPC_DISCONNECTED', 'IPC channel is already disconnected'));
      }
      runWhenUnblocked(() => socket.destroySoon());
      markDisconnected();
    },
  });
  return socket;
}

// The channel keeps a child alive only while it has a listener.
function connectToParent(process) {
  const { NODE_CHANNEL_FD: fd, NODE_CHANNEL_SERIALIZATION_MODE: serialization } = process.env;
  delete process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  const socket = connect(process, Number(fd), serialization).unref();
  const isChannelEvent = type => type === 'message' || type === 'disconnect';
  process.on('newListener', type => isChannelEvent(type) && socket.ref());
  process.on('removeListener', type => {
    if (isChannelEvent(type) && !process.eventNames().some(isChannelEvent)) socket.unref();
  });
}

module.exports = { connect, connectToParent };
