// Buffers, encodings and hashes.
const { StringDecoder } = require('string_decoder'), crypto = require('crypto'), { log } = console;
const attempt = work => { try { log(work()); } catch (error) { log(error.name, error.code, error.message); } };
for (const encoding of ['utf8', 'UTF-16LE', 'latin1', 'ascii', 'base64', 'base64url', 'hex']) {
  const bytes = Buffer.from('a€😀é\ud800?>'), decoder = new StringDecoder(encoding);
  log(encoding, Buffer.from('6z-_é =', encoding), [bytes.toString(encoding), [...bytes].map(byte => decoder.write(Buffer.of(byte))).join('') + decoder.end()]);
}
const text = Buffer.from('hello world'), numbers = Buffer.alloc(8);
log(text.slice(-5, -1), text.indexOf('o', 5), text.lastIndexOf(108), text.includes(Buffer.from('wor')), text.indexOf(''), text.toString('utf8', 2, 99));
log(Buffer.concat([text, Uint8Array.of(1)], 13), Buffer.alloc(5, 'ab'), Buffer.from([257, '2']), Buffer.from(new Uint16Array([258])), Buffer.from(text.toJSON()).equals(text));
log(text.copy(text, 2, 0, 5), `${text}`, numbers.write('€€€', 1), numbers, numbers.fill(1, 6).swap16(), Buffer.compare(text, numbers), Buffer.byteLength('€'));
log(text.map(byte => byte + 1) instanceof Buffer, Buffer.from(numbers.buffer, numbers.byteOffset + 1, 2), Buffer.isBuffer(new Uint8Array()), JSON.stringify(Buffer.of(1)));
for (const [name, value] of Object.entries({ UInt8: 200, Int8: -3, Int16BE: -300, UInt16LE: 65535, Int32LE: -5, Uint32BE: 4e9, FloatBE: 1.5, DoubleLE: -0.1, BigInt64BE: -2n })) {
  log(name, numbers.fill(0)[`write${name}`](value), numbers, numbers[`read${name}`](0));
}
log(numbers.writeIntBE(-70000, 1, 5), numbers.readIntBE(1, 5), numbers.readUIntLE(0, 6));
[() => numbers.readInt32LE(5), () => numbers.readUInt8(0.5), () => numbers.writeUInt8(256), () => Buffer.from(1), () => Buffer.alloc(-1), () => text.toString('x'),
  () => atob('*'), () => new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.of(255)), () => crypto.createHash('md5').update(1)].forEach(attempt);
const decoder = new TextDecoder();
log([decoder.decode(Uint8Array.of(239, 187, 191, 226, 130), { stream: true }), decoder.decode(Uint8Array.of(172, 255))], decoder);
log(new TextEncoder().encode('é'), new TextEncoder().encodeInto('a€', new Uint8Array(3)), new TextDecoder('utf-16le').decode(Uint16Array.of(97)), btoa('é'), atob('YQ'));
for (const name of ['md5', 'sha1', 'SHA256', 'sha512']) log(crypto.createHash(name).update('a').copy().update(text).digest('base64'), crypto.createHmac(name, 'key').update('6869', 'hex').digest('hex'));
log(crypto.hash('sha1', 'a'), crypto.randomBytes(3).length, /^[\da-f-]{14}4.{21}$/.test(crypto.randomUUID()), crypto.randomInt(4, 5), crypto.timingSafeEqual(text, text));
crypto.createHash('md5').setEncoding('hex').on('data', log).end('streamed');
