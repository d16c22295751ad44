// The tables that each locale has.

import { main, matching, table } from "./read.mjs";

/** <https://tc39.es/ecma402/#table-sanctioned-single-unit-identifiers> */
export const UNITS = `acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram
  hectare hour inch kilobit kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian
  milliliter millimeter millisecond minute month nanosecond ounce percent petabyte pound second stone terabit terabyte
  week yard year`.split(/\s+/);

const SYMBOLS = `decimal group currencyDecimal currencyGroup percentSign plusSign minusSign approximatelySign exponential
  infinity nan`.split(/\s+/);

/** A plural form is left out if it is the same as `other`. */
function* plurals(key, object, prefix) {
  const other = object?.[`${prefix}-count-other`];
  for (const [count, text] of matching(object, new RegExp(`^${prefix}-count-(\\w+)$`))) {
    if (count === "other" || text !== other) yield [`${key}.${count}`, text];
  }
}

const numberingSystem = table(function* (numbers, system) {
  const part = (name) => numbers[`${name}-numberSystem-${system}`] ?? {};
  const [decimal, currency] = [part("decimalFormats"), part("currencyFormats")];
  yield* SYMBOLS.map((symbol) => [symbol, part("symbols")[symbol]]);
  yield* Object.entries({
    decimalPattern: decimal.standard,
    percentPattern: part("percentFormats").standard,
    currencyPattern: currency.standard,
    accountingPattern: currency.accounting,
    range: part("miscPatterns").range,
  });
  yield* plurals("currencyName", currency, "unitPattern");
  const compact = { short: decimal.short?.decimalFormat, long: decimal.long?.decimalFormat, money: currency.short?.standard };
  for (const [style, patterns] of Object.entries(compact)) {
    for (const [zeros] of matching(patterns, /^1(0+)-count-other$/)) {
      yield* plurals(`${style}.${zeros.length}`, patterns, `1${zeros}`);
    }
  }
});

function* numbers(locale) {
  const all = main("numbers", locale, "numbers").numbers;
  yield ["system", all.defaultNumberingSystem];
  yield ["minimumGrouping", all.minimumGroupingDigits];
  const latin = numberingSystem(all, "latn");
  yield* latin;
  for (const [system] of matching(all, /^symbols-numberSystem-(?!latn)(\w+)$/)) {
    for (const [key, value] of numberingSystem(all, system)) {
      if (value !== latin.get(key) || key === "decimal") yield [`${system}.${key}`, value];
    }
  }
}

const currenciesOf = (locale) => Object.entries(main("numbers", locale, "currencies").numbers.currencies);

function* currencies(locale) {
  for (const [code, currency] of currenciesOf(locale)) {
    if (currency.symbol !== code) yield [code, currency.symbol];
    yield [`${code}.narrow`, currency["symbol-alt-narrow"]];
    yield* ["pattern", "decimal", "group"].map((key) => [`${code}.${key}`, currency[key]]);
  }
}

function* money(locale) {
  for (const [code, currency] of currenciesOf(locale)) {
    yield [code, currency.displayName];
    for (const [key, name] of plurals(code, currency, "displayName")) {
      if (key !== `${code}.other` || name !== currency.displayName) yield [key, name];
    }
  }
}

function* units(locale) {
  const all = main("units", locale, "units").units;
  yield ["clock", all["durationUnit-type-hms"].durationUnitPattern];
  for (const style of ["long", "short", "narrow"]) {
    yield [`${style}.per`, all[style].per.compoundUnitPattern];
    for (const [unit, patterns] of matching(all[style], /^[a-z]+-(.+)$/)) {
      if (!unit.split("-per-").every((simple) => UNITS.includes(simple))) continue;
      yield* plurals(`${style}.${unit}`, patterns, "unitPattern");
      yield [`${style}.${unit}.per`, patterns.perUnitPattern];
    }
  }
}

/** A width is encoded as the number of pattern letters that select it. */
const WIDTHS = { abbreviated: 3, wide: 4, narrow: 5, short: 6 };

function* gregorian(calendar) {
  const list = (names) => Object.values(names).join("|");
  for (const [width, count] of Object.entries(WIDTHS)) {
    yield [`E${count}`, list(calendar.days.format[width])];
    yield [`c${count}`, list(calendar.days["stand-alone"][width])];
    if (width === "short") continue;
    yield [`M${count}`, list(calendar.months.format[width])];
    yield [`L${count}`, list(calendar.months["stand-alone"][width])];
    const eras = calendar.eras[{ abbreviated: "eraAbbr", wide: "eraNames", narrow: "eraNarrow" }[width]];
    yield [`G${count}`, list([eras[0], eras[1]])];
    for (const [period, name] of matching(calendar.dayPeriods.format[width], /^(\w+)$/)) yield [`B${count}.${period}`, name];
  }
  const glue = calendar.dateTimeFormats;
  for (const style of ["full", "long", "medium", "short"]) {
    yield [`date.${style}`, calendar.dateFormats[style]];
    yield [`time.${style}`, calendar.timeFormats[style]];
    yield [`glue.${style}`, calendar["dateTimeFormats-atTime"].standard[style]];
  }
  yield ["glue.range", glue.medium];
  const SKELETON = /^([GyMLdEcaBhHKkmsvz]+)$/;
  for (const [skeleton, pattern] of matching(glue.availableFormats, SKELETON)) yield [`format.${skeleton}`, pattern];
  for (const [field, pattern] of Object.entries(glue.appendItems)) yield [`append.${field}`, pattern];
  yield ["range", glue.intervalFormats.intervalFormatFallback];
  for (const [skeleton, patterns] of matching(glue.intervalFormats, SKELETON)) {
    for (const [field, pattern] of matching(patterns, /^(\w)$/)) yield [`range.${skeleton}.${field}`, pattern];
  }
}

function* dates(locale) {
  for (const [key, value] of gregorian(main("dates", locale, "ca-gregorian").dates.calendars.gregorian)) {
    // Node writes a plain space for the narrow one, since programs parse dates that they have formatted.
    yield [key, (value._value ?? value).replaceAll("\u202f", " ")];
  }
}

function* fields(locale) {
  const NAMED = /^(era|year|quarter|month|week|weekday|day|dayperiod|hour|minute|second|zone)(-\w+|)$/;
  for (const [name, style, field] of matching(main("dates", locale, "dateFields").dates.fields, NAMED)) {
    const key = `${style.slice(1) || "long"}.${name}`;
    yield [key, field.displayName];
    for (const [offset, text] of matching(field, /^relative-type-(-?\d)$/)) yield [`${key}.${offset}`, text];
    for (const [tense, patterns] of matching(field, /^relativeTime-type-(\w+)$/)) {
      yield* plurals(`${key}.${tense}`, patterns, "relativeTimePattern");
    }
  }
  const calendars = main("localenames", locale, "localeDisplayNames").localeDisplayNames?.types?.calendar;
  const IDENTIFIERS = { gregorian: "gregory", "ethiopic-amete-alem": "ethioaa" };
  for (const [calendar, name] of matching(calendars, /^(?!core|.*-alt-)(.*)$/)) {
    yield [`calendar.${IDENTIFIERS[calendar] ?? calendar}`, name];
  }
}

export const sections = Object.fromEntries(
  [numbers, currencies, money, units, dates, fields].map((section) => [section.name, table(section)]),
);
