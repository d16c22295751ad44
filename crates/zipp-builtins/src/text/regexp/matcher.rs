//! Searches one string with one pattern, and turns matches into values.

use super::legacy::LastMatch;
use super::object::{PatternRef, RegExp, is_known_unmodified};
use crate::text::code_point_at;
use std::mem::ManuallyDrop;
use std::ops::Range;

use zipp_regexp::{Captures, Flags, Subject};
use zipp_vm::function::{Effects, State};
use zipp_vm::object::{Array, ElementsKind};
use zipp_vm::store::BackingStore;
use zipp_vm::string::Flat;
use zipp_vm::*;

pub(super) struct Matcher {
    pub pattern: PatternRef,
    pub subject: Str,
    pub flat: Flat,
    /// Those of the latest match.
    pub captures: ManuallyDrop<Box<Captures>>,
}

impl Drop for Matcher {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: nothing uses the field again.
        let captures = unsafe { ManuallyDrop::take(&mut self.captures) };
        if let Some(nested) = self.pattern.state.captures.replace(Some(captures)) {
            drop_captures(nested);
        }
        // What the pattern owns outside the heap may have been borrowed until now.
        keep_alive(self.pattern);
    }
}

// Only the first search, and one nested in another, allocates or frees its captures.
#[cold]
fn allocate_captures() -> Box<Captures> {
    Box::default()
}

#[cold]
fn drop_captures(captures: Box<Captures>) {
    drop(captures);
}

/// <https://tc39.es/ecma262/#sec-advancestringindex>
#[inline]
pub(super) fn advance(text: Units, index: u64, flags: Flags) -> u64 {
    index
        + if flags.is_unicode() && index < text.len() as u64 { code_point_at(text, index as usize).1 as u64 } else { 1 }
}

#[inline]
fn as_subject(units: Units) -> Subject {
    match units {
        Units::Latin1(units) => Subject::Latin1(units),
        Units::Utf16(units) => Subject::Utf16(units),
    }
}

impl Matcher {
    #[inline(always)]
    pub fn new(cx: &mut Context, pattern: PatternRef, subject: Str) -> Matcher {
        let flat = subject.to_flat(cx);
        Matcher {
            captures: ManuallyDrop::new(pattern.state.captures.take().unwrap_or_else(allocate_captures)),
            pattern,
            subject,
            flat,
        }
    }

    #[inline(always)]
    pub fn get_flags(&self) -> Flags {
        self.pattern.regex.get_flags()
    }

    /// Looks for a match at `start`, and after it too unless `sticky`. The legacy properties do not hear of it.
    #[inline(always)]
    pub fn match_at(&mut self, cx: &mut Context, start: usize, sticky: bool) -> JsResult<Option<Range<usize>>> {
        self.search::<false>(cx, start, sticky)
    }

    /// Does the same as [`Matcher::match_at`] in a search for all matches. `start` must be zero in the first call, and
    /// in each later one the end of the latest match, unless that was empty.
    #[inline(always)]
    pub fn match_next(&mut self, cx: &mut Context, start: usize, sticky: bool) -> JsResult<Option<Range<usize>>> {
        if start > 0
            && let Some(found) = self.captures.advance_to_next_match()
        {
            return Ok(found.then(|| self.captures.get_range()));
        }
        cx.poll()?;
        self.search::<true>(cx, start, sticky)
    }

    #[inline(always)]
    fn search<const IS_GLOBAL: bool>(
        &mut self,
        cx: &mut Context,
        start: usize,
        sticky: bool,
    ) -> JsResult<Option<Range<usize>>> {
        match self.run_pattern::<IS_GLOBAL>(cx, start, sticky) {
            Ok(found) => Ok(found.then(|| self.captures.get_range())),
            Err(overflow) => cx.poll().and_then(|()| Err(cx.throw_range_error(&overflow.to_string()))),
        }
    }

    #[inline(always)]
    fn run_pattern<const IS_GLOBAL: bool>(
        &mut self,
        cx: &mut Context,
        start: usize,
        sticky: bool,
    ) -> Result<bool, impl std::fmt::Display + use<IS_GLOBAL>> {
        // SAFETY: the context outlives the search, and its interrupter accesses the word atomically.
        unsafe { self.captures.set_interrupt_word(std::ptr::NonNull::from_mut(&mut cx.stack_limit).cast()) };
        let regex = &self.pattern.regex;
        let subject = as_subject(self.flat.as_units());
        if IS_GLOBAL {
            regex.run_global(subject, start, sticky, &mut self.captures)
        } else {
            regex.run(subject, start, sticky, &mut self.captures)
        }
    }

