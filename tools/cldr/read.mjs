// Reads CLDR's npm packages.

import { existsSync, readFileSync } from "node:fs";

export const packagePath = (path) => new URL(`node_modules/${path}`, import.meta.url);

export const read = (path) => JSON.parse(readFileSync(packagePath(path), "utf8"));

export const supplemental = (name) => read(`cldr-core/supplemental/${name}.json`).supplemental;

/** A locale's part of a package, which is empty if it has no such file. */
export function main(area, locale, file) {
  const path = `cldr-${area}-full/main/${locale}/${file}.json`;
  return existsSync(packagePath(path)) ? read(path).main[locale] : {};
}

/** The entries whose keys match, each as its captures and then its value. */
export function* matching(object, pattern) {
  for (const [key, value] of Object.entries(object ?? {})) {
    const match = pattern.exec(key);
    if (match) yield [...match.slice(1), value];
  }
}

/** Turns a generator of entries into a function that returns a map of those that have a value. */
export const table =
  (entries) =>
  (...args) =>
    new Map([...entries(...args)].filter(([, value]) => value !== undefined));
