const attempt = (run) => { try { console.log(run()); } catch (error) { console.log(String(error)); } };

for (const text of ["", "{", "[1,]", "[1 2]", '{"a":1,}', '{"a" 1}', "01", "-", "1.", "1e", '"a', '"\\x"', '"\n"', "tru", "1 1", "undefined"]) {
  attempt(() => JSON.parse(text));
}
attempt(() => JSON.stringify(JSON.parse('[-0, 0.1, 1e400, 123456789012345678901, -2147483648, 4.35, "\\ud800\\u00e9\\/"]')));
attempt(() => JSON.stringify(JSON.parse('[{"a":1,"b":2},{"a":1,"bb":2},{"a":1,"\\u0062":2,"a":3,"1":0,"__proto__":4}]')));
attempt(() => JSON.stringify(JSON.parse('{"a":[1.0,"x"],"b":2.50}', (key, value, { source }) => source ?? value)));
attempt(() => JSON.stringify({ big: JSON.rawJSON("1e1000"), none: undefined, list: [() => {}, new Number(1)], empty: {} }, null, 1));
attempt(() => JSON.stringify({ a: 1, b: { a: 2, c: 3 }, 1: 4 }, ["b", "a", 1, "a"]));

// A getter changes what is still to be written.
attempt(() => JSON.stringify({ get a() { delete this.b; this.c = 9; return 1; }, b: 2, c: 3 }));
const late = [{}, { get x() { Object.prototype.toJSON = () => "late"; } }, {}];
attempt(() => JSON.stringify(late));
delete Object.prototype.toJSON;

const loop = { a: [{ b: { c: {} } }] };
loop.a[0].b.c.d = loop;
attempt(() => JSON.stringify(loop));
