// Node has no decorators, so decorators.out follows the proposals' text.
const note = (key) => (_, context) => {
  context.metadata[key] = context.kind;
};
@note("a") export class A {
  @note("m") m() {}
}
@note("b") export default class extends A {
  @note("f") f;
}
class Plain {}
import * as self from "./decorators.mjs";
const metadata = self.default[Symbol.metadata];
console.log(JSON.stringify([A[Symbol.metadata], metadata]), Object.getPrototypeOf(metadata) === A[Symbol.metadata]);
console.log(Object.getPrototypeOf(A[Symbol.metadata]), Symbol.metadata in Plain, self.A === A, self.default.name);
