// Web streams pipe, tee, fill a reader's buffer, propagate errors, and convert to and from Node's streams.
'use strict';
const { Readable } = require('stream');
const { text } = require('stream/consumers');

(async () => {
  const upperCase = new TransformStream({ transform: (chunk, output) => output.enqueue(chunk.toUpperCase()) });
  const [left, right] = ReadableStream.from(['a', 'é']).pipeThrough(upperCase).tee();
  console.log(await Array.fromAsync(left), await text(right.pipeThrough(new TextEncoderStream())));

  const reader = new Blob(['abcdef']).stream().getReader({ mode: 'byob' });
  console.log((await reader.read(new Uint8Array(4))).value);

  const source = new ReadableStream({
    pull: controller => controller.enqueue(1),
    cancel: reason => console.log('cancelled:', reason),
  });
  await source.pipeTo(new WritableStream({ write: () => Promise.reject('full') })).catch(console.log);

  console.log(await Readable.fromWeb(Readable.toWeb(Readable.from(['x', 'y'])), { objectMode: true }).toArray());
})();
