//! Seeded property tests of the VM's data structures. Each compares one with a simple model, under GC stress.

mod dictionaries;
mod ropes;
mod shapes;

use crate::*;

static EMPTY_INTRINSIC: IntrinsicSpec = IntrinsicSpec { base: Base::Object, parent: None, properties: &[] };

/// A library without builtins, in which every intrinsic is an empty object.
static EMPTY_LIBRARY: Library = Library {
    intrinsic: |_| Some(&EMPTY_INTRINSIC),
    extensions: &[],
    zone_name: None,
    globals: &[],
    parse_json: NativeFn::new("parse", 1, |_, _, _| unreachable!("these tests load no module")),
    preview_iterator: |_, _| None,
    describe_combinator: |_| None,
    check_regexp: |_, _| Ok(()),
    new_regexp: |_, _| unreachable!("these tests run no script"),
};

fn create_context() -> Box<Context> {
    Context::new(Options { gc_stress: true, gc_verify: true, ..Options::default() }, &EMPTY_LIBRARY).unwrap()
}

/// Interns a distinct property key for each `id`.
fn create_key(cx: &mut Context, id: usize) -> PropertyKey {
    format!("key{id}").as_str().into_key(cx)
}
