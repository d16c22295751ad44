// Updates, groups and compares persistent collections.
import { fromJS, List, Map, OrderedSet, Range } from "immutable";
import { absorb, report } from "./support/checksum.js";
import { below, orders, words } from "./support/data.js";

const original = fromJS(orders(2000));
for (let round = 0; round < 10; round++) {
  let book = original;
  let index = Map();
  for (let i = 0; i < 10000; i++) {
    book = book.updateIn([below(book.size), "lines", 0, "count"], (count) => count + 1);
    index = index.update(words(3), List(), (ids) => ids.push(i));
  }
  absorb(book.groupBy((order) => order.getIn(["customer", "city"])).map((group) => group.hashCode()));
  absorb(OrderedSet(index.keySeq().sort()).take(200));
  absorb([book.equals(original), Range(0, 20000).filter((n) => n % 3 === round % 3).toSet().size]);
}
report();
