// ICU4X has a later CLDR than Node, so this leaves out what changed: Hindi lists, and "first" in Spanish.
const locales = ["en-US", "en-GB", "de-DE", "fr-FR", "es-MX", "pt-BR", "ru-RU", "ja-JP", "zh-CN", "ko-KR", "en-IN", "pl-PL", "ar-EG"];
const date = new Date(Date.UTC(2024, 2, 7, 14, 5, 9, 42));
const later = (hours) => new Date(date.getTime() + hours * 3600_000);
const words = ["zebra", "Äpfel", "apple", "Zoo", "éclair", "ñu", "nube", "item10", "item2", "Яблоко", "中", "啊", "あ", "한"];

const numberOptions = [
  {},
  { style: "percent", minimumFractionDigits: 1 },
  { style: "currency", currency: "USD" },
  { style: "currency", currency: "EUR", currencySign: "accounting" },
  { style: "currency", currency: "JPY", currencyDisplay: "name" },
  { style: "currency", currency: "CHF", currencyDisplay: "code", signDisplay: "always" },
  { style: "currency", currency: "GBP", notation: "compact" },
  { style: "unit", unit: "kilometer-per-hour" },
  { style: "unit", unit: "megabyte-per-second", unitDisplay: "long" },
  { notation: "compact" },
  { notation: "compact", compactDisplay: "long" },
  { notation: "scientific", maximumSignificantDigits: 3 },
];
const dateOptions = [
  {},
  { dateStyle: "full" },
  { dateStyle: "long", timeStyle: "short" },
  { dateStyle: "short", timeStyle: "medium", hour12: false },
  { year: "numeric", month: "long", day: "numeric", weekday: "long" },
  { year: "2-digit", month: "2-digit", day: "2-digit", hour: "2-digit", minute: "2-digit" },
  { month: "short", day: "numeric" },
  { year: "numeric", month: "long" },
  { weekday: "short", hour: "numeric", hour12: true },
  { minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3 },
  { hour: "numeric", minute: "numeric", timeZoneName: "long", timeZone: "America/New_York" },
];

for (const locale of locales) {
  const show = (...items) => console.log(`${locale}: ${items.join(" | ")}`);
  for (const options of numberOptions) {
    const format = new Intl.NumberFormat(locale, options);
    show(...[0, 1, -1234.5, 98765432.1].map(format.format), format.formatRange(3, 5000));
  }
  const inUtc = { timeZone: "UTC" };
  show(date.toLocaleString(locale, inUtc), date.toLocaleTimeString(locale, inUtc), (10n ** 25n).toLocaleString(locale));
  for (const options of dateOptions) show(new Intl.DateTimeFormat(locale, { ...inUtc, ...options }).format(date));
  for (const options of [{ dateStyle: "medium" }, { hour: "numeric", minute: "numeric" }]) {
    const format = new Intl.DateTimeFormat(locale, { ...inUtc, ...options });
    show(...[1, 48, 24 * 400].map((hours) => format.formatRange(date, later(hours))));
  }
  show(...["conjunction", "disjunction"].map((type) => new Intl.ListFormat(locale, { type }).format(["a", "b", "i"])));
  const relative = new Intl.RelativeTimeFormat(locale, { numeric: "auto" });
  show(relative.format(-1, "day"), relative.format(3, "weeks"), relative.format(-1500.5, "year"));
  show(new Intl.DurationFormat(locale, { style: "long" }).format({ days: 1, hours: 2, minutes: 21 }));
  show(...["cardinal", "ordinal"].flatMap((type) => [0, 2, 5, 22].map((n) => new Intl.PluralRules(locale, { type }).select(n))));
  const names = Object.entries({ language: "de-CH", region: "JP", currency: "EUR", script: "Cyrl" });
  show(...names.map(([type, code]) => new Intl.DisplayNames(locale, { type }).of(code)));
  show(words.toSorted((a, b) => a.localeCompare(b, locale)), words.toSorted(new Intl.Collator(locale, { numeric: true }).compare));
}

for (const granularity of ["grapheme", "word", "sentence"]) {
  const segments = new Intl.Segmenter("en", { granularity }).segment("It's 3.5 km. Wave 👋🏽 é! 今天天气很好。");
  console.log(Array.from(segments, ({ segment, isWordLike }) => (isWordLike ? `[${segment}]` : segment)).join("|"));
}
console.log("İI".toLocaleLowerCase("tr"), "iß".toLocaleUpperCase("tr"), "iß".toLocaleUpperCase("en"));
