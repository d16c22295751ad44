// A socket that is sent to a child stays connected, and a block list rejects a peer.
'use strict';
const net = require('net');

if (process.send) {
  process.once('message', (reply, socket) => socket.end(reply, () => process.disconnect()));
} else {
  const blockList = new net.BlockList();
  blockList.addSubnet('127.0.0.0', 8);
  console.log(blockList.check('127.1.2.3'), blockList.check('128.0.0.1'), blockList.check('::ffff:7f00:1', 'ipv6'));
  const server = net.createServer(socket => {
    require('child_process').fork(__filename).send('from the child', socket);
    server.close();
  });
  server.listen(0, '127.0.0.1', () => {
    const address = { host: '127.0.0.1', port: server.address().port };
    net.connect({ ...address, blockList }).on('error', error => {
      console.log(error.code);
      net.connect(address).setEncoding('utf8').on('data', console.log);
    });
  });
}
