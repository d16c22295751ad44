//! Writes values as JSON text.

use crate::fast_stringify::{FastStringifier, Frame, Keys, Prototypes};
use crate::fields::FieldCache;
use crate::lazy::{ContainerLocation, LazyContainer};
use crate::output::Output;
use hashbrown::HashSet;
use std::rc::Rc;
use zipp_vm::object::{Data, Wrapper};
use zipp_vm::store::BackingStore;
use zipp_vm::string::StringBuilder;
use zipp_vm::{Abrupt, Context, IntoKey, Intrinsic, JsResult, Obj, Str, Trace, Units, Unpacked, Value, ValueList};

/// Cycles among the outermost containers are found by looking, and among deeper ones by a set.
const SCANNED_DEPTH: usize = 16;

/// What `JSON.rawJSON` makes.
#[derive(Trace)]
pub struct RawJson {
    pub text: Str,
}

impl Data for RawJson {
    const NAME: &'static str = "RawJSON";
}

struct Writer {
    out: Output,
    replacer: Option<Value>,
    allowlist: Option<(BackingStore, usize)>,
    gap: StringBuilder,
    has_gap: bool,
    /// The containers around the one being written.
    frames: Vec<Frame>,
    fields: Rc<FieldCache>,
    /// Three values for each of the outer frames, which keep it alive. A frame needs them only once user
    /// code has run, since until then its parent holds it.
    roots: ValueList,
    deep: HashSet<Obj>,
    prototypes: Prototypes,
}

/// <https://tc39.es/ecma262/#sec-json.stringify>
pub fn stringify(cx: &mut Context, value: Value, replacer: Value, space: Value) -> JsResult<Option<Str>> {
    let (gap, frames, roots, deep) = Default::default();
    let out = Output::new(cx);
    let fields = cx.get_extension();
    let mut writer = Writer {
        out,
        replacer: None,
        allowlist: None,
        gap,
        has_gap: false,
        frames,
        fields,
        roots,
        deep,
        prototypes: Prototypes::default(),
    };
    let mut holder = Value::UNDEFINED;
    let name = cx.atoms.empty.into();
    if replacer.is_callable() {
        writer.replacer = Some(replacer);
        holder = Obj::from_entries(cx, &[[name, value]])?.into();
    } else if replacer.is_array(cx)? {
        writer.allowlist = Some(build_allowlist(cx, replacer)?);
    }
    writer.set_gap(cx, space)?;
    let Some(value) = writer.prepare_value(cx, holder, name, value)? else { return Ok(None) };
    writer.write_value(cx, name, value)?;
    while !writer.frames.is_empty() {
        writer.write_plain(cx)?;
        writer.write_next_member(cx)?;
    }
    if let Some(cell) = value.as_cell() {
        zipp_heap::keep_alive(cell);
    }
    writer.out.finish(cx).map(Some)
}

fn build_allowlist(cx: &mut Context, list: Value) -> JsResult<(BackingStore, usize)> {
    let list = list.to_object(cx)?;
    let mut keys = ValueList::new();
    let mut seen = HashSet::new();
    for index in 0..list.get_array_like_length(cx)? {
        cx.poll()?;
        let item = list.get(cx, index)?;
        let primitive = item.as_instance::<Wrapper>().map_or(item, |wrapper| wrapper.value);
        if primitive.is_string() || primitive.is_number() {
            let key = item.to_string(cx)?.into_key(cx);
            if seen.insert(key) {
                keys.push(cx, key.to_compact_value());
            }
        }
    }
    Ok((keys.into_store(cx), seen.len()))
}

/// The primitive that a wrapper stands for.
fn unbox_primitive(cx: &mut Context, value: Value) -> JsResult<Value> {
    match value.as_instance::<Wrapper>().map(|wrapper| wrapper.value) {
        Some(inner) if inner.is_number() => value.to_number(cx).map(Value::from_number),
        Some(inner) if inner.is_string() => value.to_string(cx).map(Value::from),
        Some(inner) if inner.as_symbol().is_none() => Ok(inner),
        _ => Ok(value),
    }
}

impl Writer {
    fn set_gap(&mut self, cx: &mut Context, space: Value) -> JsResult<()> {
        match unbox_primitive(cx, space)?.unpack() {
            Unpacked::Number(width) => self.gap.push(Units::Latin1(&[b' '; 10][..(width as usize).min(10)])),
            Unpacked::String(text) => self.gap.push(text.to_flat(cx).as_units().slice(0..text.len().min(10))),
            _ => {}
        }
        self.has_gap = !self.gap.as_units().is_empty();
        Ok(())
    }

    fn new_line(&mut self) {
        if self.has_gap {
            self.out.write_byte(b'\n');
            for _ in 0..self.frames.len() {
                self.out.write_units(self.gap.as_units());
            }
        }
    }

