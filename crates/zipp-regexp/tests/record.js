// Prints what this engine does with chosen and seeded random patterns:
//   node record.js [RANDOM_CASES [SEED]] > recorded.tsv
// A line is: pattern, flags, subject, start, result. `%XXXX` is a code unit.
const r = String.raw;
const chosen = [
  [r`(?:(?<a>x)|(?<a>y))\k<a>`, "", "xy yy xx"],
  [r`(?:(?:(?<a>x)|(?<a>y))\k<a>){2}`, "", "xxyy"],
  [r`(?<a>x)(?<a>y)`, "", ""],
  [r`(?:(?<a>x)|y)(?:z|(?<a>y))`, "", ""],
  [r`\k<b>(?<\u{61}𝒜>x)(?<b>y)`, "", "xy"],
  ["^(?:(?:a|ab)?b?){2}$", "", "ababa"],
  ["^(?:(?:a|ab){1,2}b?){2}$", "", "ababababa"],
  [r`(?<=(\p{RGI_Emoji}))$`, "v", "a👍🏽"],
  [r`\k<a>[\k]`, "", "k<a>k"],
  [r`(?<a>.)[\k]`, "", "kk"],
  [r`\p{RGI_Emoji}`, "v", "a👨‍👩‍👧‍👦"],
  [r`\p{RGI_Emoji}`, "u", ""],
  [r`[\p{RGI_Emoji}--\q{👍🏽}]`, "v", "👍🏽"],
  [r`[^[\p{RGI_Emoji}&&[👍a]]]+`, "v", "👍ab"],
  [r`[^\p{RGI_Emoji}]`, "v", ""],
  [r`[\q{abc|ab|}a]`, "vi", "ABC"],
  [r`(?<=[\q{abc|bc}])d`, "v", "abcd"],
  [r`[a&b]+`, "v", "a&b"],
  [r`\P{Lu}+`, "iu", "Aa1"],
  [r`\P{Lu}+`, "iv", "Aa1"],
  [r`[\p{L}--k]+`, "iv", "kKKab"],
  [r`€*a\p{Zl}*`, "u", "a"],
  [r`(.)\1`, "i", "aéÉ"],
  [r`(.)\1`, "i", "sſ kK ßẞ µΜ"],
  [r`(.)\1`, "iu", "sſ"],
  [r`[a-z]+`, "i", "ſKsK"],
  [r`\W`, "iu", "ſK-"],
  [r`\bs`, "iu", "ſs"],
  ["[ıİΐﬅᾀ]+", "iu", "iIıΐﬆᾈ"],
  [r`(?i:a)b(?-i:c)(?s:.)(?m:$)`, "", "Abc\n\n"],
  [r`(?ii:a)`, "", ""],
  [r`(?-:a)`, "", ""],
  [r`\c[\c1\c]\8\18\400`, "", "\\c\x118\x018 0"],
  [r`\ud83d\udc4d+`, "", "👍\udc4d"],
  [r`\u{d83d}\u{dc4d}`, "u", "👍"],
  [r`(?=(a))*\1a{,2}`, "", "a{,2}"],
  [r`a{99999999999999999999}`, "", "a"],
  [r`(z)((a+)?(b+)?(c))*`, "", "zaacbbbcac"],
  [r`(?<=(\d+)(\d+))$`, "", "1053"],
  [r`(?:^|;)\s*id=([^;]*)`, "", "x=1; id=22; y"],
  [r`^\s+|\s+$`, "", "a b  "],
];

let state = Number(process.argv[3] ?? 1);
const below = (n) => ((state = (Math.imul(state, 1103515245) + 12345) >>> 0) >>> 8) % n;
const pick = (list) => list[below(list.length)];
const some = (most, make) => Array.from({ length: below(most + 1) }, make);

const atoms = r`a a a b b c A k s é É ſ € 👍 . \d \w \W \s \S \n [ab] [^a] [a-k] [^\W] [à-ÿ] [] [^] \1 \2 \k<n>`.split(" ");
const exotic = r`\p{Lu} \P{Ll} [^\p{L}b] [\w--a] [[a-c]&&\p{Ll}] [\q{ab|c}k] [^[^\p{Lu}]é] \udc4d \ud83d`.split(" ");
const noise = r`( ) [ ] { } - - ^ && \ \c \0 \u \x4 \k \q{ \p{ \- ? * | 1 , < > (? (?< [^ a d \d`.split(" ");
const openers = "( ( ( (?: (?: (?<n> (?= (?! (?<= (?<! (?i: (?-i:".split(" ");
const quantifiers = "* + ? *? +? ?? {2} {0,2} {1,} {0}".split(" ");
const letters = [..."aaaabbbcAkKs1 \néÉ"];
const wideLetters = [...letters, ..."ſK€👍👍", "\udc4d", "\ud83d"];

function term(depth) {
  if (below(9) === 0) return pick(["^", "$", r`\b`, r`\B`]);
  const atom = depth > 0 && below(3) === 0 ? `${pick(openers)}${disjunction(depth - 1)})` : pick(below(9) ? atoms : exotic);
  return below(3) ? atom : atom + pick(quantifiers);
}

function disjunction(depth) {
  const alternative = () => term(depth) + some(2, () => term(depth)).join("");
  return below(4) ? alternative() : `${alternative()}|${below(6) ? alternative() : ""}`;
}

function record(pattern, flags, subject, start) {
  let result;
  try {
    const regex = new RegExp(pattern, `dg${flags}`);
    regex.lastIndex = start;
    const match = regex.exec(subject);
    // V8 can find an empty match between the halves of a pair, where the specification never looks.
    if (match && /[uv]/.test(flags) && subject.codePointAt(match.index - 1) > 0xffff) return;
    result = match ? match.indices.map((range) => range?.join("-") ?? "_").join(" ") : "none";
  } catch {
    result = "error";
  }
  const encode = (text) => text.replace(/[^ -$&-~]/g, (c) => `%${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
  console.log([encode(pattern), flags, encode(subject), start, result].join("\t"));
}

for (const [pattern, flags, subject] of chosen) record(pattern, flags, subject, 0);
for (let i = Number(process.argv[2] ?? 1200); i > 0; i--) {
  const pattern = below(6) ? disjunction(2) : some(6, () => pick(noise)).join("");
  const flags = pick(["", "", "i"]) + pick(["", "", "", "m", "s"]) + pick(["", "", "u", "v"]) + pick(["", "", "", "y"]);
  const alphabet = below(2) ? letters : wideLetters;
  const subject = some(16, () => pick(alphabet)).join("");
  record(pattern, flags, subject, below(3) ? 0 : below(subject.length + 2));
}
