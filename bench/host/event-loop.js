// Ticks, immediates, timers and events.
const emitter = new (require('events'))();
let total = 0;
emitter.on('add', amount => (total += amount));
const repeat = (schedule, count) => new Promise(function step(resolve) {
  emitter.emit('add', 1);
  if (count-- > 0) schedule(step, resolve);
  else resolve();
});
(async () => {
  await repeat(process.nextTick, 2e6);
  await repeat(setImmediate, 2e5);
  await Promise.all(Array.from({ length: 2e5 }, (_, i) => repeat((step, resolve) => setTimeout(step, i % 5, resolve), 1)));
  console.log(total);
})();
