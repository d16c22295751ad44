//! Membership in classes that mention Unicode properties.
//!
//! regress holds the tables but does not export them, so it is queried for one property and one
//! page of characters at a time, when a subject first contains a character of that page. Patterns
//! that have the same class share the pages.

use crate::ast::{Class, Property, SetOperator};
use crate::char_set::LAST_CODE_POINT;
use crate::{CharSet, case, emoji};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::rc::Rc;

const BLOCK: u32 = u128::BITS;
pub(crate) const PAGE_SIZE: u32 = 512;
const PAGE_COUNT: usize = (LAST_CODE_POINT / PAGE_SIZE + 1) as usize;
const MAX_SHARED_SETS: usize = 128;

/// A membership bit for each character of a page.
type Page = [u128; (PAGE_SIZE / BLOCK) as usize];
/// The pages that have been computed. Native code reads each entry as a pointer that may be null.
pub(crate) type PageTable = [Cell<Option<Box<Page>>>; PAGE_COUNT];

/// The lengths of the members of a class that a text starts with, in code points and in ascending order.
pub(crate) type Lengths = SmallVec<usize, 4>;

thread_local! {
    /// The regress programs that have been compiled, by source and flags. Compiling one decodes a whole Unicode table.
    /// Each source names one valid property, so their number is bounded.
    static PROGRAMS: RefCell<BTreeMap<(String, &'static str), Rc<regress::Regex>>> = RefCell::default();
    /// The sets, by class and by whether they ignore case.
    static SHARED_SETS: RefCell<BTreeMap<(Class, bool), Rc<PropertySet>>> = RefCell::default();
}

/// Returns `None` if `source` names a property that does not exist.
fn get_or_compile_program(source: String, flags: &'static str) -> Option<Rc<regress::Regex>> {
    PROGRAMS.with_borrow_mut(|programs| match programs.entry((source, flags)) {
        Entry::Occupied(entry) => Some(entry.get().clone()),
        Entry::Vacant(entry) => {
            let program = regress::Regex::with_flags(&entry.key().0, flags).ok()?;
            Some(entry.insert(Rc::new(program)).clone())
        }
    })
}

/// Returns whether `\p{name}` is a property of strings, or `None` if it does not exist.
pub(crate) fn lookup(name: &str) -> Option<bool> {
    // Matching uses a program with the same source.
    let is_supported = |flags| get_or_compile_program(format!("[\\p{{{name}}}]+"), flags).is_some();
    if is_supported("u") { Some(false) } else { is_supported("v").then_some(true) }
}

pub(crate) fn with_program<T>(source: String, flags: &'static str, run: impl FnOnce(&regress::Regex) -> T) -> T {
    run(&get_or_compile_program(source, flags).expect("the parser looked the property up"))
}

/// A class whose members are computed a page at a time. Case is ignored in each of its properties separately.
pub struct PropertySet {
    class: Class,
    ignore_case: bool,
    first_chars: OnceCell<CharSet>,
    pages: OnceCell<Box<PageTable>>,
}

impl fmt::Debug for PropertySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PropertySet").field(&self.class).field(&self.ignore_case).finish()
    }
}

impl PropertySet {
    pub(crate) fn get_shared(class: Class, ignore_case: bool) -> Rc<PropertySet> {
        SHARED_SETS.with_borrow_mut(|sets| {
            let key = (class, ignore_case);
            if let Some(set) = sets.get(&key) {
                return set.clone();
            }
            let class = key.0.clone();
            let set = Rc::new(PropertySet { class, ignore_case, first_chars: OnceCell::new(), pages: OnceCell::new() });
            if sets.len() == MAX_SHARED_SETS {
                sets.retain(|_, set| Rc::strong_count(set) > 1);
            }
            if sets.len() < MAX_SHARED_SETS {
                sets.insert(key, set.clone());
            }
            set
        })
    }

    pub(crate) fn get_class(&self) -> &Class {
        &self.class
    }

    /// Returns a superset of the characters that start a member. It is exact within Latin-1 if there are no strings.
    pub(crate) fn get_first_chars(&self) -> &CharSet {
        self.first_chars.get_or_init(|| {
            let mut ranges = vec![(0x100, LAST_CODE_POINT)];
            for base in [0, BLOCK] {
                let block = self.get_block(&self.class, base);
                ranges.extend((0..BLOCK).filter(|bit| block >> bit & 1 != 0).map(|bit| (base + bit, base + bit)));
            }
            if self.class.has_strings() {
                self.collect_string_starts(&self.class, &mut ranges);
            }
            CharSet::from_ranges(ranges)
        })
    }

    fn collect_string_starts(&self, class: &Class, ranges: &mut Vec<(u32, u32)>) {
        match class {
            Class::Literal { strings, .. } => {
                let starts = CharSet::from_ranges(strings.iter().filter_map(|string| string.first()).map(|&c| (c, c)));
                let starts = if self.ignore_case { case::compute_case_closure(&starts, true) } else { starts };
                ranges.extend(starts.get_ranges());
            }
            Class::Property(Property { of_strings: true, .. }) => ranges.extend(emoji::LATIN1_STARTS),
            Class::Property(_) | Class::Complement(_) => {}
            Class::Operation(_, operands) => {
                for operand in operands {
                    self.collect_string_starts(operand, ranges);
                }
            }
        }
    }

