function whoCalled() {
  return whoCalled.caller;
}
function passed() {
  return Array.from(passed.arguments).join();
}
function callersArguments() {
  return callersArguments.caller.arguments.length;
}
function strict() {
  "use strict";
  return [whoCalled()][0];
}
const make = () =>
  function (a, b) {
    return [whoCalled(), passed(a, b, 3), callersArguments()];
  };
const [first, second] = [make(), make()];
const seen = new Set();
for (let i = 0; i < 3000; i++) {
  const callee = i % 3 ? first : second;
  const [caller, list, count] = callee(1, "b", 0, 0);
  seen.add([caller === callee, list, count, strict()].join(" "));
}
console.log(seen.size, ...seen, whoCalled.caller, passed.arguments);
try {
  console.log(strict.caller);
} catch (error) {
  console.log(error.name);
}

function Legacy(cause) {
  this.stack = cause.stack;
}
Legacy.prototype = Object.create(Error.prototype);
const error = new Error("m");
console.log(Object.getOwnPropertyNames(error), new Legacy({}).stack, new Legacy({ stack: "s" }).stack);
error.stack = 1;
console.log(error.stack, Object.keys(error), delete error.stack, error.stack);
