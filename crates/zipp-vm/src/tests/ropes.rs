use super::create_context;
use crate::*;
use fastrand::Rng;

fn read_units(cx: &mut Context, string: Str) -> Vec<u16> {
    string.to_flat(cx).as_units().iter().collect()
}

/// Generates up to 60 code units. One result in four needs UTF-16.
fn generate_units(rng: &mut Rng) -> Vec<u16> {
    let max_unit = if rng.u8(..4) == 0 { u16::MAX } else { 255 };
    (0..rng.usize(..60)).map(|_| rng.u16(..=max_unit)).collect()
}

#[test]
fn concatenations_slices_and_atoms_match_their_code_units() {
    let cx = &mut *create_context();
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let mut strings = ValueList::new();
        let mut model: Vec<Vec<u16>> = Vec::new();
        strings.push(cx, cx.atoms.empty);
        model.push(Vec::new());
        for _ in 0..200 {
            let index = rng.usize(..model.len());
            let other_index = rng.usize(..model.len());
            let string = strings[index].as_string().unwrap();
            let other = strings[other_index].as_string().unwrap();
            let (result, expected) = match rng.u8(..8) {
                0..4 if string.len() + other.len() < 5000 => {
                    (string.concat(cx, other).unwrap(), [&model[index][..], &model[other_index]].concat())
                }
                4 => {
                    let start = rng.usize(..=string.len());
                    let end = rng.usize(start..=string.len());
                    (string.substring(cx, start..end), model[index][start..end].to_vec())
                }
                5 => {
                    let atom = string.intern(cx);
                    assert!(atom == cx.intern_atom(Units::Utf16(&model[index])), "seed {seed}");
                    (atom, model[index].clone())
                }
                _ => {
                    let units = generate_units(&mut rng);
                    (Str::new(cx, Units::Utf16(&units)), units)
                }
            };
            strings.push(cx, result);
            model.push(expected);
        }
        for (string, expected) in strings.iter().zip(&model) {
            assert_eq!(&read_units(cx, string.as_string().unwrap()), expected, "seed {seed}");
        }
    }
}

#[test]
fn extending_a_flattened_buffer_leaves_earlier_strings_unchanged() {
    let cx = &mut *create_context();
    let mut prefix = cx.new_string("a prefix that is long enough for a rope");
    for _ in 0..100 {
        let expected = prefix.to_utf8(cx);
        let [left, right] = ["left", "right"].map(|suffix| {
            let suffix = cx.new_string(suffix);
            prefix.concat(cx, suffix).unwrap()
        });
        assert_eq!(left.to_utf8(cx), expected.clone() + "left");
        assert_eq!(right.to_utf8(cx), expected.clone() + "right");
        assert_eq!(left.to_utf8(cx), expected.clone() + "left");
        assert_eq!(prefix.to_utf8(cx), expected);
        prefix = left;
    }
}

#[test]
fn deep_ropes_flatten_without_recursion() {
    const DEPTH: usize = 100_000;
    let cx = &mut *create_context();
    let piece = cx.new_string("ab");
    let mut left_deep = piece;
    let mut right_deep = piece;
    for _ in 1..DEPTH {
        left_deep = left_deep.concat(cx, piece).unwrap();
        right_deep = piece.concat(cx, right_deep).unwrap();
    }
    assert!(left_deep.to_utf8(cx) == "ab".repeat(DEPTH) && left_deep.equals(cx, right_deep));
}