    /// Call before user code may run.
    fn root_value(&mut self, cx: &mut Context) {
        self.prototypes = Prototypes::default();
        for frame in &self.frames[self.roots.len() / 3..] {
            let keys = match &frame.keys {
                Keys::Indexes => Value::UNDEFINED,
                Keys::Fields(fields) => fields.shape.into(),
                Keys::List(list) => (*list).into(),
            };
            for value in [keys, frame.object.into(), frame.name] {
                self.roots.push(cx, value);
            }
        }
    }

    /// Whether text that has not been built may be copied, if it is canonical.
    fn may_copy(&mut self, cx: &mut Context) -> bool {
        let [objects, arrays] =
            [Intrinsic::ObjectPrototype, Intrinsic::ArrayPrototype].map(|intrinsic| Some(cx.get_intrinsic(intrinsic)));
        self.replacer.is_none()
            && self.allowlist.is_none()
            && !self.has_gap
            && self.prototypes.have_no_to_json(cx, objects, false)
            && self.prototypes.have_no_to_json(cx, arrays, true)
    }

    /// Applies `toJSON` and the replacer, and returns what is to be written, if anything.
    fn prepare_value(
        &mut self,
        cx: &mut Context,
        holder: Value,
        name: Value,
        mut value: Value,
    ) -> JsResult<Option<Value>> {
        if value.is_object() || value.as_bigint().is_some() || self.replacer.is_some() {
            self.root_value(cx);
            let mut method = Value::UNDEFINED;
            if value.is_object() || value.as_bigint().is_some() {
                method = value.get(cx, cx.keys.to_json)?;
            }
            if method.is_callable() {
                let name = name.to_string(cx)?.into();
                value = method.call(cx, value, &[name])?;
            }
            if let Some(replacer) = self.replacer {
                let name = name.to_string(cx)?.into();
                value = replacer.call(cx, holder, &[name, value])?;
            }
            value = unbox_primitive(cx, value)?;
        }
        Ok((!value.is_undefined() && !value.is_callable() && value.as_symbol().is_none()).then_some(value))
    }

    /// Writes members of the innermost container, for as long as that needs no user code.
    fn write_plain(&mut self, cx: &mut Context) -> JsResult<()> {
        let spaces = match self.gap.as_units() {
            _ if self.replacer.is_some() || self.allowlist.is_some() => return Ok(()),
            Units::Latin1(gap) if gap.iter().all(|&byte| byte == b' ') => gap.len(),
            _ => return Ok(()),
        };
        let (depth, Some(frame)) = (self.frames.len(), self.frames.last_mut()) else { return Ok(()) };
        let mut plain = FastStringifier {
            out: &mut self.out,
            fields: &self.fields,
            prototypes: &mut self.prototypes,
            spaces,
            unfinished: Vec::new(),
        };
        plain.resume(cx, frame, depth);
        for frame in plain.unfinished.into_iter().rev() {
            self.check_nesting(cx, frame.name, frame.object)?;
            self.frames.push(frame);
        }
        Ok(())
    }

    fn write_separator(&mut self) {
        if self.frames.last_mut().is_some_and(|frame| !std::mem::take(&mut frame.is_empty)) {
            self.out.write_byte(b',');
        }
        self.new_line();
    }

    /// Copies the elements of the innermost array from `first` on that are still text, and counts them.
    fn copy_elements(
        &mut self,
        cx: &mut Context,
        array: Obj,
        location: ContainerLocation,
        first: usize,
    ) -> JsResult<usize> {
        let is_text = |index: usize| index < location.count && array.get_dense_element(index).is_none();
        if !is_text(first) || !self.may_copy(cx) {
            return Ok(0);
        }
        let end = location.get_canonical_end(cx, location.get_members(first..first).start);
        let count =
            (first..).take_while(|&index| is_text(index) && location.get_members(index..index + 1).end <= end).count();
        if count > 0 {
            self.write_separator();
            self.out.write_substring(cx, location.get_text(), location.get_members(first..first + count))?;
        }
        Ok(count)
    }

