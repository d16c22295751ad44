// Local fields follow each transition and each change of the zone, though offsets and fields are cached.
const hash = (sum, number) => (sum * 31 + (number % 1e9)) | 0;
const fixed = new Date(Date.UTC(2024, 6, 1, 3));
for (const zone of ['America/New_York', 'Australia/Lord_Howe', 'Pacific/Apia', 'UTC']) {
  process.env.TZ = zone;
  let sum = 0;
  for (const year of [1974, 2011, 2032]) {
    for (let hour = 0; hour < 366 * 24; hour += 11) {
      const date = new Date(year, 0, 1, hour, 15);
      sum = hash(hash(hash(sum, date.getTime() / 1000), date.getHours()), date.getDate());
    }
  }
  console.log(zone, sum, fixed.getHours(), fixed.getUTCHours(), fixed.getDate());
}

let sum = 0;
for (let day = -99999999; day < 1e8; day += 199999) {
  const date = new Date(day * 864e5 + 3723004);
  const time = Date.UTC(date.getUTCFullYear() + 1, date.getUTCMonth() - 12, date.getUTCDate(), 1, 2, 3, 4);
  if (time !== +date || Date.parse(date.toISOString()) !== time) console.log('mismatch', date);
  sum = hash(hash(sum, date.getUTCFullYear() + date.getUTCMonth()), date.getUTCDate() + date.getUTCDay());
}
console.log(sum);
for (const year of [-400, -1, 1900, 2000, 2023, 2024, 2100, 9999, 10000]) {
  console.log([0, 1].map((day) => new Date(Date.UTC(year, 2, day, 23, 59, 59, 7)).toISOString()).join());
}
console.log(['.5', '.05', '.123456', ''].map((fraction) => Date.parse(`1970-01-01T00:00:01${fraction}Z`)).join());
