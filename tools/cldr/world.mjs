// The tables that belong to no locale.

import { UNITS } from "./locale.mjs";
import { matching, read, supplemental, table } from "./read.mjs";

/** Each available locale, and the one that it takes missing data from. */
export function parents(locales) {
  const likely = supplemental("likelySubtags").likelySubtags;
  const explicit = supplemental("parentLocales").parentLocales.parentLocale;
  const available = new Set(locales);
  const scriptOf = (tag) => likely[tag]?.split("-")[1];
  const parentOf = (locale) => {
    const [language, script, ...rest] = locale.split("-");
    const isUnlikely = script?.length === 4 && rest.length === 0 && script !== scriptOf(language);
    const parent = explicit[locale] ?? (script && !isUnlikely ? locale.slice(0, locale.lastIndexOf("-")) : "und");
    return available.has(parent) ? parent : parentOf(parent);
  };
  const all = [...locales, ...read("cldr-core/defaultContent.json").defaultContent].filter((tag) => tag !== "und");
  const result = new Map(all.map((locale) => [locale, parentOf(locale)]));
  // `zh-TW` stands for `zh-Hant-TW`.
  for (const locale of all) {
    const [, language, script, region] = /^(\w+)-([A-Z][a-z]{3})-([A-Z]{2})$/.exec(locale) ?? [];
    const short = `${language}-${region}`;
    if (script && !result.has(short) && script === (scriptOf(short) ?? scriptOf(language))) result.set(short, locale);
  }
  return result;
}

function* keywords() {
  for (const file of ["calendar", "collation", "measure", "timezone", "transform"]) {
    const { u, t } = read(`cldr-bcp47/bcp47/${file}.json`).keyword;
    for (const [key, values] of Object.entries(u ?? t)) {
      for (const [value, about] of matching(values, /^([^_].*)$/)) yield [key, value, about];
    }
  }
}

export const world = table(function* () {
  yield ["units", UNITS.join(" ")];
  const zones = new Map();
  const collations = [];
  for (const [key, value, about] of keywords()) {
    const aliases = about._alias?.split(" ") ?? [];
    yield [`alias.${key}.${value}`, about._preferred];
    for (const alias of aliases.filter((name) => !about._preferred && /^\w{3,8}(-\w{3,8})*$/.test(name))) {
      yield [`alias.${key}.${alias.toLowerCase()}`, value];
    }
    if (about._deprecated) continue;
    if (key === "co" && value !== "standard" && value !== "search") collations.push(value);
    const name = about._iana ?? aliases[0];
    if (key === "tz" && name.includes("/") && !name.startsWith("Etc/")) {
      const region = about._region ?? value.slice(0, 2).toUpperCase();
      zones.set(region, [...(zones.get(region) ?? []), name]);
    }
  }
  yield ["collations", collations.sort().join(" ")];
  for (const [region, names] of zones) yield [`zones.${region}`, names.sort().join(" ")];
  for (const [system, { _digits }] of Object.entries(supplemental("numberingSystems").numberingSystems)) {
    yield [`digits.${system}`, _digits];
  }
  for (const [code, { _digits }] of Object.entries(supplemental("currencyData").currencyData.fractions)) {
    if (_digits !== "2") yield [`places.${code}`, _digits];
  }
  for (const [region, calendars] of Object.entries(supplemental("calendarPreferenceData").calendarPreferenceData)) {
    yield [`calendars.${region}`, calendars.join(" ").replace("gregorian", "gregory")];
  }
  const CYCLES = { K: "h11", h: "h12", H: "h23", k: "h24" };
  for (const [region, { _preferred, _allowed }] of Object.entries(supplemental("timeData").timeData)) {
    const cycles = [_preferred, ..._allowed.split(" ")].map((letters) => CYCLES[letters[0]]);
    yield [`hours.${region}`, [...new Set(cycles)].join(" ")];
  }
  // The period of each hour of the day, and then `noon` if the language has it.
  for (const [locale, rules] of Object.entries(supplemental("dayPeriods").dayPeriodRuleSet)) {
    const periods = Array.from({ length: 24 }, (_, hour) =>
      Object.keys(rules).find((name) => {
        const [from, before] = [parseInt(rules[name]._from), parseInt(rules[name]._before)];
        return from < before ? from <= hour && hour < before : from <= hour || hour < before;
      }),
    );
    yield [`periods.${locale}`, [...periods, rules.noon ? "noon" : ""].join(" ")];
  }
});