    pub(crate) fn get_page_table(&self) -> &PageTable {
        self.pages.get_or_init(|| {
            let pages: Box<[_]> = (0..PAGE_COUNT).map(|_| Cell::new(None)).collect();
            pages.try_into().ok().expect("it has PAGE_COUNT entries")
        })
    }

    #[inline]
    pub(crate) fn contains(&self, c: u32) -> bool {
        let entry = &self.get_page_table()[(c / PAGE_SIZE) as usize];
        let page = entry.take().unwrap_or_else(|| self.compute_page(c - c % PAGE_SIZE));
        let is_member = page[(c % PAGE_SIZE / BLOCK) as usize] >> (c % BLOCK) & 1 != 0;
        entry.set(Some(page));
        is_member
    }

    #[cold]
    fn compute_page(&self, base: u32) -> Box<Page> {
        Box::new(std::array::from_fn(|index| self.get_block(&self.class, base + BLOCK * index as u32)))
    }

    fn get_block(&self, class: &Class, base: u32) -> u128 {
        let bits = |first: u32, end: u32| (first..end).fold(0, |bits, bit| bits | 1 << bit);
        let mut members = 0;
        match class {
            Class::Literal { chars, .. } => {
                for (first, last) in chars.get_ranges_up_to(base + BLOCK - 1).filter(|range| range.1 >= base) {
                    members |= bits(first.saturating_sub(base), last - base + 1);
                }
            }
            Class::Property(Property { name, negated, of_strings }) => {
                let (source, flags) = match name.as_str() {
                    _ if !of_strings => {
                        let letter = if *negated { 'P' } else { 'p' };
                        (format!("[\\{letter}{{{name}}}]+"), if self.ignore_case { "iu" } else { "u" })
                    }
                    "Basic_Emoji" | "RGI_Emoji" => (r"[\p{Emoji_Presentation}--\p{Regional_Indicator}]+".into(), "v"),
                    _ => return 0,
                };
                let text = encode(base..base + BLOCK);
                let index = |unit: usize| (unit / (text.len() / BLOCK as usize)) as u32;
                with_program(source, flags, |program| {
                    for run in program.find_from_utf16(&text, 0) {
                        members |= bits(index(run.start()), index(run.end()));
                    }
                });
            }
            Class::Complement(inner) => members = !self.get_block(inner, base),
            Class::Operation(operator, operands) => {
                let blocks = operands.iter().map(|operand| self.get_block(operand, base));
                let combine = |a: u128, b: u128| match operator {
                    SetOperator::Union => a | b,
                    SetOperator::Intersection => a & b,
                    SetOperator::Difference => a & !b,
                };
                members = blocks.reduce(combine).unwrap_or(0);
            }
        }
        members
    }

    /// Returns the lengths of the members that `text` starts with. With `backward`, `text` comes in reverse, and so
    /// these are the members that it ends with.
    pub(crate) fn match_prefixes(&self, text: impl Iterator<Item = u32> + Clone, backward: bool) -> Lengths {
        let mut lengths = self.match_strings(&self.class, &text, backward);
        if text.take(1).any(|c| self.contains(c)) {
            lengths.insert(usize::from(lengths.first() == Some(&0)), 1);
        }
        lengths
    }

    fn match_strings(&self, class: &Class, text: &(impl Iterator<Item = u32> + Clone), backward: bool) -> Lengths {
        let mut lengths = Lengths::new();
        match class {
            Class::Literal { strings, .. } => {
                let folded = text.clone().map(|c| if self.ignore_case { case::canonicalize(c, true) } else { c });
                for string in strings {
                    let head = folded.clone().take(string.len());
                    if if backward { head.eq(string.iter().rev().copied()) } else { head.eq(string.iter().copied()) } {
                        lengths.push(string.len());
                    }
                }
            }
            Class::Property(Property { name, of_strings: true, .. }) => {
                let mut bits = emoji::match_sequences(name, text.clone(), backward);
                while bits != 0 {
                    lengths.push(bits.trailing_zeros() as usize);
                    bits &= bits - 1;
                }
            }
            Class::Property(_) | Class::Complement(_) => {}
            Class::Operation(operator, operands) => {
                for (index, operand) in operands.iter().enumerate() {
                    let others = self.match_strings(operand, text, backward);
                    match operator {
                        SetOperator::Intersection if index > 0 => lengths.retain(|length| others.contains(length)),
                        SetOperator::Difference if index > 0 => lengths.retain(|length| !others.contains(length)),
                        _ => lengths.extend(others),
                    }
                }
            }
        }
        if lengths.len() > 1 {
            lengths.sort_unstable();
            lengths.dedup();
        }
        lengths
    }
}

/// Encodes `code_points` as UTF-16, preserving lone surrogates.
pub(crate) fn encode(code_points: impl IntoIterator<Item = u32>) -> Vec<u16> {
    let mut units = Vec::new();
    for c in code_points {
        match char::from_u32(c) {
            Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            None => units.push(c as u16),
        }
    }
    units
}
