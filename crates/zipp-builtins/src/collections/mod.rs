//! Arrays and keyed collections.

pub(crate) mod array;
mod finalization;
mod keyed;
mod set_algebra;
mod table;
mod weak;

pub use keyed::create_map;
pub(crate) use keyed::preview_iterator;
use zipp_vm::*;

pub(crate) const SPECIES: Prop = Prop::getter("[Symbol.species]", |_, this, _| Ok(this));

pub(crate) const GLOBALS: &[Prop] = &[
    Prop::intrinsic("Array", Intrinsic::Array),
    Prop::intrinsic("Map", Intrinsic::Map),
    Prop::intrinsic("Set", Intrinsic::Set),
    Prop::intrinsic("WeakMap", Intrinsic::WeakMap),
    Prop::intrinsic("WeakSet", Intrinsic::WeakSet),
    Prop::intrinsic("WeakRef", Intrinsic::WeakRef),
    Prop::intrinsic("FinalizationRegistry", Intrinsic::FinalizationRegistry),
];

pub(crate) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    Some(match intrinsic {
        Intrinsic::Array => &array::CONSTRUCTOR,
        Intrinsic::ArrayPrototype => &array::PROTOTYPE,
        Intrinsic::ArrayIteratorPrototype => &array::iterator::PROTOTYPE,
        Intrinsic::ArrayValues => &array::iterator::VALUES,
        Intrinsic::ArrayToString => &array::join::TO_STRING,
        _ => return keyed::get_spec(intrinsic).or_else(|| weak::get_spec(intrinsic)),
    })
}

pub fn is_map(value: Value) -> bool {
    value.as_instance::<table::Table<2>>().is_some()
}

pub fn is_set(value: Value) -> bool {
    value.as_instance::<table::Table<1>>().is_some()
}

/// Makes an instance for a constructor that requires `new`.
pub(crate) fn instantiate<T: Data>(
    cx: &mut Context,
    args: Args,
    default: Intrinsic,
    data: T,
) -> JsResult<Gc<Instance<T>>> {
    let prototype = args.require_new(cx, T::NAME)?.get_prototype_from_constructor(cx, default)?;
    Ok(Instance::new(cx, prototype, data))
}

/// Makes a collection, and passes each item of the argument to its `set` or `add` method.
fn construct<T: Data + Default>(cx: &mut Context, args: Args, default: Intrinsic, pairs: bool) -> JsResult<Value> {
    let collection = Value::from(instantiate(cx, args, default, T::default())?);
    if args.get(0).is_nullish() {
        return Ok(collection);
    }
    let adder = collection.get_cached(cx, if pairs { cx.keys.set } else { cx.keys.add })?.require_callable(cx)?;
    cx.iterate(args.get(0), |cx, item| {
        if !pairs {
            return adder.call(cx, collection, &[item]).map(drop);
        }
        let Some(entry) = item.as_object() else {
            let message = format!("Iterator value {} is not an entry object", item.to_display_string(cx));
            return Err(cx.throw_type_error(&message));
        };
        let mut read = |index: usize| entry.get_dense_element(index).map_or_else(|| entry.get(cx, index as u64), Ok);
        let pair = [read(0)?, read(1)?];
        adder.call(cx, collection, &pair).map(drop)
    })?;
    Ok(collection)
}
