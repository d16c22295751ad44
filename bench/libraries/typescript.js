// Type-checks a library's source against the ES5 declarations, and compiles another to ES5.
import ts from "typescript";
import decimal from "decimal.js/decimal.mjs" with { type: "text" };
import marked from "marked" with { type: "text" };
import declarations from "typescript/lib/lib.es5.d.ts" with { type: "text" };
import { absorb, report } from "./support/checksum.js";

const files = new Map([
  ["/lib.d.ts", declarations],
  ["/decimal.ts", decimal],
]);
const host = {
  getSourceFile: (name, target) => (files.has(name) ? ts.createSourceFile(name, files.get(name), target) : undefined),
  getDefaultLibFileName: () => "/lib.d.ts",
  getCurrentDirectory: () => "/",
  getCanonicalFileName: (name) => name,
  getNewLine: () => "\n",
  useCaseSensitiveFileNames: () => true,
  fileExists: (name) => files.has(name),
  readFile: (name) => files.get(name),
  writeFile: (_name, text) => absorb(text),
};
const program = ts.createProgram(["/decimal.ts"], { strict: true, types: [] }, host);
for (const { start, messageText } of ts.getPreEmitDiagnostics(program)) {
  absorb([start, ts.flattenDiagnosticMessageText(messageText, "\n")]);
}
program.emit();
absorb(ts.transpileModule(marked, { compilerOptions: { target: "es5", downlevelIteration: true } }).outputText);
report();
