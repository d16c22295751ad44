// Clones, merges, groups, sorts and formats records.
import _ from "lodash";
import { absorb, report } from "./support/checksum.js";
import { orders } from "./support/data.js";

const label = _.template("<%- customer.name %> owes <%= total %>");
for (let round = 0; round < 15; round++) {
  const book = orders(1500);
  const copy = _.cloneDeep(book).map((order) => _.merge(order, { customer: { round } }));
  const totals = _(copy)
    .map((order) => _.assign({ total: _.sumBy(order.lines, (line) => line.count * line.cents) }, order))
    .orderBy(["total", "customer.name"], ["desc", "asc"])
    .groupBy("customer.city")
    .mapValues((group) => _.take(group, 20).map(label))
    .value();
  absorb(totals);
  absorb(_.uniq(book.map((order) => _.camelCase(order.customer.name))));
  absorb([_.isEqual(book, _.cloneDeep(book)), _.countBy(_.flatMap(book, "lines"), "item")]);
}
report();
