//! The classification of an object: its kind, its name, and the keys to print.

use super::{InspectOptions, Inspector, get_class};
use zipp_vm::function::Closure;
use zipp_vm::object::Wrapper;
use zipp_vm::object::typed::{Buffer, TypedArray};
use zipp_vm::*;

pub(super) struct Name {
    /// `None` if the object has no prototype.
    pub constructor: Option<String>,
    pub tag: String,
    pub fallback: String,
}

impl Name {
    pub fn describe(&self, size: Option<usize>) -> String {
        let (size, fallback) = (size.map(|size| format!("({size})")).unwrap_or_default(), &self.fallback);
        let text = self
            .constructor
            .as_ref()
            .map_or_else(|| format!("[{fallback}{size}: null prototype]"), |name| format!("{name}{size}"));
        let repeats = self.tag.is_empty() || self.constructor.as_ref().unwrap_or(fallback).contains(&self.tag);
        if repeats { text } else { format!("{text} [{}]", self.tag) }
    }

    fn has_name(&self, name: &str) -> bool {
        self.constructor.as_deref() == Some(name)
    }

    fn get_tag_suffix(&self) -> String {
        if self.tag.is_empty() || self.has_name(&self.tag) { String::new() } else { format!(" [{}]", self.tag) }
    }
}

/// The contents that are printed before an object's properties.
pub(super) enum Contents {
    Nothing,
    Elements(usize),
    /// A `Map` or a `Set`, and its size.
    Collection(usize),
    Preview(ValueList),
    Weak,
    Promise,
    Bytes,
}

pub(super) struct Outline {
    pub name: Name,
    /// The text before the opening brace.
    pub prefix: String,
    /// The text of a function, an error or the like, which needs no braces unless it has properties.
    pub base: String,
    pub contents: Contents,
    pub keys: ValueList,
    /// Holders and keys, in turn.
    pub inherited: ValueList,
}

impl Outline {
    pub fn is_bare(&self) -> bool {
        matches!(self.contents, Contents::Nothing | Contents::Elements(0) | Contents::Collection(0))
    }

    pub fn get_braces(&self) -> [char; 2] {
        if matches!(self.contents, Contents::Elements(_)) { ['[', ']'] } else { ['{', '}'] }
    }

    pub fn add_keys(&mut self, cx: &mut Context, names: &[&str]) {
        for &name in names {
            let key = name.into_key(cx).to_compact_value();
            if !self.keys.contains(&key) {
                self.keys.push(cx, key);
            }
        }
    }
}

fn get_function_name(cx: &mut Context, function: Obj) -> JsResult<Option<String>> {
    Ok(function.get(cx, cx.keys.name)?.as_string().filter(|name| !name.is_empty()).map(|name| name.to_utf8(cx)))
}

/// Calls a method or a getter of an intrinsic prototype, whatever the object's own prototype is.
pub(super) fn get_builtin(cx: &mut Context, prototype: Intrinsic, name: &str, object: Obj) -> JsResult<Value> {
    let key = name.into_key(cx);
    let found = cx.get_intrinsic(prototype).get_with_receiver(cx, key, object.into())?;
    if found.is_callable() { found.call(cx, object.into(), &[]) } else { Ok(found) }
}

impl Inspector {
    fn get_constructor_name(&mut self, cx: &mut Context, object: Obj, fallback: &str) -> JsResult<Option<String>> {
        let mut next = Some(object);
        while let Some(holder) = next {
            let constructor = holder.get_own_property(cx, cx.keys.constructor)?.map(|own| own.value);
            if let Some(constructor) = constructor.filter(|value| value.is_callable()).and_then(Value::as_object)
                && let Some(name) = get_function_name(cx, constructor)?
                && let is_instance = Value::from(object).instance_of(cx, constructor.into())
                && cx.catch_completion(is_instance)? == Ok(true)
            {
                return Ok(Some(name));
            }
            next = holder.get_stored_prototype();
        }
        let Some(parent) = object.get_stored_prototype() else { return Ok(None) };
        let options = InspectOptions { depth: -1.0, custom_inspect: false, ..self.options };
        Ok(Some(format!("{fallback} <{}>", super::inspect(cx, parent.into(), options)?)))
    }

