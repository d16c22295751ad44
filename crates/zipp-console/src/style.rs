//! Terminal colours: `util.inspect.colors` and `util.inspect.styles`.

use zipp_vm::object::Array;
use zipp_vm::*;

const MODIFIERS: [(&str, u32, u32); 12] = [
    ("reset", 0, 0),
    ("bold", 1, 22),
    ("dim", 2, 22),
    ("italic", 3, 23),
    ("underline", 4, 24),
    ("blink", 5, 25),
    ("inverse", 7, 27),
    ("hidden", 8, 28),
    ("strikethrough", 9, 29),
    ("doubleunderline", 21, 24),
    ("framed", 51, 54),
    ("overlined", 53, 55),
];
const COLORS: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
const ALIASES: [(&str, &str); 12] = [
    ("grey", "gray"),
    ("blackBright", "gray"),
    ("bgGrey", "bgGray"),
    ("bgBlackBright", "bgGray"),
    ("faint", "dim"),
    ("crossedout", "strikethrough"),
    ("strikeThrough", "strikethrough"),
    ("crossedOut", "strikethrough"),
    ("conceal", "hidden"),
    ("swapColors", "inverse"),
    ("swapcolors", "inverse"),
    ("doubleUnderline", "doubleunderline"),
];
const STYLES: [(&str, &str); 11] = [
    ("special", "cyan"),
    ("number", "yellow"),
    ("bigint", "yellow"),
    ("boolean", "yellow"),
    ("undefined", "grey"),
    ("null", "bold"),
    ("string", "green"),
    ("symbol", "green"),
    ("date", "magenta"),
    ("regexp", "red"),
    ("module", "underline"),
];

pub(crate) fn create_colors(cx: &mut Context) -> Value {
    let table = Obj::create(cx, None);
    let mut add = |name: &str, on: u32, off: u32| {
        let codes = Array::from_values(cx, &[on.into(), off.into()]);
        table.init(cx, name, codes, Attributes::DEFAULT);
    };
    MODIFIERS.into_iter().for_each(|(name, on, off)| add(name, on, off));
    for (hue, index) in COLORS.into_iter().zip(0..) {
        let bright = if index == 0 { "gray".into() } else { format!("{hue}Bright") };
        for (name, code) in [(hue, 30 + index), (&bright, 90 + index)] {
            add(name, code, 39);
            add(&format!("bg{}{}", name[..1].to_uppercase(), &name[1..]), code + 10, 49);
        }
    }
    for (alias, name) in ALIASES {
        let codes = table.get(cx, name).unwrap_or_default();
        table.init(cx, alias, codes, Attributes::HIDDEN);
    }
    table.into()
}

pub(crate) fn create_styles(cx: &mut Context) -> Value {
    let table = Obj::create(cx, None);
    for (style, color) in STYLES {
        let color = cx.new_string(color);
        table.init(cx, style, color, Attributes::DEFAULT);
    }
    table.into()
}

/// Wraps `text` in the escape codes that `util.inspect.styles` and `util.inspect.colors` define for `style`.
pub(crate) fn apply_color(cx: &mut Context, text: String, style: &str) -> JsResult<String> {
    let inspect = crate::get_inspect_function(cx);
    let color = inspect.get(cx, "styles")?.get(cx, style)?.to_property_key(cx)?;
    let Some(codes) = inspect.get(cx, "colors")?.get(cx, color)?.as_object() else { return Ok(text) };
    Ok(format!(
        "\x1b[{}m{text}\x1b[{}m",
        codes.get(cx, 0)?.to_display_string(cx),
        codes.get(cx, 1)?.to_display_string(cx)
    ))
}
