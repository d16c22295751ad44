// Each kind of inline cache stub gives the generic result after the facts that it relies on have changed.
function check(label, access, warmOperands, ...changes) {
  for (let i = 0; i < 20000; i++) access(warmOperands[i % warmOperands.length], i & 3);
  const results = changes.map((change) => {
    try {
      return access(change(), 1);
    } catch (error) {
      return error.name;
    }
  });
  console.log(label, JSON.stringify(results));
}

const createAccessor = (x) => Object.defineProperty({}, 'p', { get: () => x, set: (y) => { x = y; }, configurable: true });
const accessor = createAccessor(1);
check('own getter', (o) => o.p, [accessor],
  () => createAccessor(2),
  () => Object.defineProperty(accessor, 'p', { get: undefined }),
  () => Object.defineProperty(accessor, 'p', { value: 3 }));
check('own setter', (o, k) => { 'use strict'; o.p = k; return o.p; }, [createAccessor(0), createAccessor(0)],
  () => createAccessor(5),
  () => Object.defineProperty(createAccessor(5), 'p', { set: undefined }));

class WriteOnly {
  set p(_) {}
}
check('no getter', (o) => o.p, [new WriteOnly()],
  () => new WriteOnly(),
  () => (Object.defineProperty(WriteOnly.prototype, 'p', { get: () => 'added' }), new WriteOnly()));

class Counter {
  #count = 0;
  get #value() { return this.#count; }
  set #value(count) { this.#count = count; }
  static add(counter, amount) { return (counter.#value += amount); }
}
check('private accessor', Counter.add, [new Counter()], () => new Counter(), () => ({}), () => Object.create(new Counter()));

check('delete', (create) => { const o = create(); return [delete o.b, o.c, Object.keys(o)]; }, [() => ({ a: 1, b: 2, c: 3 })],
  () => () => ({ a: 1, b: 2, c: 'wider' }),
  () => () => Object.seal({ a: 1, b: 2, c: 3 }),
  () => () => ({ a: 1, c: 4 }));

check('computed delete', (key) => { const o = { a: 1, b: 2, c: 3 }; return [delete o[key], o]; }, ['a', 'b'],
  () => 'a', () => 'c', () => 'absent', () => 0);

function createDictionary(...keys) {
  const dictionary = {};
  for (let i = 0; i < 300; i++) dictionary[`unused${i}`] = i;
  for (let i = 0; i < 300; i++) delete dictionary[`unused${i}`];
  for (const key of keys) dictionary[key] = key;
  return dictionary;
}
const dictionary = createDictionary('p', 'q');
check('dictionary', (o, k) => { const old = o.q; o.q = k; return [old, o.q, 'p' in o]; }, [dictionary],
  () => createDictionary('q', 'p'),
  () => Object.freeze(createDictionary('p', 'q')),
  () => (delete dictionary.q, delete dictionary.p, dictionary),
  () => Object.defineProperty(dictionary, 'q', { get: () => 'getter' }));

class Base {}
const subclasses = Array.from({ length: 12 }, (_, index) => class extends Base { [`field${index}`] = index; shared = index; });
const instance = new subclasses[2]();
check('instanceof', (constructor) => instance instanceof constructor, [Base, ...subclasses],
  () => subclasses[2],
  () => Object.defineProperty(subclasses[3], Symbol.hasInstance, { value: () => true }),
  () => Object.assign(function () {}, { prototype: 1 }),
  () => Base.bind());
check('many shapes', (o) => [o.shared, o.inherited], subclasses.map((Subclass) => new Subclass()),
  () => ((Base.prototype.inherited = 'added'), instance),
  () => ({ shared: 'new shape' }),
  () => 5);

const handler = { get: (target, key) => target[key] + 1, has: () => false };
const target = { p: 1 };
const { proxy, revoke } = Proxy.revocable(target, handler);
check('proxy', (o) => [o.p, 'p' in o], [proxy],
  () => (delete handler.get, proxy),
  () => (Object.freeze(target), proxy),
  () => (delete handler.has, (handler.get = () => 2), proxy),
  () => (revoke(), proxy));

const forwardingHandler = { set: (object, key, value, receiver) => Reflect.set(object, key, value, receiver) };
const forwarding = new Proxy({ p: 0 }, forwardingHandler);
check('proxy receiver', (o, k) => { o.p = k + 10; return o.p; }, [forwarding],
  () => new Proxy({}, forwardingHandler),
  () => new Proxy(Object.preventExtensions({}), forwardingHandler),
  () => ((forwardingHandler.defineProperty = (object, key) => ((object[key] = 'trapped'), true)), forwarding));
check('frozen elements', (array, k) => k in array, [[1, 2], Object.freeze([1, 2])],
  () => Object.freeze([1]),
  () => Object.freeze(Object.assign([], { 2: 'after a hole' })));

check('computed key', (key) => instance[key], ['shared', 'field2', undefined],
  () => ['sha', 'red'].join(''),
  () => ({ toString: () => 'field2' }),
  () => ((instance.undefined = 'named undefined'), undefined));
check('negative index', (array, k) => array[k - 2], [[1, 2]],
  () => Object.assign([1, 2], { '-1': 'own' }),
  () => ((Array.prototype[-1] = 'inherited'), [1, 2]));
delete Array.prototype[-1];
check('array length', (create, k) => { const array = create(); array.length = k; return array; }, [() => [1, 2, 3]],
  () => () => Object.freeze([1, 2]),
  () => () => Object.seal([1, 2]));
check('number receiver', (number) => number.suffix, [1, 1.5],
  () => ((Number.prototype.suffix = 'th'), 1),
  () => true);
