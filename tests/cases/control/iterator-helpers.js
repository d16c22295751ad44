const show = (...values) => console.log(JSON.stringify(values));
function* count(name) { try { for (let n = 0; ; n++) yield n; } finally { console.log("closed", name); } }

show(count("take").filter((n) => n % 2).map((n, index) => n * index).drop(1).take(3).toArray());
show(count("outer").flatMap((n) => count("inner").drop(n)).find((n) => n > 1));
show(count("some").some((n) => n > 2), count("reduce").take(4).reduce((sum, n) => sum + n));
show(Iterator.concat([1], [], count("concat")).take(3).toArray());
show(Iterator.from({ next: () => ({ value: 1 }) }).take(2).toArray());
try { count("thrown").forEach(() => { throw 1; }); } catch (thrown) { show(thrown); }

const stack = new DisposableStack();
stack.adopt("adopted", console.log);
stack.use(count("used")).next();
const moved = stack.move();
show(stack.disposed, moved.disposed);
moved.dispose();
