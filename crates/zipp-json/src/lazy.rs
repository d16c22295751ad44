//! Containers whose members stay text until they are read. [`zipp_vm::object::lazy`] is the VM's side.
//!
//! A member is built eagerly by the parser, unless it is itself on the tape. A container that is read
//! much builds the rest at once and becomes ordinary, so no order of reading is quadratic.

use crate::parse::{Parser, parse_eagerly};
use crate::text::{self, Unit, either_width, get_byte_at};
use crate::tokens::BLOCK;
use crate::{canonical, tape};
use hashbrown::HashSet;
use std::cell::Cell;
use std::ops::Range;
use zipp_heap::{Gc, Slot};
use zipp_vm::cell::Foreign;
use zipp_vm::object::lazy::Materializer;
use zipp_vm::realm::RealmRef;
use zipp_vm::store::{BackingStore, Bytes};
use zipp_vm::{Context, JsResult, JsonMode, Obj, PropertyKey, Str, Trace, Tracer, Units, Value, ValueList};

/// Sizes are in characters. A smaller document skips the tape, and a smaller container is built eagerly.
const MIN_DOCUMENT: usize = 2048;
const MIN_CONTAINER: usize = 1024;
/// How many keys are looked for in an object's text, and what share of an array is read, before the rest is built.
const MAX_SEARCHES: usize = 8;
const ELEMENTS_PER_READ: usize = 8;
/// Containers that cover less than one part in this many of their document copy their text out of it.
const MAX_RETAINED_RATIO: usize = 4;

/// Once a program has opened this many of a document's large objects, and read one part in this many of its text, it is
/// taken to be walking all of it. Members are then built eagerly, which is quicker than level by level.
const TRAVERSAL_THRESHOLD: usize = 32;

/// The most that the values of a usual document take, and the size from which the collector is told of them.
const BYTES_PER_CHARACTER: usize = 4;
const MIN_GC_PACING_LENGTH: usize = 128 << 10;

pub fn parse(cx: &mut Context, text: Str) -> JsResult<Value> {
    let caller = match cx.options.json {
        JsonMode::Lazy => Some(0),
        JsonMode::Auto if text.len() >= MIN_DOCUMENT => Readers::get_lazy_caller(cx, text.len()),
        JsonMode::Auto | JsonMode::Eager => None,
    };
    let estimate = (text.len() >= MIN_GC_PACING_LENGTH)
        .then(|| if caller.is_some() { 0 } else { BYTES_PER_CHARACTER * text.len() });
    let gc_deferral = estimate.map(|estimate| {
        cx.collect_before(estimate);
        cx.heap.defer_collection(estimate)
    });
    // The parser also says what is wrong with a text that the tape's pass has rejected.
    let lazy = caller
        .and_then(|caller| Document::scan_document(cx, text, caller))
        .and_then(|whole| LazyContainer::get_container(cx, whole, 0..whole.text.len()));
    let result = lazy.map_or_else(|| parse_eagerly(cx, text, &mut ()), Ok);
    // A call that parses eagerly has been here before. With the deferral covering work on its result, that dies unmarked.
    if let Some(gc_deferral) = gc_deferral {
        cx.heap.finish_deferral(gc_deferral, if caller.is_some() { 0 } else { 2 });
    }
    result
}

/// The calls whose documents were read in full, by a hash of their code and pc, with the longest length recorded.
#[derive(Default, Trace)]
struct Readers([Cell<(usize, usize)>; 31]);

impl Readers {
    /// Returns the code and pc hash of the running call, unless it is known to read documents of about this length in full.
    fn get_lazy_caller(cx: &mut Context, length: usize) -> Option<usize> {
        let mut caller = 0;
        cx.walk_frames(&mut |code, pc| {
            caller = code.get_address() ^ (pc as usize).rotate_right(24);
            code.is_self_hosted()
        });
        let readers = cx.get_extension::<Readers>();
        let (known, longest) = readers.0[caller % readers.0.len()].get();
        (known != caller || length / 8 > longest).then_some(caller)
    }
}

pub(crate) struct Document {
    /// One container, with no white space around it.
    text: Str,
    tape: Gc<Bytes>,
    realm: RealmRef,
    has_escaped_keys: bool,
    is_spaced: bool,
    irregular_blocks: Slot<Option<Gc<Bytes>>>,
    caller: usize,
    built_characters: Cell<usize>,
    built_objects: Cell<usize>,
    /// What the containers that a major collection has reached cover, and the last one's verdict.
    live_characters: Cell<usize>,
    is_mostly_dead: Cell<bool>,
}

