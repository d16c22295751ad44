//! Passes a parsed document through a reviver, with the source text of each untouched primitive.

use crate::parse::{Observer, parse_eagerly};
use hashbrown::HashMap;
use std::ops::Range;
use zipp_vm::*;

/// What the parser put in each property, and from which text.
#[derive(Default)]
struct SourceSpans {
    members: HashMap<(Obj, PropertyKey), (Value, Range<usize>)>,
    /// The spans of the values whose container is still open.
    spans: Vec<Range<usize>>,
    /// Keeps everything in `members` alive.
    roots: ValueList,
}

impl Observer for SourceSpans {
    fn parse_value(&mut self, span: Range<usize>) {
        self.spans.push(span);
    }

    fn parse_container(&mut self, cx: &mut Context, container: Obj, members: &[Value]) {
        for &member in members.iter() {
            self.roots.push(cx, member);
        }
        let members = members.chunks(if container.as_array().is_some() { 1 } else { 2 });
        let spans = self.spans.drain(self.spans.len() - members.len()..);
        for (index, (member, span)) in members.zip(spans).enumerate() {
            let key = if let [key, _] = *member { key } else { index.into() };
            let key = key.to_property_key(cx).expect("it is a key already");
            self.members.insert((container, key), (member[member.len() - 1], span));
        }
    }
}

struct Reviver {
    text: Str,
    reviver: Value,
    source_spans: SourceSpans,
    source_key: PropertyKey,
}

/// <https://tc39.es/ecma262/#sec-json.parse>
#[inline(never)]
pub fn parse_and_revive(cx: &mut Context, text: Str, reviver: Value) -> JsResult<Value> {
    let mut origins = SourceSpans::default();
    let name = "".into_key(cx);
    let entry = [name.to_compact_value(), parse_eagerly(cx, text, &mut origins)?];
    let root = Obj::from_entries(cx, &[entry])?;
    origins.parse_container(cx, root, &entry);
    Reviver { text, reviver, source_spans: origins, source_key: "source".into_key(cx) }
        .revive_property(cx, root, name, true)
}

impl Reviver {
    /// <https://tc39.es/ecma262/#sec-internalizejsonproperty>. `in_place` says that `holder` is where the parser put it.
    fn revive_property(&self, cx: &mut Context, holder: Obj, name: PropertyKey, in_place: bool) -> JsResult<Value> {
        cx.poll()?;
        let value = holder.get(cx, name)?;
        let origin =
            self.source_spans.members.get(&(holder, name)).filter(|origin| in_place && origin.0.same_value(cx, value));
        let context = Obj::new_plain(cx, 1);
        if let Some(object) = value.as_object() {
            let revive = |cx: &mut Context, key: Value| {
                let key = key.to_property_key(cx)?;
                match self.revive_property(cx, object, key, origin.is_some())? {
                    Value::UNDEFINED => object.delete(cx, key),
                    revived => object.try_create_data_property(cx, key, revived),
                }
                .map(drop)
            };
            if value.is_array(cx)? {
                for index in 0..object.get_array_like_length(cx)? {
                    revive(cx, index.into())?;
                }
            } else {
                for &key in object.get_enumerable_keys(cx)?.iter() {
                    revive(cx, key)?;
                }
            }
        } else if let Some((_, span)) = origin {
            let source = self.text.substring(cx, span.clone());
            context.init(cx, self.source_key, source, Attributes::DEFAULT);
        }
        let name = name.to_value(cx);
        self.reviver.call(cx, holder.into(), &[name, value, context.into()])
    }
}
