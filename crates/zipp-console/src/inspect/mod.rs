//! Values as Node's `util.inspect` shows them: the walk, primitives, properties and line breaking.

mod error;
mod items;
mod options;
mod outline;

pub use options::{InspectOptions, get_custom_symbol, get_inspect_function};

use crate::layout::{self, format_count, get_utf16_length, indent_lines, quote};
use outline::{Contents, Outline};
use zipp_vm::object::Array;
use zipp_vm::*;

/// The output length after which objects are no longer expanded.
const BUDGET: usize = 1 << 27;

struct Inspector {
    options: InspectOptions,
    /// The objects being formatted, outermost first.
    path: ValueList,
    /// The objects that contain themselves.
    cycles: ValueList,
    indent: usize,
    /// The depth of the object that was opened last.
    latest_depth: usize,
    written: usize,
}

pub fn inspect(cx: &mut Context, value: Value, options: InspectOptions) -> JsResult<String> {
    let (path, cycles) = (ValueList::new(), ValueList::new());
    Inspector { options, path, cycles, indent: 0, latest_depth: 0, written: 0 }.format_value(cx, value)
}

fn get_class(object: Obj) -> &'static str {
    object.get_class().map_or("", |class| class.name)
}

impl Inspector {
    fn apply_style(&self, cx: &mut Context, text: impl Into<String>, style: &str) -> JsResult<String> {
        if self.options.colors { crate::style::apply_color(cx, text.into(), style) } else { Ok(text.into()) }
    }

    fn is_classic(&self) -> bool {
        self.options.compact == Value::TRUE
    }

    fn format_nested(&mut self, cx: &mut Context, value: Value, indent: usize) -> JsResult<String> {
        self.indent += indent;
        let text = self.format_value(cx, value);
        self.indent -= indent;
        text
    }

    fn format_value(&mut self, cx: &mut Context, value: Value) -> JsResult<String> {
        let digits = |text: String| if self.options.numeric_separator { layout::separate_digits(&text) } else { text };
        let (text, style) = match value.unpack() {
            Unpacked::String(text) => return self.format_string(cx, text),
            Unpacked::Object(object) => return cx.poll().and_then(|()| self.format_reference(cx, object, value)),
            Unpacked::Number(number) if number == 0.0 && number.is_sign_negative() => ("-0".into(), "number"),
            Unpacked::Number(_) => (digits(value.to_display_string(cx)), "number"),
            Unpacked::BigInt(big) => (digits(big.value.to_string()) + "n", "bigint"),
            Unpacked::Symbol(_) => (value.to_display_string(cx), "symbol"),
            Unpacked::Bool(_) => (value.to_display_string(cx), "boolean"),
            Unpacked::Null => ("null".into(), "null"),
            Unpacked::Undefined => ("undefined".into(), "undefined"),
        };
        self.apply_style(cx, text, style)
    }

    fn format_string(&mut self, cx: &mut Context, text: Str) -> JsResult<String> {
        let (flat, formatted) = (text.to_flat(cx), text.len().min(self.options.max_string_length as usize));
        let splits = !self.is_classic()
            && formatted > 16
            && formatted as f64 > self.options.break_length - self.indent as f64 - 4.0;
        let ends =
            (1..formatted).filter(|&end| splits && flat.as_units().at(end - 1) == u16::from(b'\n')).chain([formatted]);
        let (mut lines, mut start) = (Vec::new(), 0);
        for end in ends {
            lines.push(self.apply_style(cx, quote(flat.as_units().slice(start..end)), "string")?);
            start = end;
        }
        let rest = if formatted < text.len() {
            format!("... {}", format_count(text.len() - formatted, "more character"))
        } else {
            String::new()
        };
        Ok(lines.join(&format!(" +\n{:1$}", "", self.indent + 2)) + &rest)
    }

    /// `receiver` is the outermost proxy around the object, or the object.
    fn format_reference(&mut self, cx: &mut Context, object: Obj, receiver: Value) -> JsResult<String> {
        if let Some(proxy) = object.get_exotic().filter(|_| get_class(object) == "Proxy") {
            let target = cx.poll().map(|()| proxy.get_target(cx, object))?;
            let Ok(Some(target)) = cx.catch_completion(target)? else {
                return self.apply_style(cx, "<Revoked Proxy>", "special");
            };
            let inner = self.format_reference(cx, target, receiver)?;
            return Ok(self.apply_style(cx, "Proxy(", "special")? + &inner + &self.apply_style(cx, ")", "special")?);
        }
        if self.options.custom_inspect
            && let Some(text) = self.format_custom(cx, object, receiver)?
        {
            return Ok(text);
        }
        if self.path.contains(&object.into()) {
            if !self.cycles.contains(&object.into()) {
                self.cycles.push(cx, object);
            }
            return self.apply_style(
                cx,
                format!("[Circular *{}]", self.get_cycle_number(object).unwrap_or(0)),
                "special",
            );
        }
        self.format_object(cx, object)
    }