// SAFETY: every field that references a cell is traced.
unsafe impl Trace for Document {
    fn trace(&self, tracer: &mut Tracer) {
        [Value::from(self.text), self.tape.into(), self.realm.into()].trace(tracer);
        self.irregular_blocks.trace(tracer);
        if tracer.is_major() {
            tracer.register_weak_sweep();
        }
    }

    fn sweep(&self, _: &mut Context) {
        self.is_mostly_dead.set(self.live_characters.take() < self.text.len() / MAX_RETAINED_RATIO);
    }
}

type DocumentRef = Gc<Foreign<Document>>;

fn copy_words_to_heap(cx: &mut Context, words: &[u32]) -> Gc<Bytes> {
    let bytes = Bytes::new(cx, 4 * words.len(), true);
    for (to, &from) in Bytes::as_words(&bytes).iter().zip(words) {
        to.set(from);
    }
    bytes
}

impl Document {
    fn scan_document(cx: &mut Context, text: Str, caller: usize) -> Option<DocumentRef> {
        let flat = text.to_flat(cx);
        let large = if cx.options.json == JsonMode::Lazy { 0 } else { MIN_CONTAINER };
        let span = either_width!(flat.as_units(), |text| text::trim_whitespace(text, 0..text.len()));
        let tape::Recording { words, has_escaped_keys, is_spaced } =
            either_width!(flat.as_units().slice(span.clone()), |text| tape::record(text, large))?;
        let text = text.substring(cx, span);
        let tape = copy_words_to_heap(cx, &words);
        let (irregular_blocks, built_characters, built_objects, live_characters, is_mostly_dead) = Default::default();
        let realm = cx.realm;
        Some(Foreign::new(
            cx,
            Document {
                text,
                tape,
                realm,
                has_escaped_keys,
                is_spaced,
                irregular_blocks,
                caller,
                built_characters,
                built_objects,
                live_characters,
                is_mostly_dead,
            },
        ))
    }

    fn record_materialized(&self, cx: &mut Context, characters: usize) {
        let before = self.built_characters.replace(self.built_characters.get() + characters);
        if (before..before + characters).contains(&(self.text.len() / 2)) {
            let readers = cx.get_extension::<Readers>();
            readers.0[self.caller % readers.0.len()].set((self.caller, self.text.len()));
        }
    }
}

/// A container on a tape.
#[derive(Clone, Copy)]
pub(crate) struct ContainerLocation {
    document: DocumentRef,
    /// Where its separators start on the tape.
    first: usize,
    pub count: usize,
}

impl ContainerLocation {
    fn from_object(document: DocumentRef, span: Range<usize>) -> Option<ContainerLocation> {
        let separators = tape::get_separators(Bytes::as_words(&document.tape), span.end - 1)?;
        Some(ContainerLocation { document, first: separators.start, count: separators.len() - 1 })
    }

    fn get_separator(self, index: usize) -> usize {
        Bytes::as_words(&self.document.tape)[self.first + index].get() as usize
    }

    pub fn get_span(self) -> Range<usize> {
        self.get_separator(0)..self.get_separator(self.count) + 1
    }

    /// The text of some members, with the commas between them.
    pub fn get_members(self, members: Range<usize>) -> Range<usize> {
        self.get_separator(members.start) + 1..self.get_separator(members.end)
    }

    /// Where the text from `start` on may first differ from what `JSON.stringify` would write for it.
    pub fn get_canonical_end(self, cx: &mut Context, start: usize) -> usize {
        let document = self.document;
        let flat = self.document.text.to_flat(cx);
        if document.is_spaced || document.realm != cx.realm {
            return start;
        }
        let blocks = document.irregular_blocks.get().unwrap_or_else(|| {
            copy_words_to_heap(cx, &either_width!(flat.as_units(), |text| canonical::find_irregular_blocks(text)))
        });
        document.irregular_blocks.set(document, Some(blocks));
        let blocks = Bytes::as_words(&blocks);
        let next = blocks.get(blocks.partition_point(|block| (block.get() as usize) < start / BLOCK));
        next.map_or(usize::MAX, |block| block.get() as usize * BLOCK)
    }

    pub fn get_text(self) -> Str {
        self.document.text
    }

