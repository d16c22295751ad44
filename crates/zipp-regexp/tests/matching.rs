//! Results against Node's and plain regress's, and behaviour at the limits.

use std::ops::Range;
use zipp_regexp::{Captures, Error, Flags, MAX_GROUPS, MAX_NESTING, Regex, StackOverflow, Subject, check_syntax};

type Groups = Vec<Option<Range<usize>>>;

fn to_utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

/// Compiles `pattern` once for the bytecode machine and once for native code.
fn compile_units(pattern: &[u16], flags: &str) -> Result<[Regex; 2], Error> {
    let regex = || Regex::new(pattern, Flags::parse(flags.chars())?);
    Ok([regex()?, regex()?.with_tier_up_threshold(Some(0))])
}

fn compile(pattern: &str, flags: &str) -> Result<[Regex; 2], Error> {
    compile_units(&to_utf16(pattern), flags)
}

/// Searches every representation of `text` with both `forms`, and asserts that all results agree.
fn find(forms: &[Regex; 2], text: &[u16], start: usize) -> Option<Groups> {
    let bytes: Option<Vec<_>> = text.iter().map(|&unit| u8::try_from(unit).ok()).collect();
    let (subjects, mut captures, mut results) =
        ([Some(Subject::Utf16(text)), bytes.as_deref().map(Subject::Latin1)], Captures::default(), Vec::new());
    for regex in forms {
        for subject in subjects.into_iter().flatten() {
            results
                .push(regex.find(subject, start, &mut captures).unwrap().then(|| captures.iter().collect::<Groups>()));
        }
    }
    assert!(
        results.iter().all(|found| *found == results[0]),
        "{:?} on {text:?} from {start}: {results:?}",
        forms[0].get_pattern()
    );
    results.swap_remove(0)
}

/// Finds all matches in `subject`. With `is_batched`, it uses the matches that a search finds in advance.
fn find_all(regex: &Regex, subject: Subject, is_batched: bool) -> Vec<Groups> {
    let is_sticky = regex.get_flags().contains(Flags::STICKY);
    let search = if is_batched { Regex::run_global } else { Regex::run };
    let mut captures = Captures::default();
    let mut matches = Vec::new();
    let mut start = 0;
    loop {
        let known = if matches.is_empty() { None } else { captures.advance_to_next_match() };
        if !known.unwrap_or_else(|| search(regex, subject, start, is_sticky, &mut captures).unwrap()) {
            return matches;
        }
        matches.push(captures.iter().collect());
        let range = captures.get_range();
        // Two code units always reach the next character.
        start = range.end + if range.is_empty() { 2 } else { 0 };
    }
}

/// Asserts that a global search of each representation of `text` finds the same matches in native code as separate
/// searches do in the machine. Returns their number.
fn assert_global_search_agrees([interpreted, native]: &[Regex; 2], text: &[u16]) -> usize {
    let expected = find_all(interpreted, Subject::Utf16(text), false);
    let bytes: Option<Vec<_>> = text.iter().map(|&unit| u8::try_from(unit).ok()).collect();
    for subject in [Some(Subject::Utf16(text)), bytes.as_deref().map(Subject::Latin1)].into_iter().flatten() {
        assert_eq!(find_all(native, subject, true), expected, "{:?} on {subject:?}", native.get_pattern());
    }
    expected.len()
}

fn find_match(pattern: &str, flags: &str, text: &str) -> Option<Range<usize>> {
    find(&compile(pattern, flags).unwrap(), &to_utf16(text), 0)?.swap_remove(0)
}