    fn get_cycle_number(&self, object: Obj) -> Option<usize> {
        self.cycles.iter().position(|&other| other == object.into()).map(|index| index + 1)
    }

    fn format_custom(&mut self, cx: &mut Context, object: Obj, receiver: Value) -> JsResult<Option<String>> {
        let key = get_custom_symbol(cx);
        let method = object.get(cx, key)?;
        if !method.is_callable() || method == get_inspect_function(cx).into() {
            return Ok(None);
        }
        let constructor = object.get_own_property(cx, cx.keys.constructor)?.and_then(|own| own.value.as_object());
        if constructor.map(|constructor| constructor.get(cx, cx.keys.prototype)).transpose()? == Some(object.into()) {
            return Ok(None);
        }
        let depth = self.options.depth - self.path.len() as f64;
        let (options, function) = (InspectOptions { depth, ..self.options }.to_object(cx)?, get_inspect_function(cx));
        let result = method.call(cx, receiver, &[depth.into(), options.into(), function.into()])?;
        match result.as_string() {
            Some(text) => Ok(Some(indent_lines(&text.to_utf8(cx), self.indent))),
            None => (result != receiver).then(|| self.format_value(cx, result)).transpose(),
        }
    }

    fn format_object(&mut self, cx: &mut Context, object: Obj) -> JsResult<String> {
        let (mut outline, depth) = (self.create_outline(cx, object)?, self.path.len());
        if outline.keys.is_empty() && outline.inherited.is_empty() && outline.is_bare() {
            let [open, close] = outline.get_braces();
            return Ok(if outline.base.is_empty() { format!("{}{open}{close}", outline.prefix) } else { outline.base });
        }
        if depth as f64 > self.options.depth || self.written > BUDGET {
            let name = outline.name.describe(None);
            return self.apply_style(
                cx,
                if outline.name.constructor.is_some() { format!("[{name}]") } else { name },
                "special",
            );
        }
        self.path.push(cx, object);
        self.latest_depth = depth;
        let (mut items, all_numbers) = self.format_items(cx, object, &outline.contents)?;
        let (listed, is_list) = (items.len(), matches!(outline.contents, Contents::Elements(_)));
        for &key in outline.keys.iter() {
            let key = key.to_property_key(cx)?;
            items.push(self.format_property(cx, object, object, key, is_list)?);
        }
        for pair in outline.inherited.chunks(2) {
            let (holder, key) = (pair[0].to_object(cx)?, pair[1].to_property_key(cx)?);
            let text = self.format_property(cx, holder, object, key, is_list)?;
            items.push(if self.options.colors { format!("\x1b[2m{text}\x1b[22m") } else { text });
        }
        self.path.pop();
        if let Some(number) = self.get_cycle_number(object) {
            let mark = self.apply_style(cx, format!("<ref *{number}>"), "special")? + " ";
            let target = if outline.base.is_empty() { &mut outline.prefix } else { &mut outline.base };
            target.insert_str(0, &mark);
        }
        self.sort(cx, &mut items[if is_list { listed } else { 0 }..])?;
        let count = items.len();
        if let Contents::Elements(length) = outline.contents
            && count > 6
            && self.get_remaining_depth() >= 1.0
        {
            let (capacity, maximum) = (
                (self.options.break_length as usize).saturating_sub(self.indent),
                ((self.get_remaining_depth() * 4.0) as usize).min(15),
            );
            let has_rest = (self.options.max_array_length as usize) < count;
            layout::group_in_columns(
                &mut items,
                count - usize::from(has_rest),
                capacity,
                maximum,
                all_numbers && count <= length,
            );
        }
        let may_join = items.len() == count && ((self.latest_depth - depth) as f64) < self.get_remaining_depth();
        let text = self.format_with_braces(&outline, &items, may_join);
        // Each level copies the text of those below it.
        self.written += if self.latest_depth == depth { text.len() } else { text.len() / 8 };
        Ok(text)
    }

    /// Returns the number of inner levels that may share a line.
    fn get_remaining_depth(&self) -> f64 {
        self.options.compact.as_number().unwrap_or(0.0)
    }

    fn sort(&self, cx: &mut Context, items: &mut [String]) -> JsResult<()> {
        if self.options.sorted.is_callable() {
            let list = Array::from_values(cx, &[]);
            items
                .iter()
                .try_for_each(|item| crate::format::to_string(cx, item).and_then(|item| list.push(cx, item)))?;
            Value::from(list).invoke(cx, "sort", &[self.options.sorted])?;
            for (item, index) in items.iter_mut().zip(0u64..) {
                *item = list.get(cx, index)?.to_display_string(cx);
            }
        } else if self.options.sorted.to_boolean() {
            items.sort_by(|left, right| left.encode_utf16().cmp(right.encode_utf16()));
        }
        Ok(())
    }

