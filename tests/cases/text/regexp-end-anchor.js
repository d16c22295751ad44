// A bounded pattern that ends in $ finds the same leftmost match when the search starts near the end.
const padding = 'x'.repeat(50);
const cases = [
  [/\.js$/, '.js.js'], [/a{1,3}$/, 'aaaa'], [/(?:ab$|b{4}$)/, 'bbbbb'], [/(?<=x{50})a$/, 'a'], [/.{2}$/u, '😀😀😀'], [/\udE00$/u, '😀'],
  [/a$|x/, 'a'], [/(a+)\1$/, 'aaaaaaaa'], [/a$/m, `a\n${padding}`], [/$/, ''], [/^x$/, ''], [/[\q{abcdefgh}]$/v, 'abcdefgh'], [/a$/y, 'a'],
];
for (const [pattern, suffix] of cases) console.log(pattern, pattern.exec(padding + suffix)?.index);
console.log('aaa'.replace(/a?$/g, '-'), 'a,b,'.split(/,$/));
