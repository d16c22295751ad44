// The `stream/consumers` module.
'use strict';
const blob = async stream => new Blob(await Array.fromAsync(stream));
const arrayBuffer = async stream => (await blob(stream)).arrayBuffer();
const buffer = async stream => Buffer.from(await arrayBuffer(stream));
const bytes = async stream => new Uint8Array(await arrayBuffer(stream));

async function text(stream) {
  const decoder = new TextDecoder();
  let result = '';
  for await (const chunk of stream)
    result += typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  return result + decoder.decode();
}

module.exports = {
  buffer,
  bytes,
  text,
  arrayBuffer,
  blob,
  json: async stream => JSON.parse(await text(stream)),
};