    /// Builds some members, and hands over each one's index, key and value. `known` gives a value that exists already.
    fn build(
        self,
        cx: &mut Context,
        members: Range<usize>,
        known: impl Fn(usize) -> Option<Value>,
        mut accept: impl FnMut(&mut Context, usize, PropertyKey, Value),
    ) {
        let document = self.document;
        let flat = self.document.text.to_flat(cx);
        let is_walked = document.built_objects.get() >= TRAVERSAL_THRESHOLD
            && document.built_characters.get() >= document.text.len() / TRAVERSAL_THRESHOLD;
        let large = match cx.options.json {
            JsonMode::Lazy => 0,
            _ if is_walked => usize::MAX,
            _ => MIN_CONTAINER,
        };
        let estimate = BYTES_PER_CHARACTER * self.get_members(members.clone()).len();
        let gc_deferral = (document.text.len() >= MIN_GC_PACING_LENGTH).then(|| cx.heap.defer_collection(estimate));
        cx.with_realm(document.realm, |cx| {
            either_width!(flat.as_units(), |text| {
                let mut parser = Parser::new(cx, text);
                let has_keys = get_byte_at(text, self.get_separator(0)) == b'{';
                let mut built = 0;
                for index in members {
                    let mut span = self.get_members(index..index + 1);
                    let mut key = PropertyKey::NONE;
                    if has_keys {
                        (key, span.start) = parser.parse_valid_key(cx, span.start);
                    }
                    let lazy = |cx: &mut Context| {
                        (span.len() >= large)
                            .then(|| {
                                LazyContainer::get_container(cx, document, text::trim_whitespace(text, span.clone()))
                            })
                            .flatten()
                    };
                    let value = known(index).or_else(|| lazy(cx)).unwrap_or_else(|| {
                        built += span.len();
                        parser.parse_valid_value(cx, span.start)
                    });
                    accept(cx, index, key, value);
                }
                document.record_materialized(cx, built);
            })
        });
        if let Some(gc_deferral) = gc_deferral {
            cx.heap.finish_deferral(gc_deferral, 1);
        }
    }

    /// The last member of an object that has this key, which needs no escapes.
    fn find_member<U: Unit>(self, text: &[U], key: Units) -> Option<usize> {
        (0..self.count).rev().find(|&index| {
            let start = text::skip_space(text, self.get_separator(index) + 1) + 1;
            get_byte_at(text, start + key.len()) == b'"' && U::as_units(&text[start..start + key.len()]) == key
        })
    }
}

/// What a lazy array or object holds in place of its members.
pub(crate) struct LazyContainer {
    location: Slot<ContainerLocation>,
    reads: Cell<usize>,
    /// The members of an object that have been built, as each one's index and then its value.
    found: Slot<Option<BackingStore>>,
}

// SAFETY: every field that references a cell is traced.
unsafe impl Trace for LazyContainer {
    fn trace(&self, tracer: &mut Tracer) {
        let location = self.location.get();
        location.document.trace(tracer);
        self.found.trace(tracer);
        if tracer.is_major() {
            location.document.live_characters.update(|live| live + location.get_span().len());
            tracer.register_post_gc_callback(LazyContainer::detach_from_dead_document);
        }
    }
}

impl LazyContainer {
    /// A lazy array or object, if the value at `span` is on the tape.
    fn get_container(cx: &mut Context, document: DocumentRef, span: Range<usize>) -> Option<Value> {
        let location = ContainerLocation::from_object(document, span.clone())?;
        let part = Foreign::new(
            cx,
            LazyContainer { location: Slot::new(location), reads: Cell::new(0), found: Slot::new(None) },
        );
        let is_array = document.text.to_flat(cx).as_units().at(span.start) == u16::from(b'[');
        let create = if is_array { Obj::new_lazy_array } else { Obj::new_lazy_object };
        Some(create(cx, &Members, location.count, part.into()).into())
    }

    fn from_object(container: Obj) -> Option<Gc<Foreign<LazyContainer>>> {
        container.get_lazy_state()?.downcast()
    }

    /// Where a lazy container is, and whether all its members are still text.
    pub fn get_location(container: Obj) -> Option<(ContainerLocation, bool)> {
        let part = LazyContainer::from_object(container)?;
        let is_unmodified = match container.as_array() {
            Some(array) => part.reads.get() == 0 && array.len() as usize == part.location.get().count,
            None => part.found.get().is_none(),
        };
        Some((part.location.get(), is_unmodified))
    }