    fn format_with_braces(&self, outline: &Outline, items: &[String], may_join: bool) -> String {
        let (Outline { base, prefix, .. }, [open, close]) = (outline, outline.get_braces());
        let get_total = || items.iter().map(|item| get_utf16_length(item) + 1).sum::<usize>();
        let fits = |extra: usize| (get_total() + extra) as f64 <= self.options.break_length && !base.contains('\n');
        let (line, space) = (format!("\n{:1$}", "", self.indent), if base.is_empty() { "" } else { " " });
        let (joined, stacked) = (|| items.join(", "), || items.join(&format!(",{line}  ")));
        if self.is_classic() && fits(0) {
            format!("{prefix}{open}{space}{base} {} {close}", joined())
        } else if self.is_classic() {
            let gap = if base.is_empty() && prefix.is_empty() { " ".into() } else { format!("{space}{base}{line}  ") };
            format!("{prefix}{open}{gap}{} {close}", stacked())
        } else if may_join
            && !items.iter().any(|item| item.contains('\n'))
            && fits(items.len() + self.indent + get_utf16_length(prefix) + get_utf16_length(base) + 11)
        {
            format!("{base}{space}{prefix}{open} {} {close}", joined())
        } else {
            format!("{base}{space}{prefix}{open}{line}  {}{line}{close}", stacked())
        }
    }

    fn format_property(
        &mut self,
        cx: &mut Context,
        holder: Obj,
        receiver: Obj,
        key: PropertyKey,
        in_list: bool,
    ) -> JsResult<String> {
        let own = holder.get_own_property(cx, key);
        let (text, is_enumerable) = match cx.catch_completion(own)? {
            Ok(Some(own)) => {
                let indent = if self.is_classic() && !in_list { 3 } else { 2 };
                let text = self.format_property_value(cx, own, receiver, indent)?;
                let wraps = indent == 3 && self.options.break_length < layout::get_display_width(&text) as f64;
                (
                    if wraps { format!("\n{:1$}{text}", "", self.indent + 3) } else { format!(" {text}") },
                    own.is_enumerable(),
                )
            }
            // An error's `cause` may be inherited, and a typed array's sizes are.
            Ok(None) => {
                (format!(" {}", holder.get(cx, key).and_then(|value| self.format_nested(cx, value, 2))?), false)
            }
            Err(_) => (format!(" {}", self.apply_style(cx, "<uninitialized>", "special")?), true),
        };
        let label = key.to_display_string(cx);
        let is_word = label.starts_with(|c: char| !c.is_ascii_digit())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let label = match key.to_value(cx).as_string() {
            None => self.apply_style(cx, label, "symbol")?,
            Some(_) if label == "__proto__" && is_enumerable => "['__proto__']".into(),
            Some(_) if is_word => label,
            Some(name) => {
                let quoted = quote(name.to_flat(cx).as_units());
                self.apply_style(cx, quoted, "string")?
            }
        };
        Ok(if is_enumerable { format!("{label}:{text}") } else { format!("[{label}]:{text}") })
    }

    fn format_property_value(
        &mut self,
        cx: &mut Context,
        own: Property,
        receiver: Obj,
        indent: usize,
    ) -> JsResult<String> {
        let Some(pair) = own.as_accessor() else { return self.format_nested(cx, own.value, indent) };
        let label = match (pair.getter.is_object(), pair.setter.is_object()) {
            (true, true) => "Getter/Setter",
            (true, false) => "Getter",
            (false, true) => return self.apply_style(cx, "[Setter]", "special"),
            (false, false) => return self.format_value(cx, Value::UNDEFINED),
        };
        let getter_mode = self.options.getters.to_display_string(cx);
        if getter_mode != "true" && getter_mode != if pair.setter.is_object() { "set" } else { "get" } {
            return self.apply_style(cx, format!("[{label}]"), "special");
        }
        let read = own.read(cx, receiver.into());
        let text = match cx.catch_completion(read)? {
            Ok(value) if value.is_object() => {
                return Ok(self.apply_style(cx, format!("[{label}]"), "special")?
                    + " "
                    + &self.format_nested(cx, value, 2)?);
            }
            Ok(value) => self.format_nested(cx, value, 2)?,
            Err(error) => format!("<Inspection threw ({})>", self.format_nested(cx, error, 2)?),
        };
        Ok(self.apply_style(cx, format!("[{label}:"), "special")?
            + " "
            + &text
            + &self.apply_style(cx, "]", "special")?)
    }
}
