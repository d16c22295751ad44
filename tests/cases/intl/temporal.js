const { Duration, Instant, PlainDate, ZonedDateTime } = Temporal;
const show = (...items) => console.log(items.join(" | "));

const beforeSpring = ZonedDateTime.from("2024-03-09T02:30[America/New_York]");
show(beforeSpring.add({ days: 1 }), beforeSpring.add({ hours: 24 }), beforeSpring.add({ days: 1 }).hoursInDay);
for (const disambiguation of ["earlier", "later"]) {
  show(ZonedDateTime.from("2024-10-27T02:30[Europe/Berlin]", { disambiguation }));
}
// Time zones resolve over the full range of years, far outside that of the zone database.
for (const year of ["-200000", "1883", "2024", "+200000"]) {
  const zones = ["America/New_York", "Asia/Tokyo", "UTC"].map((zone) => ZonedDateTime.from(`${year}-07-01[${zone}]`));
  show(...zones.map((at) => [at.offset, at.getTimeZoneTransition("previous"), at.getTimeZoneTransition("next")]));
}
for (const calendar of ["hebrew", "chinese", "japanese", "islamic-umalqura", "persian"]) {
  const date = PlainDate.from("2024-03-15").withCalendar(calendar);
  show(date.era, date.year, date.monthCode, date.day, date.add({ months: 13 }));
}
show(Duration.from({ hours: 1000 }).round({ largestUnit: "month", relativeTo: beforeSpring }));
show(new Date(1e12).toTemporalInstant().until(Instant.from("2024-01-01T00:00Z"), { largestUnit: "hour" }));
show(PlainDate.from("2024-03-15").toLocaleString("th-TH"), beforeSpring.toLocaleString("en-US"));
