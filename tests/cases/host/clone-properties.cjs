// A clone keeps identity, key order and holes, past the sizes at which the writer starts to index objects and names.
'use strict';
const { MessageChannel, receiveMessageOnPort } = require('worker_threads');

function post(value) {
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(value);
  return receiveMessageOnPort(port2).message;
}

for (const clone of [structuredClone, post]) {
  const rows = Array.from({ length: 20 }, (_, index) => ({ [`key${index % 12}`]: index, é犬: 'x', 7: 1n << 70n }));
  const copy = clone({ rows, again: [...rows] });
  console.log(copy.rows.every((row, index) => row === copy.again[index] && row !== rows[index]), copy.rows.slice(18));
  const list = Object.assign([1, 2, 3], { name: 'list', [Symbol('omitted')]: 1 });
  delete list[1];
  console.log(clone(list), clone(JSON.parse('{"__proto__": 1}')));
  console.log(
    clone({
      get first() {
        delete this.second;
        this.added = 3;
        return 1;
      },
      second: 2,
    }),
  );
}
