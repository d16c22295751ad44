// Every form of string, and of other value, against literals of each length around one word.
function which(text) {
  switch (text) {
    case "a": return 1;
    case "ab": return 2;
    case "a\0": return 3;
    case "é\xff": return 4;
    case "seven77": return 7;
    case "eight888": return 8;
    case "nine99999": return 9;
    case "a literal that is long enough to be a rope or a slice": return 50;
    case "\u0161b": return 60;
    case "": return 0;
  }
  return "-";
}
const loosely = (text) => +(text == "ab") + 2 * ("nine99999" != text);
const texts = ["a", "b", "ab", "ac", "a\0", "é\xff", "é\xfe", "seven77", "seven78", "eight888", "eight889", "nine99999", "nine99998", "\u0161b", "",
  "a literal that is long enough to be a rope or a slice", "a literal that is long enough to be a rope or a slicE"];
const forms = [
  (text) => text,
  (text) => [...text].join(""),
  (text) => text.slice(0, 1) + text.slice(1),
  (text) => ("xx" + text + "yy").slice(2, -2),
  (text) => ("€" + text + " and enough more to make a wide slice of it all").slice(1, 1 + text.length),
  (text) => { const copy = [...text].join(""); ({})[copy]; return copy; },
];
for (const form of forms) {
  let line;
  for (let i = 0; i < 60; i++) line = texts.map((text) => `${which(form(text))}/${loosely(form(text))}`).join(" ");
  console.log(line);
}
console.log([2, 2.5, null, undefined, true, 2n, Symbol("ab"), ["a", "b"], new String("ab"), which].map(which).join());
