// Every kind of syntax that is erased, beside JavaScript that looks like it.
import type { Stats } from 'node:fs';
import { type Dirent, existsSync, type Dir as D } from 'node:fs';
import * as path from 'node:path';
export type { Stats };
export interface Shape<in out T = {}> extends Array<T>, Object { area(): number; readonly [key: `a${string}`]: unknown }
type Unwrap<T> = T extends Promise<infer U extends object> ? U : T extends (a: number, ...b: any[]) => infer R ? R : never
type Long = | { -readonly [K in keyof Stats]?: Stats[K] }
  | typeof import('node:fs').promises | (abstract new <T>(a: T) => void) | [a?: 1, ...rest: -1n[]];
declare const ambient: unique symbol;
declare global { interface Window { a: 1 } }
declare module 'x' { export enum E { A } export function f(): void; }
declare class Ambient { m(): void }
namespace Only.Types { export type A = 'é😀' }
const log = console.log as (...values: unknown[]) => void;
function over(a: string): string;
function over(this: void, a?: any, { b = 1 }: { b?: number } = {}, ...rest: Array<Array<number>>): any { return [a, b, rest]; }
export default function guard<const T,>(value: T): asserts value is T & {} {}
abstract class Base<T> extends Map<string, Array<T>> implements Iterable<[string, T[]]>, Object {
  private static readonly count?: number = 1;
  declare hidden: string;
  protected definite!: T;
  [key: string]: unknown;
  field = 1
  public ['computed']: number = 2
  abstract run<U>(a: U): void;
  readonly; declare = 3; static: string = 's';
  method?(): void;
  override get size(): number { return super.size; }
  async *stream<U>(a?: U): AsyncGenerator<U> { yield a!; }
  static { log(<T,>(a: T) => a, Base.count!); }
}
class Derived extends Base<number> { constructor(); constructor(a?: number) { super(); } run() {} }
let a = 1, b: number = 2, c!: Map<string, Set<number>>, type = 3, declare = 4, as = 5;
const id = <T,>(value: T): T => value, curried = (x: number): ((y: number) => number) => y => x + y;
const lines = async <
  T,
>(value: T): Promise<
  T
> => value;
log(a < b, a < b || b > a, a < (b + 1), b > (a), id<number>(1), id<Array<number>>([1]), (id<string>)('s'), 8 >> a >> a, a! / b! / 1, /<a>(b)/.source);
log(a ? (b) : (c: number) => c, a ? (x: number): number => x : 0, !a ? (b) : type => 1, new Set<number>([1]), id?.<number>(2), `${a as unknown as string}`);
log({ a, get b(): number { return 1; }, m<T>(x: T) {}, async *g(): any {}, as: as satisfies number } as const, curried(1)(2), await lines(7), over('x'));
const cast = a as number
(log)('separate', cast, type, declare, { ...new Derived() }, existsSync(path.sep));
for (const [key, value] of Object.entries({ k: 1 }) as [string, number][]) log(key, value);
for (let i: number = 0; i < 1; i++) if (i) type = 1; else switch (i as 0) { case (0): default: try { throw 1; } catch (error: unknown) { log(error); } }
(c as any) = (satisfies => { return satisfies; })((a!)++);
log(c, new Error().stack!.split('\n')[1].replace(/.*\//, ''));
