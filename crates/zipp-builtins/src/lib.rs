//! The standard library, one module per global, grouped by area.
//!
//! Each area has a `spec` that describes its intrinsics and a `GLOBALS` table; the VM creates objects
//! from them on first touch.
//!
//! Invariant: no `unsafe` touches a JavaScript value here.

mod binary;
mod collections;
mod control;
mod fundamental;
mod numeric;
pub mod options;
mod text;
pub mod zone;

pub use collections::create_map;
pub use collections::{is_map, is_set};
pub use numeric::{get_time_value, split_time};
pub use text::{RegExp, convert_case, convert_runs};

use zipp_vm::{Intrinsic, IntrinsicSpec, Library};

pub static LIBRARY: Library = Library {
    intrinsic: get_intrinsic,
    extensions: &[],
    zone_name: None,
    globals: &[
        fundamental::GLOBALS,
        numeric::GLOBALS,
        text::GLOBALS,
        collections::GLOBALS,
        binary::GLOBALS,
        control::GLOBALS,
    ],
    parse_json: zipp_vm::NativeFn::new("parse", 2, text::parse_json),
    describe_combinator: control::describe_combinator,
    preview_iterator: collections::preview_iterator,
    check_regexp: text::check_regexp,
    new_regexp: text::new_regexp,
};

fn get_intrinsic(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    let areas = [
        fundamental::get_spec,
        numeric::get_spec,
        text::get_spec,
        collections::get_spec,
        binary::get_spec,
        control::get_spec,
    ];
    areas.iter().find_map(|spec| spec(intrinsic))
}
