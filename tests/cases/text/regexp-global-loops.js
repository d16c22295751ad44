// A hot global search finds many matches in one call, and gives the same results as a cold one.
const text = 'if (x) 😀😁 else into, ещё 👨‍👩‍👧🇫🇷🇩🇪 1️⃣ <B>a</b>\ud83d '.repeat(30);
const patterns = [
  /in|if|into|else|\w/g, /(\p{L})(\p{L})?/gu, /\s*,\s*|(?=e)/g, /[^ ]{2,3}?/gu, /\p{RGI_Emoji}/gv, /(?<=\p{RGI_Emoji}) /gv,
  /[\p{RGI_Emoji}--\p{RGI_Emoji_Flag_Sequence}]/gv, /[\p{Lu}\q{if|}]/giv, /<(\w)>.*?<\/\1>/gi, /\S+\s/guy, /(?:)/gu, /\ud83d/gu, /.$/gu,
];
const hash = (string) => [...string].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) | 0, 0);
for (const pattern of patterns) {
  const results = new Set();
  for (let round = 0; round < 3; round++) {
    results.add([
      text.match(pattern).length,
      RegExp.leftContext.length,
      hash(text.replace(pattern, '[$&$1]')),
      hash(text.replace(pattern, (match, second) => match.replace(pattern, '-') + second)),
      hash(text.split(pattern).join('|')),
      hash(text.split(pattern, 5).join('|')),
      pattern.lastIndex,
    ].join());
  }
  console.log(`${pattern}`, ...results);
}
