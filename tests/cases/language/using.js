// Resources are disposed of last first, however their block ends.
const resource = (name, fails) => ({
  [Symbol.dispose]() {
    console.log("dispose", name);
    if (fails) throw new Error(name);
  },
});

function early() {
  using _a = resource("a"), _none = null;
  for (using _each of [resource("b"), resource("c")]) {
    using _inner = resource("inner");
    break;
  }
  return "returned";
}
console.log(early());

try {
  using _first = resource("first", true), _second = resource("second", true);
  throw new Error("body");
} catch (error) {
  console.log(error.name, error.error.message, error.suppressed.error.message, error.suppressed.suppressed.message);
}

(async () => {
  for (let i = 0; i < 2; i++) {
    await using _sync = resource("sync " + i);
    await using _slow = { async [Symbol.asyncDispose]() { console.log("async", await i); } };
    console.log("round", i);
  }
})();
console.log("end");
