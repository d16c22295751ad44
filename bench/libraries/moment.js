// Parses, shifts and formats dates.
import moment from "moment";
import { absorb, report } from "./support/checksum.js";
import { below } from "./support/data.js";

const epoch = moment.utc("2020-01-01");
for (let i = 0; i < 40000; i++) {
  const date = moment.utc(`${1 + below(28)}/${1 + below(12)}/${1990 + below(50)} ${below(24)}:${10 + below(50)}`, "D/M/YYYY H:mm");
  const later = date.clone().add(below(40), "months").endOf("week");
  absorb([later.format("dddd, MMMM Do YYYY"), later.diff(date, "days"), date.from(epoch), date.isoWeek()]);
}
report();
