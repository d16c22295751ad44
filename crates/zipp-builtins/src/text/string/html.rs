//! Annex B's methods that wrap a string in an HTML element.

use zipp_vm::*;

macro_rules! methods {
    ($($name:literal $tag:literal $attribute:literal,)*) => {
        pub(super) const METHODS: &[Prop] = &[
            $(Prop::method($name, !$attribute.is_empty() as u8, |cx, this, args| create_html(cx, this, args, $tag, $attribute))),*
        ];
    };
}

methods! {
    "anchor" "a" "name", "big" "big" "", "blink" "blink" "", "bold" "b" "", "fixed" "tt" "",
    "fontcolor" "font" "color", "fontsize" "font" "size", "italics" "i" "", "link" "a" "href",
    "small" "small" "", "strike" "strike" "", "sub" "sub" "", "sup" "sup" "",
}

/// <https://tc39.es/ecma262/#sec-createhtml>
fn create_html(cx: &mut Context, this: Value, args: Args, tag: &str, attribute: &str) -> JsResult<Value> {
    let text = super::coerce_receiver(cx, this, args)?;
    let mut out = StringBuilder::new();
    out.push_text(&format!("<{tag}"));
    if !attribute.is_empty() {
        out.push_text(&format!(" {attribute}=\""));
        for unit in args.get(0).to_string(cx)?.to_flat(cx).as_units().iter() {
            if unit == 0x22 { out.push_text("&quot;") } else { out.push_unit(unit) }
        }
        out.push_text("\"");
    }
    out.push_text(">");
    out.push_string(cx, text);
    out.push_text(&format!("</{tag}>"));
    out.finish(cx).map(Value::from)
}
