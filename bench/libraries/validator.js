// Checks and cleans the fields of forms.
import validator from "validator";
import { absorb, report } from "./support/checksum.js";
import { below, words } from "./support/data.js";

for (let i = 0; i < 60000; i++) {
  const email = `${words(1)}.${below(100)}${below(9) ? "@" : " "}${words(1)}.example.com`;
  const url = `https://${words(1)}.example.org:${below(70000)}/${words(1)}?page=${i}`;
  absorb([
    validator.isEmail(email) && validator.normalizeEmail(email),
    validator.isURL(url),
    validator.isIP(`${below(300)}.${below(256)}.0.${below(256)}`),
    validator.isISO8601(`20${10 + below(30)}-0${below(10)}-${10 + below(25)}`, { strict: true }),
    validator.isCreditCard(`4111 1111 ${1000 + below(9000)} ${1000 + below(9000)}`),
    validator.escape(validator.trim(`  <b>${words(3)}</b> `)),
  ]);
}
report();