    fn get_name(&mut self, cx: &mut Context, object: Obj) -> JsResult<Name> {
        let fallback = match get_class(object) {
            _ if object.as_array().is_some() => "Array".into(),
            _ if Value::from(object).is_callable() => "Function".into(),
            "TypedArray" => {
                object.as_instance::<TypedArray>().map(|array| format!("{:?}Array", array.element)).unwrap_or_default()
            }
            "" | "Wrapper" | "Arguments" => "Object".into(),
            class => class.to_owned(),
        };
        let key = WellKnownSymbol::ToStringTag.into_key(cx);
        let is_listed =
            object.get_own_property(cx, key)?.is_some_and(|own| own.is_enumerable() || self.options.show_hidden);
        let tag = object.get(cx, key);
        let tag =
            cx.catch_completion(tag)?.ok().and_then(Value::as_string).filter(|_| !is_listed).map(|tag| tag.to_utf8(cx));
        Ok(Name {
            constructor: self.get_constructor_name(cx, object, &fallback)?,
            tag: tag.unwrap_or_default(),
            fallback,
        })
    }

    /// Returns the own keys of `object` to print, excluding element indexes if `has_elements` is true.
    fn get_keys(&self, cx: &mut Context, object: Obj, has_elements: bool) -> JsResult<ValueList> {
        let (mut all, mut formatted) = (ValueList::new(), ValueList::new());
        if has_elements {
            let mut named = Vec::new();
            object.materialize(cx).for_each_named(|key, _| named.extend((!key.is_private()).then_some(key)));
            named.sort_by_key(|key| key.as_symbol().is_some());
            named.into_iter().for_each(|key| all.push(cx, key.to_compact_value()));
        } else {
            all = object.get_own_keys(cx)?;
        }
        for &listed in all.iter() {
            let key = listed.to_property_key(cx)?;
            let is_enumerable = match object.materialize(cx).get_named_attributes(key) {
                Some(attributes) => attributes.contains(Attributes::ENUMERABLE),
                None => {
                    get_class(object) == "Module"
                        || object.get_own_property(cx, key)?.is_some_and(Property::is_enumerable)
                }
            };
            if is_enumerable || self.options.show_hidden {
                formatted.push(cx, listed);
            }
        }
        Ok(formatted)
    }

    /// The accessors and data of the nearest prototypes that the program wrote.
    fn get_inherited_keys(&self, cx: &mut Context, object: Obj) -> JsResult<ValueList> {
        let mut found = ValueList::new();
        for holder in
            std::iter::successors(object.get_stored_prototype(), |holder| holder.get_stored_prototype()).take(3)
        {
            if holder.peek_property(cx, cx.keys.constructor).is_none_or(|own| own.value.downcast::<Closure>().is_none())
            {
                break;
            }
            for &listed in holder.get_own_keys(cx)?.iter() {
                let key = listed.to_property_key(cx)?;
                let is_method = holder.get_own_property(cx, key)?.is_none_or(|own| own.value.is_callable());
                if !is_method && !found.contains(&listed) && !object.has_own_property(cx, key)? {
                    [holder.into(), listed].into_iter().for_each(|part: Value| found.push(cx, part));
                }
            }
        }
        Ok(found)
    }