#[test]
fn agrees_with_node() {
    let decode = |field: &str| {
        let mut parts = field.split('%');
        let mut units = to_utf16(parts.next().unwrap());
        for part in parts {
            units.push(u16::from_str_radix(&part[..4], 16).unwrap());
            units.extend(to_utf16(&part[4..]));
        }
        units
    };
    let show = |group: Option<Range<usize>>| group.map_or("_".into(), |at| format!("{}-{}", at.start, at.end));
    let mut wrong = Vec::new();
    for line in include_str!("recorded.tsv").lines() {
        let [pattern, flags, subject, start, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let regex = compile_units(&decode(pattern), flags);
        let actual = match regex.map(|regex| find(&regex, &decode(subject), start.parse().unwrap())) {
            Ok(Some(groups)) => groups.into_iter().map(show).collect::<Vec<_>>().join(" "),
            Ok(None) => "none".into(),
            Err(_) => "error".into(),
        };
        if actual != expected {
            wrong.push(format!("{line}\tgot {actual}"));
        }
    }
    assert!(wrong.is_empty(), "{} differ:\n{}", wrong.len(), wrong.join("\n"));
}

struct Random(u64);

/// Generates patterns for the comparison with regress. They never nest one repeated group in another.
impl Random {
    fn next_below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn generate_word(&mut self, words: &'static str) -> &'static str {
        words.split(',').nth(self.next_below(words.split(',').count())).unwrap()
    }

    fn generate_pattern(&mut self, depth: u32) -> String {
        let term = |_| match self.next_below(12) {
            0 => self.generate_word(r"^,$,\b,|,|").to_owned(),
            1 if depth > 0 => {
                format!("{}{})", self.generate_word("(?=,(?!,(?<=,(?<!"), self.generate_pattern(depth - 1))
            }
            2 | 3 if depth > 0 => format!(
                "{}{}){}",
                self.generate_word("(,(?:"),
                self.generate_pattern(depth - 1),
                self.generate_word(if depth == 2 { ",?,*,+?,{2}" } else { "" })
            ),
            _ => self.generate_word(r"a,b,c,ab,é,.,\s,\w,[ab],[^a]").to_owned() + self.generate_word(",,,*,+,?,+?,{2}"),
        };
        (0..4).map(term).collect::<Vec<_>>()[..1 + self.next_below(4)].concat()
    }
}

#[test]
fn agrees_with_plain_regress() {
    let mut random = Random(1);
    let mut matches = 0;
    for _ in 0..10_000 {
        let (pattern, flags) = (random.generate_pattern(2), random.generate_word(",,i,m,s,u"));
        let (ours, plain) = (compile(&pattern, flags).unwrap(), regress::Regex::with_flags(&pattern, flags).unwrap());
        let sticky = compile(&pattern, &format!("{flags}y")).unwrap();
        let text =
            to_utf16(&(0..random.next_below(24)).map(|_| random.generate_word("a,a,b,c,B,é, ,\n")).collect::<String>());
        let start = random.next_below(text.len() + 1);
        let found = plain.find_from_ucs2(&text, start).next();
        let expected = found.as_ref().map(|found| found.groups().collect::<Groups>());
        assert_eq!(find(&ours, &text, start), expected, "/{pattern}/{flags} on {text:?} from {start}");
        let here = expected.filter(|_| found.is_some_and(|found| found.start() == start));
        assert_eq!(find(&sticky, &text, start), here, "/{pattern}/{flags}y on {text:?} at {start}");
        matches += usize::from(here.is_some());
    }
    assert!(matches > 1000, "too few cases match to prove anything");
}

/// This has the nested loops, backreferences and surrogates that the comparison with regress omits.
#[test]
fn machine_code_agrees_with_the_machine() {
    fn generate_pattern(random: &mut Random, depth: u32) -> String {
        let term = |_| match random.next_below(10) {
            0 => random.generate_word(r"^,$,\b,\B,|,|,|,(?:\1)").to_owned(),
            1 if depth > 0 => {
                format!("{}{})", random.generate_word("(?=,(?!,(?<=,(?<!"), generate_pattern(random, depth - 1))
            }
            2..5 if depth > 0 => format!(
                "{}{}){}",
                random.generate_word("(,(,(?:"),
                generate_pattern(random, depth - 1),
                random.generate_word(",,?,??,*,*?,+,+?,{2}")
            ),
            _ => {
                random.generate_word(r"a,b,c,ab,é,Ω,😀,.,\s,\w,\p{L},[ab],[^a],[b-Ω],[^]").to_owned()
                    + &random.generate_word(",,,,*,+,?,*?,+?,{2},{1;3},{2;}?").replace(';', ",")
            }
        };
        (0..4).map(term).collect::<Vec<_>>()[..1 + random.next_below(4)].concat()
    }
    let (mut random, mut matches) = (Random(2), 0);
    for _ in 0..4000 {
        let Ok(forms) = compile(&generate_pattern(&mut random, 2), random.generate_word(",,i,m,s,u,iu,y")) else {
            continue;
        };
        for letters in ["a,a,b,c,B,é, ,\n", "a,a,b,c,Ω, ,😀,\u{2028}"].repeat(2) {
            let text = to_utf16(&(0..random.next_below(12)).map(|_| random.generate_word(letters)).collect::<String>());
            matches += usize::from(find(&forms, &text, random.next_below(text.len() / 2 + 1)).is_some());
            assert_global_search_agrees(&forms, &text);
        }
    }
    assert!(matches > 4000, "too few cases match to prove anything");
}

#[test]
fn machine_code_agrees_with_the_machine_on_surrogates() {
    const ATOMS: &str = concat!(
        r"a,😀,😁,𐐀,\uD83D,\uDE00,\uFFFD,.,[^],[^a],[^😀],[😀-😁],[a😀],[\uDC00-\uDFFF],\S,\W,\p{L},\P{L},",
        r"[\p{Emoji}a],(?:😀|😁a|a😀|\uD83D),(?:\1),(.),(.)(?:\1),\b,$"
    );
    let pieces = ["a", "A", "😀", "😀", "😁", "𐐀", "𐐨", "я", "\u{FFFD}"].map(to_utf16);
    let pieces = [&pieces[..], &[vec![0xD83D], vec![0xDE00]]].concat();
    let mut random = Random(3);
    let mut match_count = 0;
    for _ in 0..3000 {
        let mut pattern = String::new();
        for _ in 0..=random.next_below(3) {
            let mut terms = String::new();
            for _ in 0..=random.next_below(2) {
                terms += random.generate_word(ATOMS);
                terms += &random.generate_word(",,,*,+,?,*?,+?,{2},{1;3},{2;},{1;2}?").replace(';', ",");
            }
            pattern += &format!("{}{terms})", random.generate_word("(?:,(?:,(,(?<=,(?<!,(?="));
        }
        let Ok(forms) = compile(&pattern, random.generate_word("u,u,v,iu,uy,")) else { continue };
        for _ in 0..6 {
            let length = random.next_below(20);
            let text: Vec<u16> = (0..length).flat_map(|_| pieces[random.next_below(pieces.len())].clone()).collect();
            find(&forms, &text, random.next_below(text.len() + 1));
            match_count += assert_global_search_agrees(&forms, &text);
        }
    }
    assert!(match_count > 10_000, "too few cases match to prove anything");
}

/// An empty lookahead at the start of each choice keeps it out of the trie.
#[test]
fn a_factored_alternation_agrees_with_one_that_is_tried_in_order() {
    let mut random = Random(4);
    let mut match_count = 0;
    for _ in 0..1500 {
        let mut choices = Vec::new();
        for _ in 0..2 + random.next_below(24) {
            let terms = r"a,a,a,b,b,c,d,e,f,g,A,é,Ω,😀,😁,[ab],[c-e],[^a],\b,(a),b?,(?:a|bc)";
            choices.push((0..random.next_below(5)).map(|_| random.generate_word(terms)).collect::<String>());
        }
        let prefix = random.generate_word(r",,,a,\b");
        let suffix = random.generate_word(r",$,\b,a,+c,{2}");
        let flags = random.generate_word(",i,u,iu");
        let [factored, ordered] = [prefix.to_owned(), format!("(?=){prefix}")].map(|start| {
            compile(&format!("(?:{start}{}){suffix}", choices.join(&format!("|{start}"))), flags).unwrap()
        });
        for letters in ["a,a,b,c,d,e,f,g,A,é, ", "a,a,b,c,g,Ω,😀,😁, "].repeat(2) {
            let text = to_utf16(&(0..random.next_below(12)).map(|_| random.generate_word(letters)).collect::<String>());
            let expected = find_all(&ordered[0], Subject::Utf16(&text), false);
            assert_eq!(find_all(&factored[0], Subject::Utf16(&text), false), expected, "{choices:?} on {text:?}");
            match_count += assert_global_search_agrees(&factored, &text);
        }
    }
    assert!(match_count > 5000, "too few cases match to prove anything");
}

#[test]
fn a_global_search_spans_many_batches() {
    let text = to_utf16(&"ab, Cd;;aa Aa aA яЯ 😀".repeat(100));
    let large_set: String = (0..40).filter_map(|index| char::from_u32(0x401 + 2 * index)).collect();
    let cases = [
        (r"(\w)(\w)?", "", 500),
        (r"[,;]\s*|(?=C)", "", 400),
        (r"(\w|я)\1", "i", 400),
        (r"[^😀]+|😀", "uy", 200),
        (r"\p{L}+", "u", 600),
        (&format!("[{large_set}]"), "", 200),
    ];
    for (pattern, flags, expected) in cases {
        let forms = compile(pattern, flags).unwrap();
        // The first search may bail out to compute pages of a set.
        for _ in 0..2 {
            assert_eq!(assert_global_search_agrees(&forms, &text), expected, "{pattern}");
        }
    }
}

/// The code for the first pattern exceeds the range of an ARM64 branch. The second has too many handlers to compile.
#[test]
fn large_patterns_agree_with_the_machine() {
    let words: Vec<_> = (0..20_000u64).map(|index| format!("{:x}", index * 0x9e37_79b9 % 0xffff_fffb)).collect();
    let text = to_utf16(&words.join(" "));
    let forms = compile(&format!(r"\b(?:{})+\b", words.join("|")), "i").unwrap();
    assert_eq!(assert_global_search_agrees(&forms, &text), words.len());
    assert_eq!(find_match(&format!("(?:{})+", "(a)".repeat(20_000)), "", &"a".repeat(50_000)), Some(0..40_000));
}

#[test]
fn choices_that_are_prefixes_of_each_other_keep_their_order() {
    let choices: Vec<_> = (1..500).rev().map(|length| "a".repeat(length) + "b").collect();
    assert_eq!(find_match(&choices.join("|"), "y", &("a".repeat(300) + "b")), Some(0..301));
    assert_eq!(find_match("in|int|i|into", "", "into"), Some(0..2));
    assert_eq!(find_match("(?:in|int|i|into)$", "", "into"), Some(0..4));
}

/// Long subjects are scanned sixteen characters at a time.
#[test]
fn a_match_is_found_at_any_distance() {
    let cases = [
        ("qz", "", "qz"),
        ("qz", "i", "QZ"),
        ("[<&>]", "", "&"),
        (r"\d[#-%]", "", "7$"),
        ("Ω.", "", "Ωx"),
        ("[\u{9000}x]y", "", "\u{9000}y"),
        ("😀z", "u", "😀z"),
        ("(?:^|.)ÿ", "", "-ÿ"),
    ];
    for (pattern, flags, needle) in cases {
        let forms = compile(pattern, flags).unwrap();
        for (filler, before, after) in ["a", "q ", "é中\u{ffff}"]
            .into_iter()
            .flat_map(|filler| (0..40).flat_map(move |before| [0, 1, 20].map(|after| (filler, before, after))))
        {
            let (start, rest) = (to_utf16(&filler.repeat(before)), to_utf16(&filler.repeat(after)));
            let text = [&start[..], &to_utf16(needle), &rest].concat();
            let found = find(&forms, &text, 0).and_then(|groups| groups[0].clone());
            assert_eq!(found, Some(start.len()..text.len() - rest.len()), "{pattern} after {before} of {filler}");
            assert!(find(&forms, &start, 0).is_none());
        }
    }
}

#[test]
fn flags_print_in_order_and_reject_repeats() {
    assert_eq!(Flags::parse("ysgd".chars()).unwrap().to_string(), "dgsy");
    for letters in ["gg", "x", "uv"] {
        assert_eq!(Flags::parse(letters.chars()), Err(Error::InvalidFlags));
    }
}

#[test]
fn a_duplicate_name_lists_its_groups() {
    let [regex, _] = compile("(?<z>a)(b)|(?<y>c)(?<z>d)", "").unwrap();
    let names: Vec<_> = regex.get_group_names().iter().map(|name| (name.name.clone(), name.groups.clone())).collect();
    assert_eq!((regex.get_group_count(), names), (4, vec![(to_utf16("z"), vec![1, 4]), (to_utf16("y"), vec![3])]));
    let mut captures = Captures::default();
    assert!(regex.find(Subject::Latin1(b"cd"), 0, &mut captures).unwrap());
    assert_eq!(captures.get_named(&regex.get_group_names()[0]), Some(1..2));
}

#[test]
fn wide_patterns_match() {
    let words: Vec<_> = (0..200_000).map(|i| format!("w{i}")).collect();
    assert_eq!(find_match(&format!("^(?:{})$", words.join("|")), "", "w199999"), Some(0..7));
    assert_eq!(find_match(&"(a)".repeat(MAX_GROUPS as usize), "y", &"a".repeat(40_000)), Some(0..32_767));
    assert_eq!(find_match(&"(?:ab){0,}".repeat(100_000), "y", "ab"), Some(0..2));
    assert_eq!(find_match("^(?:ab|b)*$", "", &"ab".repeat(500_000)), Some(0..1_000_000));
}

#[test]
fn patterns_beyond_the_nesting_limit_are_rejected() {
    let wide = "xy|".repeat(14);
    let shapes = [
        ("(", "a", ")??", ""),
        ("(?:", "a", "){1}", ""),
        ("(?=", "a", "){1}", ""),
        (&format!("(?:{wide}b?"), "a", ")", ""),
        ("[^b", r"\p{L}", "]", "v"),
        (r"[^\p{Lu}", r"\p{L}", "]", "iv"),
    ];
    for (open, core, close, flags) in shapes {
        let nest = |depth: u32| compile(&(open.repeat(depth as usize) + core + &close.repeat(depth as usize)), flags);
        let deepest = nest(MAX_NESTING).unwrap();
        assert!(find(&deepest, &to_utf16("a1中"), 0).is_some(), "{open}");
        assert_eq!(nest(MAX_NESTING + 1).err(), Some(Error::TooDeep));
    }
    assert_eq!(check_syntax(&to_utf16(&"(".repeat(1_000_000)), Flags::empty()), Err(Error::TooDeep));
    assert_eq!(compile(&"()".repeat(MAX_GROUPS as usize + 1), "").err(), Some(Error::TooLarge));
    assert_eq!(compile(&"a".repeat(zipp_regexp::MAX_TERMS), "").err(), Some(Error::TooLarge));
    assert!(compile(&format!("\\u{{{}41}}", "0".repeat(zipp_regexp::MAX_TERMS)), "u").is_ok());
}

/// Work in proportion to the subject in each call would make this run for hours.
#[test]
fn repeated_matching_does_not_revisit_the_subject() {
    let bytes = b"ab\xE9 ".repeat(250_000);
    let units: Vec<u16> = bytes.iter().map(|&byte| byte.into()).collect();
    let cases = [("ab|é ", "y", 500_000), (r"a\w*?c", "y", 0), ("^(?:ab|b)", "", 1), (r"(a)\1?b", "iy", 250_000)];
    for subject in [Subject::Latin1(&bytes), Subject::Utf16(&units)] {
        for (regex, expected) in cases
            .into_iter()
            .flat_map(|(pattern, flags, count)| compile(pattern, flags).unwrap().map(|regex| (regex, count)))
        {
            let mut captures = Captures::default();
            assert_eq!(
                (0..bytes.len()).filter(|&start| regex.find(subject, start, &mut captures).unwrap()).count(),
                expected
            );
        }
    }
}

#[test]
fn a_failing_opening_run_is_not_retried_from_inside() {
    assert_eq!(find_match(r"(\s+)$", "", &(" ".repeat(1_000_000) + "a ")), Some(1_000_001..1_000_002));
}

#[test]
fn unbounded_backtracking_state_is_an_error() {
    for regex in compile("(?:a?){4000000000}", "").unwrap() {
        assert_eq!(regex.find(Subject::Latin1(b""), 0, &mut Captures::default()), Err(StackOverflow));
    }
}
