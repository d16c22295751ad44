// Sends 1 GB of new buffers through a transform to a slower consumer.
const { Readable, Transform, Writable, pipeline } = require('stream');
const CHUNK_SIZE = 16 << 10;
let remainingCount = 2 ** 30 / CHUNK_SIZE;
let byteCount = 0;
let checksum = 0;
pipeline(
  new Readable({
    read() {
      this.push(remainingCount-- > 0 ? Buffer.alloc(CHUNK_SIZE, remainingCount) : null);
    },
  }),
  new Transform({ transform: (chunk, encoding, callback) => callback(null, Buffer.from(chunk)) }),
  new Writable({
    write(chunk, encoding, callback) {
      byteCount += chunk.length;
      checksum = (checksum * 31 + chunk.at(-1)) | 0;
      setImmediate(callback);
    },
  }),
  error => console.log(error ?? 'done', byteCount, checksum),
);