    /// Makes the latest match the one that the legacy properties describe.
    #[inline]
    pub fn record_last_match(&self) {
        let pattern = self.pattern;
        let subject = self.subject;
        let start = self.captures.get_range().start;
        self.pattern.state.last_match.set(Some(LastMatch { pattern, subject, start, input: subject }));
    }

    #[inline(always)]
    pub fn find(&mut self, cx: &mut Context, start: usize) -> JsResult<Option<Range<usize>>> {
        Ok(self.match_at(cx, start, self.get_flags().contains(Flags::STICKY))?.inspect(|_| self.record_last_match()))
    }

    /// Finds the match after `previous` in a global search, or the first one if that is `None`.
    #[inline(always)]
    pub fn find_after(&mut self, cx: &mut Context, previous: Option<Range<usize>>) -> JsResult<Option<Range<usize>>> {
        let flags = self.get_flags();
        let start = match previous {
            Some(empty) if empty.is_empty() => advance(self.flat.as_units(), empty.end as u64, flags) as usize,
            previous => previous.map_or(0, |previous| previous.end),
        };
        let found = self.match_next(cx, start, flags.contains(Flags::STICKY))?;
        if found.is_some() {
            self.record_last_match();
        }
        Ok(found)
    }

    /// <https://tc39.es/ecma262/#sec-regexpbuiltinexec>, without building the result.
    #[inline(always)]
    pub fn exec<T>(
        cx: &mut Context,
        regexp: Gc<Instance<RegExp>>,
        subject: Str,
        on_match: impl FnOnce(&mut Context, &mut Matcher) -> T,
    ) -> JsResult<Option<T>> {
        let object = Obj::from(regexp);
        let is_plain = || object.get_shape() == regexp.first_shape;
        let last_index = if is_plain() { object.get_open_field(0) } else { object.get(cx, cx.keys.last_index)? };
        let last_index = last_index.to_length(cx)?; // before the pattern is read: `valueOf` can compile another
        let mut matcher = Matcher::new(cx, regexp.pattern.get(), subject);
        let is_stateful = matcher.get_flags().intersects(Flags::GLOBAL | Flags::STICKY);
        let start = if is_stateful { last_index } else { 0 };
        let found = if start > subject.len() as u64 { None } else { matcher.find(cx, start as usize)? };
        let end = found.as_ref().map_or(0, |found| found.end).into();
        match is_stateful {
            true if is_plain() => object.set_open_field(0, end),
            true => object.set(cx, cx.keys.last_index, end)?,
            false => {}
        }
        Ok(found.map(|_| on_match(cx, &mut matcher)))
    }

    /// The text of a group, or `undefined`.
    #[inline(always)]
    pub fn get_text_value(&self, cx: &mut Context, range: Option<Range<usize>>) -> Value {
        match range {
            Some(range) => self.subject.slice_flat(cx, &self.flat, range).into(),
            None => Value::UNDEFINED,
        }
    }

    /// The `groups` object, given a function that returns the value of a numbered group.
    pub fn create_groups(&self, cx: &mut Context, get_group: impl Fn(usize) -> Value) -> Value {
        let names = self.pattern.regex.get_group_names();
        if names.is_empty() {
            return Value::UNDEFINED;
        }
        let groups = Obj::create(cx, None);
        for name in names {
            let value = name.groups.iter().map(|&group| get_group(group as usize)).find(|value| !value.is_undefined());
            groups.init(cx, Units::Utf16(&name.name), value.unwrap_or_default(), Attributes::DEFAULT);
        }
        groups.into()
    }

    /// A store of one value for each group, and the `groups` object for them.
    #[inline(always)]
    fn map_groups(
        &self,
        cx: &mut Context,
        map: impl Fn(&mut Context, Option<Range<usize>>) -> Value,
    ) -> (BackingStore, Value) {
        let store = match self.captures.iter().len() {
            1 => {
                let full_match = map(cx, Some(self.captures.get_range()));
                BackingStore::from_array(cx, [full_match])
            }
            count => {
                let store = BackingStore::new(cx, count);
                for (group, range) in self.captures.iter().enumerate() {
                    store.set(group, map(cx, range));
                }
                store
            }
        };
        let has_names = !self.pattern.regex.get_group_names().is_empty();
        (store, if has_names { self.create_groups(cx, |group| store.get(group)) } else { Value::UNDEFINED })
    }

    /// The array that `exec` returns.
    pub fn create_result(&self, cx: &mut Context) -> Value {
        let shape = self.pattern.state.get_shapes(cx).result;
        let count = self.captures.iter().len();
        let (texts, groups) = self.map_groups(
            cx,
            #[inline(always)]
            |cx, range| self.get_text_value(cx, range),
        );
        let result = Array::from_store(cx, shape, ElementsKind::Any, texts, count);
        result.init_open_fields(cx, [self.captures.get_range().start.into(), self.subject.into(), groups]);
        if self.get_flags().contains(Flags::HAS_INDICES) {
            self.add_indices(cx, result);
        }
        result.into()
    }

