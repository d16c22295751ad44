// Answers the fuzzer's requests from Node, printing values as tools/fuzz-engine does but without errors' messages.
const { isNativeError, isProxy } = require("node:util").types;
const vm = require("node:vm");

function show(value, depth) {
  if (typeof value === "string") return `'${value}'`;
  if (typeof value === "function") return "function";
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (isProxy(value) || depth === 0) return "object";
  if (isNativeError(value)) return `⟦${value.name}⟧`;
  const fields = Object.keys(value).map((key) => {
    const property = Object.getOwnPropertyDescriptor(value, key);
    return `${key}: ${"value" in property ? show(property.value, depth - 1) : "accessor"}`;
  });
  return `{${fields.join(", ")}}`;
}

process.on("unhandledRejection", () => {});
const { DONT_CONTEXTIFY } = vm.constants;
if (parseInt(process.versions.node) < 26) throw new Error("Node 26 or later is needed");

let pending = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const requests = (pending + chunk).split("\n");
  pending = requests.pop();
  for (const request of requests) {
    let output = "";
    const log = (...values) => void (output += values.map((value) => show(value, 3)).join(" ") + "\r");
    const context = vm.createContext(DONT_CONTEXTIFY, { microtaskMode: "afterEvaluate" });
    context.console = { log };
    context.createRealm = () => vm.createContext(DONT_CONTEXTIFY);
    try {
      vm.runInContext(request, context);
    } catch (thrown) {
      log("uncaught", thrown);
    }
    process.stdout.write(`0\t0\t${output.replaceAll("\n", "\r")}\n`);
  }
});
