// TCP and Unix sockets carry data in both directions, with backpressure, half-closing and connection errors.
'use strict';
const fs = require('fs');
const net = require('net');
const os = require('os');
const path = require('path');
const { once } = require('events');

const temp_directory = fs.mkdtempSync(path.join(os.tmpdir(), 'case-'));
process.on('exit', () => fs.rmSync(temp_directory, { recursive: true, force: true }));

async function start_server(options, address, on_connection) {
  const server = net.createServer(options, on_connection).listen(address);
  await once(server, 'listening');
  return server;
}

async function run_cases() {
  for (const address of [{ host: '127.0.0.1', port: 0 }, { path: path.join(temp_directory, 'socket') }]) {
    const server = await start_server({}, address, socket => socket.pipe(socket));
    const client = net.connect({ ...address, port: server.address().port });
    console.log(client.connecting, client.write(Buffer.alloc(4 << 20, 'x')));
    client.end('tail');
    const echo = Buffer.concat(await client.toArray());
    console.log(echo.length, `${echo.subarray(-5)}`, client.bytesRead);
    await once(server.close(), 'close');
    const [error] = await once(net.connect({ ...address, port: 1 }), 'error');
    console.log(error.code, error.syscall);
  }

  const server = await start_server({ allowHalfOpen: true }, { host: '127.0.0.1', port: 0 }, socket => {
    socket.resume().on('end', () => setImmediate(() => socket.end(`from ${socket.remoteAddress}`)));
  });
  const { port } = server.address();
  const client = net.connect(port, '127.0.0.1').setTimeout(5, () => client.end());
  console.log(`${await client.toArray()}`);
  const [error] = await once(net.createServer().listen(port, '127.0.0.1'), 'error');
  console.log(error.code, error.port === port);
  server.close();
  console.log(['1.2.3.4', '01.2.3.4', '::ffff:1.2.3.4', 'fe80::1%eth0', 'host'].map(net.isIP));
}

run_cases();
