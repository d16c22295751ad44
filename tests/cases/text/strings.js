const show = (...values) => console.log(JSON.stringify(values));
const attempt = (run) => { try { show(run()); } catch (error) { console.log(String(error)); } };

// A match across the halves of two wide units is no match.
const wide = "\u0100\u0201\u0102 abc \u0102";
show(wide.indexOf("\u0101"), wide.indexOf("\u0102"), wide.lastIndexOf("\u0102"), wide.lastIndexOf("\u0202"), wide.indexOf("abc"));
show("abcabc".lastIndexOf("bc", 3), "abc".lastIndexOf("", NaN), "abc".indexOf("", 9), "abc".includes("\u0161"));
show("abc".slice(-2), "abc".substring(2, 0), "abc".substr(-2, 1), "abc".at(-1), "abc".at(-4), "abc".charAt(3));
show("ab".padStart(7, "xyz"), "ab".padEnd(3), "ab".repeat(3), "ab".repeat(100).length, "".repeat(2 ** 40));
show("a,b,,c,".split(","), "abc".split("", 2), "".split(""), "".split("x"), "aundefinedb".split(), "a--b".split("--", 1));
show("abc".replace("b", "[$`|$&|$'|$$|$1|$<x>]"), "aaa".replaceAll("", "-"), "aaa".replaceAll("aa", (m, at) => at));
show("ΑΣ ΑΣΑ\ud800İ".toLowerCase(), "straße ÿ".toUpperCase(), "e\u0301".normalize(), "ﬁ".normalize("NFKC"));
show(["b", "A", "a", "é", "e", "f", "_", "1", "B", "E"].sort((a, b) => a.localeCompare(b)));
show([..."a😀\ud800"], "a\ud800".isWellFormed(), "a\ud800".toWellFormed(), "\ufeff a\n".trim(), "x".link('"'));
show(encodeURIComponent("a b/é😀"), encodeURI("a b/#"), decodeURI("%2F%20%C3%A9"), escape("é\u0100+"), unescape("%u0100%e9%u1"));
attempt(() => decodeURIComponent("%C0%80"));
attempt(() => encodeURI("\ud800"));
attempt(() => "ab".repeat(2 ** 30));
attempt(() => "ab".repeat(-1));
attempt(() => String.prototype.trim.call(null));
