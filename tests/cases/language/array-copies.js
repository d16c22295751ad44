// The methods that copy packed elements in bulk agree with the generic ones.
const show = (list) => `${list.length}:${Object.entries(list).join(';')}`;
const lists = [[], [1, 2, 3], [1.5, 2], ['a', null, 3], [1, , 3], Object.freeze([4, 5]), { 0: 'x', 1: 'y', 2: 'z', length: 2 }];
const { toReversed, toSpliced, toSorted, flat, flatMap } = Array.prototype;
for (const list of lists) {
  const copies = [
    toReversed.call(list), toSorted.call(list), toSpliced.call(list, 1, 1), toSpliced.call(list, 1, 0, 0.5, 's'),
    toSpliced.call(list, 0), flat.call([list, [[list.length]]]), flatMap.call(list, (value) => [value, [1]]),
    list.length ? Array.prototype.with.call(list, -1, 'w') : [], Array.of(...Array.from(list)),
  ];
  for (const copy of copies) copy.push('end');
  console.log(copies.map(show).join(' '));
  console.log(Float32Array.from(list).join(), new Uint8Array(list).join());
}
const shrinking = [1, 2, 3];
console.log(show(shrinking.with({ valueOf: () => ((shrinking.length = 1), 1) }, 'w')));
const changing = [{ valueOf: () => ((changing[1] = 9), 1) }, 2];
console.log(Uint8Array.from(changing).join());
try { BigInt64Array.from([1]); } catch (error) { console.log(error.name); }