    pub(super) fn create_outline(&mut self, cx: &mut Context, object: Obj) -> JsResult<Outline> {
        let (name, class, wrapped) = (self.get_name(cx, object)?, get_class(object), object.as_instance::<Wrapper>());
        let typed = object.as_instance::<TypedArray>().map(|array| array.get_length().unwrap_or(0));
        let length = object.as_array().map(|array| array.len() as usize).or(typed);
        let keys =
            self.get_keys(cx, object, length.is_some() || wrapped.is_some_and(|wrapper| wrapper.value.is_string()))?;
        let inherited = if self.options.show_hidden { self.get_inherited_keys(cx, object)? } else { ValueList::new() };
        let mut outline =
            Outline { name, prefix: String::new(), base: String::new(), contents: Contents::Nothing, keys, inherited };
        let (name, mut size) = (&outline.name, length);
        let subclass = |class: &str| {
            if name.has_name(class) && name.tag.is_empty() { String::new() } else { name.describe(None) + " " }
        };
        outline.base = match class {
            _ if Value::from(object).is_callable() => {
                format_function_base(cx, object, name).and_then(|text| self.apply_style(cx, text, "special"))?
            }
            _ if let Some(wrapper) = wrapped => self.format_wrapper_base(cx, wrapper.value, name)?,
            "Date" => {
                let is_valid = get_builtin(cx, Intrinsic::DatePrototype, "getTime", object)?.to_number(cx)?.is_finite();
                let text = get_builtin(
                    cx,
                    Intrinsic::DatePrototype,
                    if is_valid { "toISOString" } else { "toString" },
                    object,
                )?
                .to_display_string(cx);
                self.apply_style(cx, subclass(class) + &text, "date")?
            }
            "RegExp" => {
                let text = get_builtin(cx, Intrinsic::RegExpPrototype, "toString", object)?.to_display_string(cx);
                self.apply_style(cx, subclass(class) + &text, "regexp")?
            }
            _ if super::error::is_error(cx, object)? => self.format_error_base(cx, object, &mut outline)?,
            _ => String::new(),
        };
        outline.contents = match class {
            _ if !outline.base.is_empty() => return Ok(outline),
            _ if let Some(length) = length => Contents::Elements(length),
            "Map" | "Set" => {
                let prototype = if class == "Map" { Intrinsic::MapPrototype } else { Intrinsic::SetPrototype };
                Contents::Collection(*size.insert(get_builtin(cx, prototype, "size", object)?.to_length(cx)? as usize))
            }
            _ if let Some((items, are_entries)) = (cx.library.preview_iterator)(cx, object) => {
                outline.prefix = format!("[{} {}] ", &class[..3], if are_entries { "Entries" } else { "Iterator" });
                Contents::Preview(items)
            }
            "WeakMap" | "WeakSet" => Contents::Weak,
            "Promise" => Contents::Promise,
            "ArrayBuffer"
                if self.options.show_hidden
                    && self.path.last().is_some_and(|outer| outer.as_instance::<TypedArray>().is_some()) =>
            {
                Contents::Nothing
            }
            "ArrayBuffer" => Contents::Bytes,
            _ => Contents::Nothing,
        };
        outline.add_keys(
            cx,
            match class {
                _ if object.as_instance::<Buffer>().is_some() => &["byteLength"],
                "DataView" => &["byteLength", "byteOffset", "buffer"],
                "TypedArray" if self.options.show_hidden => {
                    &["BYTES_PER_ELEMENT", "length", "byteLength", "byteOffset", "buffer"]
                }
                _ => &[],
            },
        );
        let name = &outline.name;
        if class == "Arguments" {
            outline.prefix = "[Arguments] ".into();
        } else if outline.prefix.is_empty()
            && !(name.has_name(if length.is_some() { "Array" } else { "Object" }) && name.tag.is_empty())
        {
            outline.prefix = name.describe(size) + " ";
        }
        Ok(outline)
    }

    fn format_wrapper_base(&self, cx: &mut Context, value: Value, name: &Name) -> JsResult<String> {
        let kind = value
            .get_primitive_prototype()
            .map(|prototype| format!("{prototype:?}").replace("Prototype", ""))
            .unwrap_or_default();
        let class = if name.has_name(&kind) {
            String::new()
        } else {
            format!(" ({})", name.constructor.as_deref().unwrap_or("null prototype"))
        };
        let text = super::inspect(cx, value, InspectOptions { colors: false, ..self.options })?;
        self.apply_style(cx, format!("[{kind}{class}: {text}]{}", name.get_tag_suffix()), &kind.to_lowercase())
    }
}

fn format_function_base(cx: &mut Context, function: Obj, name: &Name) -> JsResult<String> {
    let (own, code) =
        (get_function_name(cx, function)?, Value::from(function).downcast::<Closure>().map(|closure| closure.code));
    if code.is_some_and(|code| code.kind.is_class_constructor()) {
        let parent = function
            .get_stored_prototype()
            .map_or(Ok(Some("[null prototype]".into())), |parent| get_function_name(cx, parent))?;
        let heritage = parent.map(|parent| format!(" extends {parent}")).unwrap_or_default();
        return Ok(format!("[class {}{}{heritage}]", own.as_deref().unwrap_or("(anonymous)"), name.get_tag_suffix()));
    }
    let kind =
        match code.map(|code| code.shared.info.signature).map(|signature| (signature.is_async, signature.is_generator))
        {
            Some((true, true)) => "AsyncGeneratorFunction",
            Some((true, false)) => "AsyncFunction",
            Some((false, true)) => "GeneratorFunction",
            _ => "Function",
        };
    let own = own.map_or(" (anonymous)".into(), |own| format!(": {own}"));
    Ok(match &name.constructor {
        None => format!("[{kind} (null prototype){own}]"),
        Some(constructor) if constructor == kind => format!("[{kind}{own}]"),
        Some(constructor) => format!("[{kind}{own}] {constructor}"),
    } + &name.get_tag_suffix())
}
