const log = [];
const ticks = (count) => { if (count < 12) queueMicrotask(() => { log.push(count); ticks(count + 1); }); else console.log(log.join(" ")); };
ticks(0);

(async () => { await 1; log.push("await"); return Promise.resolve(); })().then(() => log.push("returned-promise"));
(async () => { await { then(resolve) { resolve(); } }; log.push("thenable"); })();
Promise.reject(1).finally(() => log.push("finally")).catch(() => log.push("caught"));
Promise.all([1, Promise.resolve(2)]).then((values) => log.push(`all:${values}`));
Promise.any([Promise.reject(1)]).catch((error) => log.push(`any:${error.errors}`));
Promise.allSettled([1, Promise.reject(2)]).then((results) => log.push(JSON.stringify(results)));
Promise.race([new Promise(() => {}), 3]).then((value) => log.push(`race:${value}`));
class Sub extends Promise {}
(async () => { await Sub.resolve(); log.push("subclass"); })();

async function* numbers() { try { yield 1; yield* [Promise.resolve(2)]; } finally { log.push("closed"); } }
const generator = numbers();
for (const method of ["next", "next", "return", "next"]) generator[method](7).then((r) => log.push(`${method}:${r.value}`));
(async () => { for await (const value of [1, 2]) log.push(`for:${value}`); })();
Array.fromAsync([1], (value) => value + 1).then((values) => log.push(`fromAsync:${values}`));

const stack = new AsyncDisposableStack();
stack.defer(() => { throw 1; });
stack.defer(async () => { throw 2; });
stack.disposeAsync().catch((error) => log.push(`suppressed:${error.error}${error.suppressed}`));
