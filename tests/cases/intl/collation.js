// Latin-1 text has a fast path. The same text in UTF-16, with a character that collation ignores, does not.
let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const common = "aAcChHlLoOsSyYzZ019 -_.·áÅäæßøñ½\u0001\u00ad";
const letter = () => (random(8) ? common[random(common.length)] : String.fromCharCode(random(256)));
const word = () => Array.from({ length: random(4) }, letter).join("");
const settings = [{}, { sensitivity: "base" }, { numeric: true }, { ignorePunctuation: true }, { caseFirst: "upper" }];
for (const locale of ["en", "de", "de-u-co-phonebk", "fr-CA", "cs", "da", "es", "lt", "ru", "sv", "th", "zh"]) {
  const differences = settings.map((options) => {
    const { compare } = new Intl.Collator(locale, options);
    let count = 0;
    for (let i = 0; i < 150; i++) {
      const start = word();
      const [left, right] = [start + word(), start + word()];
      count += compare(left, right) !== compare(`\u200b${left}`, `\u200b${right}`);
    }
    return count;
  });
  console.log(locale, differences.join(), ["ch", "d", "aa", "z", "ä", "af", "y", "j"].sort((a, b) => a.localeCompare(b, locale)).join());
}
