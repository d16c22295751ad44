//! <https://tc39.es/ecma402/#segmenter-objects>

use crate::locale::Resolved;
use crate::service::*;
use icu_segmenter::options::{SentenceBreakOptions, WordBreakOptions};
use icu_segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};
use std::cell::Cell;
use zipp_builtins::options::OptionBag;
use zipp_vm::store::BackingStore;
use zipp_vm::*;

enum Rules {
    Grapheme,
    Word(Box<WordSegmenter>),
    Sentence(Box<SentenceSegmenter>),
}

pub struct Segmenter {
    resolved: Resolved,
    granularity: &'static str,
    rules: Rules,
}

service!(Segmenter SegmenterPrototype 0 Throws [
    Prop::method("segment", 1, |cx, this, args| with(cx, this, |cx, segmenter: &Segmenter| {
        let segments = args.get(0).to_string(cx).and_then(|text| segmenter.segment(cx, text))?;
        let prototype = cx.get_intrinsic(Intrinsic::SegmentsPrototype);
        Ok(Instance::new(cx, prototype, segments).into())
    })),
]);

impl Segmenter {
    fn new(cx: &mut Context, locales: Value, options: Value) -> JsResult<Segmenter> {
        let (resolved, options) = Resolved::new(cx, locales, options, OptionBag::new)?;
        let granularity = options.get_enum_or_default(cx, "granularity", &["grapheme", "word", "sentence"])?;
        let (mut words, mut sentences) = (WordBreakOptions::default(), SentenceBreakOptions::default());
        (words.content_locale, sentences.content_locale) = (Some(&resolved.locale.id), Some(&resolved.locale.id));
        let rules = match granularity {
            "word" => WordSegmenter::try_new_dictionary(words).map(|rules| Rules::Word(rules.into())),
            "sentence" => SentenceSegmenter::try_new(sentences).map(|rules| Rules::Sentence(rules.into())),
            _ => Ok(Rules::Grapheme),
        };
        Ok(Segmenter { resolved, granularity, rules: rules.map_err(|_| throw_missing_data(cx))? })
    }

    fn get_resolved_options<'a>(&self, record: ObjectBuilder<'a>) -> ObjectBuilder<'a> {
        record.set("locale", &*self.resolved.get_tag()).set("granularity", self.granularity)
    }

    fn segment(&self, cx: &mut Context, text: Str) -> JsResult<Segments> {
        cx.reserve(8 * text.len())?;
        let (flat, mut breaks) = (text.to_flat(cx), ValueList::new());
        let add = |(at, is_word): (usize, bool)| breaks.push(cx, 2 * at + usize::from(is_word));
        macro_rules! each_break {
            ($rules:expr, |$found:ident| $breaks:expr) => {
                match flat.as_units() {
                    Units::Latin1(units) => {
                        let $found = $rules.segment_latin1(units);
                        $breaks.for_each(add)
                    }
                    Units::Utf16(units) => {
                        let $found = $rules.segment_utf16(units);
                        $breaks.for_each(add)
                    }
                }
            };
        }
        match &self.rules {
            Rules::Grapheme => each_break!(GraphemeClusterSegmenter::new(), |found| found.map(|at| (at, false))),
            Rules::Sentence(rules) => each_break!(rules.as_borrowed(), |found| found.map(|at| (at, false))),
            Rules::Word(rules) => {
                each_break!(rules.as_borrowed(), |found| found
                    .iter_with_word_type()
                    .map(|(at, kind)| (at, kind.is_word_like())))
            }
        }
        Ok(Segments { text, count: breaks.len(), breaks: breaks.into_store(cx), has_words: self.granularity == "word" })
    }
}

#[derive(Clone, Copy, Trace)]
struct Segments {
    text: Str,
    /// Twice the position of each break, from the start of the text, plus one if a word ends there.
    breaks: BackingStore,
    count: usize,
    has_words: bool,
}

impl Data for Segments {
    const NAME: &'static str = "Segments";
}

fn get_position(mark: Value) -> usize {
    mark.as_number().unwrap_or_default() as usize / 2
}

impl Segments {
    /// The segment that ends at this break.
    fn get_resolved_options(self, cx: &mut Context, index: usize) -> Option<Value> {
        let [start, end] =
            (1..self.count).contains(&index).then(|| [index - 1, index].map(|at| self.breaks.get(at)))?;
        let segment = self.text.substring(cx, get_position(start)..get_position(end));
        let record = ObjectBuilder::new(cx).set("segment", Value::from(segment)).set("index", get_position(start));
        let is_word = self.has_words.then(|| end.as_number().is_some_and(|mark| mark % 2.0 == 1.0));
        Some(record.set("input", Value::from(self.text)).set("isWordLike", is_word).finish())
    }
}

pub static SEGMENTS_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("containing", 1, |cx, this, args| {
        let (segments, at) = (**this.require_instance::<Segments>(cx)?, args.get(0).to_integer_or_infinity(cx)?);
        let index = segments.breaks.find_partition_point(segments.count, |mark| get_position(mark) as f64 <= at);
        Ok(segments.get_resolved_options(cx, index).unwrap_or_default())
    }),
    Prop::method("[Symbol.iterator]", 0, |cx, this, _| {
        let (segments, prototype) =
            (**this.require_instance::<Segments>(cx)?, cx.get_intrinsic(Intrinsic::SegmentIteratorPrototype));
        Ok(Instance::new(cx, prototype, SegmentIterator { segments, next: Cell::new(1) }).into())
    }),
]]);

#[derive(Trace)]
struct SegmentIterator {
    segments: Segments,
    next: Cell<usize>,
}

impl Data for SegmentIterator {
    const NAME: &'static str = "Segmenter String Iterator";
}

pub static ITERATOR_PROTOTYPE: IntrinsicSpec = IntrinsicSpec::object(&[&[
    Prop::method("next", 0, |cx, this, _| {
        let iterator = this.require_instance::<SegmentIterator>(cx)?;
        let segment = iterator.segments.get_resolved_options(cx, iterator.next.replace(iterator.next.get() + 1));
        Ok(cx.create_iterator_result(segment.unwrap_or_default(), segment.is_none()))
    }),
    Prop::tag(SegmentIterator::NAME),
]])
.with_parent(Intrinsic::IteratorPrototype);