    #[cold]
    fn add_indices(&self, cx: &mut Context, result: Obj) {
        let (pairs, groups) = self.map_groups(cx, |cx, range| {
            range.map_or(Value::UNDEFINED, |range| {
                Array::from_values(cx, &[range.start.into(), range.end.into()]).into()
            })
        });
        let shape = cx.get_array_shape();
        let indices = Array::from_store(cx, shape, ElementsKind::Any, pairs, self.captures.iter().len());
        indices.init(cx, cx.keys.groups, groups, Attributes::DEFAULT);
        result.init(cx, "indices", indices, Attributes::DEFAULT);
    }
}

/// The result of a search, or `null`. If `IS_ONLY_TESTED`, any result is `true`.
#[inline(always)]
pub(super) fn builtin_exec<const IS_ONLY_TESTED: bool>(
    cx: &mut Context,
    regexp: Gc<Instance<RegExp>>,
    text: Str,
) -> JsResult<Value> {
    let object = Obj::from(regexp);
    if object.get_shape() == regexp.first_shape
        && let Some(last_index @ 0..) = object.get_open_field(0).as_int()
        && let Some(flat) = text.try_get_flat()
    {
        let pattern = regexp.pattern.get();
        let is_stateful = pattern.regex.get_flags().intersects(Flags::GLOBAL | Flags::STICKY);
        let start = if is_stateful { last_index as usize } else { 0 };
        // A tokenizer tries many sticky or anchored patterns for each one that matches.
        if !pattern.regex.is_single_attempt() || pattern.regex.may_start(as_subject(flat.as_units()), start) {
            return exec_plain::<IS_ONLY_TESTED>(cx, regexp, text, start);
        }
        if is_stateful {
            object.set_open_field(0, Value::from_int32(0));
        }
        return Ok(Value::NULL);
    }
    exec_generic::<IS_ONLY_TESTED>(cx, regexp, text)
}

/// Searches from `start` with a `regexp` that still has its first shape.
#[inline(never)]
fn exec_plain<const IS_ONLY_TESTED: bool>(
    cx: &mut Context,
    regexp: Gc<Instance<RegExp>>,
    text: Str,
    start: usize,
) -> JsResult<Value> {
    let mut matcher = Matcher::new(cx, regexp.pattern.get(), text);
    let found = matcher.find(cx, start)?;
    if matcher.get_flags().intersects(Flags::GLOBAL | Flags::STICKY) {
        let end = found.as_ref().map_or(0, |found| found.end);
        Obj::from(regexp).set_open_field(0, Value::from_int32(end as i32));
    }
    Ok(match found {
        None => Value::NULL,
        Some(_) if IS_ONLY_TESTED => Value::TRUE,
        Some(_) => matcher.create_result(cx),
    })
}

#[inline(never)]
fn exec_generic<const IS_ONLY_TESTED: bool>(
    cx: &mut Context,
    regexp: Gc<Instance<RegExp>>,
    text: Str,
) -> JsResult<Value> {
    let create_result =
        |cx: &mut Context, matcher: &mut Matcher| if IS_ONLY_TESTED { Value::TRUE } else { matcher.create_result(cx) };
    Ok(Matcher::exec(cx, regexp, text, create_result)?.unwrap_or(Value::NULL))
}

/// <https://tc39.es/ecma262/#sec-regexp.prototype.exec>
pub(super) fn exec_method<const IS_ONLY_TESTED: bool>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    let regexp = this.require_instance(cx)?;
    let text = args.get(0).to_string(cx)?;
    builtin_exec::<IS_ONLY_TESTED>(cx, regexp, text)
}

/// `test`, for a pattern that does not use `lastIndex`. Its only side effect is on the legacy properties.
pub(super) const TEST_VARIANT: TypedFunction = TypedFunction::new_method(
    "test_regexp",
    Effects::ALLOCATES.with_reads(State::ALL).with_writes(State::ITERATORS),
    |cx: &mut Context, regexp: Gc<Instance<RegExp>>, text: Str| {
        let pattern = regexp.pattern.get();
        let is_stateful = pattern.regex.get_flags().intersects(Flags::GLOBAL | Flags::STICKY);
        (!is_stateful && is_known_unmodified(cx, regexp)).then_some(())?;
        if pattern.regex.is_single_attempt() && !pattern.regex.may_start(as_subject(text.to_flat(cx).as_units()), 0) {
            return Some(false);
        }
        let mut matcher = Matcher::new(cx, pattern, text);
        let is_found = matcher.run_pattern::<false>(cx, 0, false).ok()?;
        if is_found {
            matcher.record_last_match();
        }
        Some(is_found)
    },
);
