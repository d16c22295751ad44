const show = (...values) => console.log(JSON.stringify(values));

// Each runs on an unmodified RegExp and on a subclass instance, which takes the slow path.
class General extends RegExp {}
for (const make of [(r) => new RegExp(r), (r) => new General(r)]) {
  show("a1b22c".split(make(/(\d)(x)?/)), "abc".split(make(/(?:)/)), "".split(make(/x*/)), "ab".split(make(/$/)));
  show("a😀b".split(make(/(?:)/u)), "a,b,c".split(make(/(,)/y), 2), "ab".split(make(/a*?/)), "ab".split(make(/a*/)));
  show("a1b22".match(make(/\d*/g)), "😀😀".match(make(/(?:)/gu)).length, "xa".search(make(/a/)), "xa".search(make(/a/y)));
  show("2027-01".replace(make(/(?<y>\d+)-(?<m>\d+)/), "$<m>/$<y> $2 $02 $20 $3 $<z>$<"));
  show("aXbX".replace(make(/(?<c>x)|(y)/gi), (...all) => JSON.stringify(all)), "aab".replace(make(/a/gy), "-"));
  show([..."a1b2".matchAll(make(/[a-z](\d)/g))].map((m) => [m.index, ...m]));
  const sticky = make(/a/y);
  show(sticky.test("aab"), sticky.lastIndex, "aab".replace(sticky, "-"), sticky.lastIndex, sticky.test("aab"), sticky.lastIndex);
  const found = make(/(?<first>a)(b)?/d).exec("xa");
  show(Object.keys(found), found, found.groups, found.indices, found.indices.groups);
}

/(b)(c)?/.test("abd");
/z/.test("other");
show(RegExp.$1, RegExp.$2, RegExp.lastMatch, RegExp.leftContext, RegExp.rightContext, RegExp.input);
show("a1b2".replace(/(\d)/g, () => RegExp.$1 * 2));
show(String(new RegExp("/[/]\n", "yg")), new RegExp("").source, RegExp.escape("a.b c-\n"));

const literal = () => /a/g;
literal().test("a");
show(literal().lastIndex, literal() === literal());

RegExp.prototype.exec = () => null;
show(/a/.test("a"), "a".replace(/a/, "b"));