    fn iter_cached(&self) -> impl Iterator<Item = (usize, Value)> {
        let pairs = self
            .found
            .get()
            .into_iter()
            .flat_map(|store| (0..MAX_SEARCHES).map(move |at| (store.get(2 * at), store.get(2 * at + 1))));
        pairs.map_while(|(index, value)| Some((index.as_int()? as usize, value)))
    }

    fn get_cached_value(&self, index: usize) -> Option<Value> {
        self.iter_cached().find(|pair| pair.0 == index).map(|pair| pair.1)
    }

    fn detach_from_dead_document(cx: &mut Context, part: Value) {
        let Some(part) =
            part.downcast::<Foreign<LazyContainer>>().filter(|part| part.location.get().document.is_mostly_dead.get())
        else {
            return;
        };
        let old = part.location.get().document;
        let span = part.location.get().get_span();
        let flat = old.text.to_flat(cx);
        let text = Str::new(cx, flat.as_units().slice(span));
        let new = cx
            .with_realm(old.realm, |cx| Document::scan_document(cx, text, 0))
            .and_then(|new| ContainerLocation::from_object(new, 0..text.len()));
        if let Some(location) = new {
            part.location.set(part, location);
        }
    }
}

struct Members;

impl Materializer for Members {
    fn materialize_element(&self, cx: &mut Context, array: Obj, index: usize) {
        let part = LazyContainer::from_object(array).expect("the array is lazy");
        let location = part.location.get();
        part.reads.update(|reads| reads + 1);
        if part.reads.get() > MAX_SEARCHES + location.count / ELEMENTS_PER_READ || part.reads.get() == location.count {
            return self.materialize_all(cx, array);
        }
        location.build(cx, index..index + 1, |_| None, |_, _, _, value| array.fill_element(index, value));
    }

    fn get_property(&self, cx: &mut Context, object: Obj, key: PropertyKey) -> Option<Option<Value>> {
        let part = LazyContainer::from_object(object).expect("the object is lazy");
        let Some(name) = key.to_value(cx).as_string().map(|name| name.to_flat(cx)) else { return Some(None) };
        let location = part.location.get();
        if part.reads.replace(part.reads.get() + 1) >= MAX_SEARCHES
            || location.document.has_escaped_keys
            || !name.as_units().iter().all(text::is_plain)
        {
            return None;
        }
        let flat = location.document.text.to_flat(cx);
        let Some(index) = either_width!(flat.as_units(), |text| location.find_member(text, name.as_units())) else {
            return Some(None);
        };
        if part.get_cached_value(index).is_none() {
            let store = part.found.get().unwrap_or_else(|| BackingStore::new(cx, 2 * MAX_SEARCHES));
            let at = 2 * part.iter_cached().count();
            part.found.set(part, Some(store));
            location.build(
                cx,
                index..index + 1,
                |_| None,
                |_, _, _, value| {
                    store.set(at, index.into());
                    store.set(at + 1, value);
                },
            );
        }
        Some(part.get_cached_value(index))
    }

    fn get_keys(&self, cx: &mut Context, object: Obj) -> Option<ValueList> {
        let part = LazyContainer::from_object(object).expect("the object is lazy");
        let location = part.location.get();
        if part.reads.replace(part.reads.get() + 1) > 0 {
            return None;
        }
        let flat = location.document.text.to_flat(cx);
        let mut keys = ValueList::new();
        let mut seen = HashSet::with_capacity(location.count);
        either_width!(flat.as_units(), |text| {
            let mut parser = Parser::new(cx, text);
            for index in 0..location.count {
                let key = parser.parse_valid_key(cx, location.get_separator(index) + 1).0;
                // An index is listed out of turn.
                let name = key.as_atom()?;
                if seen.insert(key) {
                    keys.push(cx, name);
                }
            }
        });
        Some(keys)
    }

    fn materialize_all(&self, cx: &mut Context, container: Obj) {
        let part = LazyContainer::from_object(container).expect("the container is lazy");
        let location = part.location.get();
        if container.as_array().is_some() {
            location.build(
                cx,
                0..location.count,
                |index| container.get_dense_element(index),
                |_, index, _, value| container.fill_element(index, value),
            );
            return container.finish_lazy_array();
        }
        let mut entries = ValueList::new();
        location.document.built_objects.update(|count| count + 1);
        location.build(
            cx,
            0..location.count,
            |index| part.get_cached_value(index),
            |cx, _, key, value| {
                entries.push(cx, key.to_compact_value());
                entries.push(cx, value);
            },
        );
        cx.with_realm(location.document.realm, |cx| container.finish_lazy_object(cx, entries.as_chunks().0));
    }
}
