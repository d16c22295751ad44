//! Source maps, which map the positions in stack traces back to the original source files.

use crate::loader::esm;
use crate::native::*;
use oxc_sourcemap::SourceMap;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use url::Url;
use zipp_syntax::Source;
use zipp_vm::Trace;
use zipp_vm::error::SourcePosition;

pub const PROPERTIES: &[Prop] = &[
    getter!("sourceMapsEnabled", |cx, _| cx.get_extension::<Maps>().is_enabled.get()),
    function!("setSourceMapsEnabled", 1, |cx, args| args
        .get(0)
        .require_boolean(cx, "enabled")
        .map(|is_enabled| enable(cx, is_enabled))?),
];

/// Lines and columns count from zero.
type Mapping = (u32, u32);

#[derive(Default)]
struct Map {
    files: Vec<String>,
    /// Each generated position at which a mapping starts, with its original position.
    mappings: BTreeMap<Mapping, (u32, Mapping)>,
}

#[derive(Default, Trace)]
struct Maps {
    is_enabled: Cell<bool>,
    /// By the name of the source. One that has no map has an empty one.
    cache: RefCell<HashMap<String, Map>>,
}

pub fn enable(cx: &mut Context, is_enabled: bool) {
    cx.get_extension::<Maps>().is_enabled.set(is_enabled);
}

fn read(source: &Source) -> Option<Map> {
    const URL_PREFIX: &[u8] = b"//# sourceMappingURL=";
    let start = memchr::memmem::rfind(source.text(), URL_PREFIX)? + URL_PREFIX.len();
    let link = std::str::from_utf8(source.text()[start..].split(u8::is_ascii_whitespace).next()?).ok()?;
    let own = esm::get_base_url(Some(&source.name));
    let (base, bytes) = match esm::get_data_url_body(link) {
        Some(bytes) => (own, bytes),
        None => {
            own.join(link).ok().and_then(|url| Some((url.clone(), std::fs::read(url.to_file_path().ok()?).ok()?)))?
        }
    };
    let text = crate::loader::source::decode(bytes);
    let map = SourceMap::from_json_string(&text).ok()?;
    let root = map
        .get_source_root()
        .filter(|root| !root.is_empty())
        .map(|root| format!("{}/", root.trim_end_matches('/')))
        .unwrap_or_default();
    let formatted = |url: Url| url.to_file_path().map_or_else(|()| url.to_string(), |path| path.display().to_string());
    let files = map
        .get_sources()
        .map(Option::unwrap_or_default)
        .map(|name| base.join(&format!("{root}{name}")).map_or_else(|_| name.to_string(), formatted))
        .collect();
    let mappings = map.get_tokens().filter_map(|token| {
        Some((
            (token.get_dst_line(), token.get_dst_col()),
            (token.get_source_id()?, (token.get_src_line(), token.get_src_col())),
        ))
    });
    Some(Map { files, mappings: mappings.collect() })
}

/// `file:line:column`, if maps are enabled and this source has one.
pub fn original(cx: &mut Context, SourcePosition { source, offset }: &SourcePosition) -> Option<String> {
    let maps = Some(cx.get_extension::<Maps>()).filter(|maps| maps.is_enabled.get())?;
    let (mut known, at) = (maps.cache.borrow_mut(), source.get_location(*offset));
    let map = known.entry(source.name.clone()).or_insert_with(|| read(source).unwrap_or_default());
    let &(file, (line, column)) = map.mappings.range(..=(at.line - 1, at.column - 1)).next_back()?.1;
    Some(format!("{}:{}:{}", map.files.get(file as usize)?, u64::from(line) + 1, u64::from(column) + 1))
}