    /// Writes the next member of the innermost container, or closes it.
    fn write_next_member(&mut self, cx: &mut Context) -> JsResult<()> {
        let depth = self.frames.len() - 1;
        let Frame { object, next, count, .. } = self.frames[depth];
        if next == count {
            self.close_container();
            return Ok(());
        }
        let (name, is_array) = match &self.frames[depth].keys {
            Keys::Indexes => (next.into(), true),
            Keys::List(list) => (list.get(next as usize), false),
            Keys::Fields(fields) => (fields.list[next as usize].name, false),
        };
        if let Some((location, _)) = LazyContainer::get_location(object).filter(|_| is_array)
            && let copied @ 1.. = self.copy_elements(cx, object, location, next as usize)?
        {
            self.frames[depth].next += copied as u64;
            return self.out.check_length(cx);
        }
        self.frames[depth].next += 1;
        self.root_value(cx);
        let value = cx.poll().and_then(|()| name.to_property_key(cx)).and_then(|key| object.get(cx, key))?;
        let Some(value) = self.prepare_value(cx, object.into(), name, value)?.or(is_array.then_some(Value::NULL))
        else {
            return Ok(());
        };
        self.write_separator();
        if !is_array {
            let name = name.to_string(cx)?;
            self.out.write_quoted(name.to_flat(cx).as_units());
            self.out.reserve().prefix(*b": ", 1 + usize::from(self.has_gap));
        }
        self.write_value(cx, name, value)?;
        self.out.check_length(cx)
    }

    /// Writes a value that has been prepared, or opens it.
    fn write_value(&mut self, cx: &mut Context, name: Value, value: Value) -> JsResult<()> {
        let Some(object) = value.as_object() else {
            return if self.out.write_primitive(cx, value) {
                Ok(())
            } else {
                Err(cx.throw_type_error("Do not know how to serialize a BigInt"))
            };
        };
        if let Some(raw) = object.as_instance::<RawJson>() {
            self.out.write_units(raw.text.to_flat(cx).as_units());
            return Ok(());
        }
        if let Some((location, true)) = LazyContainer::get_location(object)
            && self.may_copy(cx)
            && location.get_canonical_end(cx, location.get_span().start) >= location.get_span().end
        {
            return self.out.write_substring(cx, location.get_text(), location.get_span());
        }
        self.check_nesting(cx, name, object)?;
        let (keys, count) = if value.is_array(cx)? {
            (Keys::Indexes, object.get_array_like_length(cx)?)
        } else if let Some((list, count)) = self.allowlist {
            (Keys::List(list), count as u64)
        } else if let Some(fields) = {
            object.materialize(cx);
            self.fields.get_or_create(cx, object)
        } {
            (Keys::Fields(fields.clone()), fields.list.len() as u64)
        } else {
            let list = object.get_enumerable_keys(cx)?;
            let count = list.len() as u64;
            (Keys::List(list.into_store(cx)), count)
        };
        let retained = if let Keys::List(list) = keys { Some(list.0) } else { None };
        self.open_container(name, object, keys, count);
        self.root_value(cx);
        retained.into_iter().map(|list| list.erase_type()).chain(value.as_cell()).for_each(zipp_heap::keep_alive);
        Ok(())
    }

    #[inline(always)]
    fn check_nesting(&mut self, cx: &mut Context, name: Value, object: Obj) -> JsResult<()> {
        if self.frames.iter().take(SCANNED_DEPTH).any(|frame| frame.object == object)
            || (self.frames.len() >= SCANNED_DEPTH && !self.deep.insert(object))
        {
            return Err(self.throw_circular_error(cx, name, object));
        }
        crate::check_depth(cx, self.frames.len()).and_then(|()| self.out.check_length(cx))
    }

    #[inline(always)]
    fn open_container(&mut self, name: Value, object: Obj, keys: Keys, count: u64) {
        self.out.write_byte(if matches!(keys, Keys::Indexes) { b'[' } else { b'{' });
        self.frames.push(Frame { object, keys, next: 0, count, is_empty: true, name });
    }

    fn close_container(&mut self) {
        let frame = self.frames.pop().expect("a container is open");
        self.roots.truncate(3 * self.frames.len());
        if self.frames.len() >= SCANNED_DEPTH {
            self.deep.remove(&frame.object);
        }
        if !frame.is_empty {
            self.new_line();
        }
        self.out.write_byte(if matches!(frame.keys, Keys::Indexes) { b']' } else { b'}' });
    }

    #[cold]
    fn throw_circular_error(&self, cx: &mut Context, name: Value, object: Obj) -> Abrupt {
        let class = |cx: &mut Context, object: Obj| {
            format!("object with constructor '{}'", object.get_constructor_name(cx).as_deref().unwrap_or("Object"))
        };
        let link = |cx: &mut Context, name: Value| match name.to_display_string(cx) {
            index if name.is_number() => format!("index {index}"),
            name => format!("property '{name}'"),
        };
        let path = &self.frames[self.frames.iter().take_while(|frame| frame.object != object).count() + 1..];
        let mut message = format!("Converting circular structure to JSON\n    --> starting at {}", class(cx, object));
        for (index, frame) in path.iter().enumerate() {
            if index < 2 || index == path.len() - 1 {
                message += &format!("\n    |     {} -> {}", link(cx, frame.name), class(cx, frame.object));
            } else if index == 2 {
                message += "\n    |     ...";
            }
        }
        message += &format!("\n    --- {} closes the circle", link(cx, name));
        cx.throw_type_error(&message)
    }
}
