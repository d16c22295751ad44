// Formats, parses and steps through dates.
import { addBusinessDays, addDays, differenceInCalendarDays, format, formatDistance, getISOWeek, parse } from "date-fns";
import { absorb, report } from "./support/checksum.js";

const start = new Date(2001, 0, 1, 12);
for (let i = 0; i < 12000; i++) {
  const day = addDays(start, i), text = format(day, "EEEE, MMMM do yyyy 'at' HH:mm");
  const again = parse(text, "EEEE, MMMM do yyyy 'at' HH:mm", start);
  absorb([text, getISOWeek(again), differenceInCalendarDays(addBusinessDays(day, i % 30), start), formatDistance(day, start)]);
}
report();
