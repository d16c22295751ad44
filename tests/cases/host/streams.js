// Emitters, and the order of a stream's events.
const { Readable, Writable, Transform, PassThrough, Duplex, pipeline, finished } = require('stream'), events = require('events'), { log } = console;
const trace = [], pause = () => new Promise(setImmediate);
function watch(name, stream) {
  for (const type of ['end', 'finish', 'close', 'drain', 'error', 'pipe', 'unpipe']) stream.on(type, value => trace.push(`${name} ${type} ${value?.code ?? ''}`.trim()));
  return stream;
}
async function settled(label) {
  for (let turn = 0; turn < 12; turn++) await pause();
  log(label, trace.splice(0).join(', '));
}
function Old() { Writable.call(this, { highWaterMark: 2 }); }
require('util').inherits(Old, Writable);
Old.prototype._write = (chunk, encoding, callback) => setImmediate(() => callback(void trace.push(`${chunk}`)));
(async () => {
  const emitter = new events();
  emitter.on('newListener', type => trace.push(type)).once('a', log).prependListener('a', () => log('first'));
  log(emitter.emit('a', 1), emitter.emit('b'), emitter.listenerCount('a'), emitter.eventNames(), trace.splice(0));
  try { emitter.emit('error', 'x'); } catch (error) { log(error.code, error.message); }
  setImmediate(() => emitter.emit('later', 1, 2));
  log(await events.once(emitter, 'later'));
  watch('in', Readable.from(['ab', 'cd', 'ef'])).pipe(watch('out', new Old()));
  await settled('pipe');
  const batched = watch('w', new Writable({ writev: (all, callback) => callback(void trace.push(all.length)), final: callback => callback(void trace.push('final')) }));
  batched.cork();
  batched.write('a', () => trace.push('written'));
  batched.end('b', () => trace.push('ended'));
  await settled('cork');
  watch('late', new PassThrough()).end().write('x');
  await settled('after end');
  const paused = watch('r', new Readable({ read() {} }));
  paused.on('readable', () => { for (let chunk; (chunk = paused.read(2)) !== null;) trace.push(`${chunk}`); });
  ['abc', 'de', null].forEach(chunk => paused.push(chunk));
  await settled('paused');
  const upper = new Transform({ transform: (chunk, encoding, callback) => callback(null, `${chunk}`.toUpperCase()), flush: callback => callback(null, '!') });
  pipeline(['a', 'b'], upper, async function* (source) { for await (const chunk of source) yield `<${chunk}>`; }, async source => (await Array.fromAsync(source)).join('').replaceAll('><', ''), log);
  await settled('pipeline');
  pipeline(watch('a', new Readable({ read() { this.push('x'); } })), new Writable({ write: (chunk, encoding, callback) => callback({ code: 'BAD' }) }), error => trace.push(error.code));
  await settled('failure');
  finished(watch('d', new Duplex()).destroy(), error => trace.push(error.code));
  await settled('destroyed');
  const objects = PassThrough({ objectMode: true });
  objects.write({ a: 1 });
  objects.end([2]);
  log(await objects.toArray(), await Readable.from([1, 2, 3, 4]).filter(n => n % 2).map(async n => n * 2).reduce((a, b) => a + b), objects instanceof Writable);
  const counting = Readable.from([1, 2, 3]);
  for await (const n of counting) if (n === 2) break;
  log(counting.destroyed, await require('stream/consumers').json(Readable.from(['[1', ']'])));
})();
