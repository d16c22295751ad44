//! <https://tc39.es/ecma262/#sec-bound-function-exotic-objects>

use crate::shape::Shape;
use crate::store::{BackingStore, FrozenValues};
use crate::*;
use std::mem::offset_of;

#[derive(Trace)]
#[repr(C)]
pub struct BoundFunction {
    pub target: Obj,
    pub this: Value,
    /// The leading arguments, up to the first empty value.
    bound_arguments: Option<BackingStore>,
    is_constructor: bool,
}

impl Data for BoundFunction {
    const NAME: &'static str = "Function";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&BoundCall);
}

impl BoundFunction {
    /// Where compiled code finds the fields, in the function's cell.
    pub const TARGET_OFFSET: usize = Instance::<BoundFunction>::DATA_OFFSET + offset_of!(BoundFunction, target);
    pub const THIS_OFFSET: usize = Instance::<BoundFunction>::DATA_OFFSET + offset_of!(BoundFunction, this);
    pub const ARGUMENTS_OFFSET: usize =
        Instance::<BoundFunction>::DATA_OFFSET + offset_of!(BoundFunction, bound_arguments);

    #[inline(never)]
    pub fn get_class() -> &'static object::Class {
        Instance::<BoundFunction>::get_static_class()
    }

    pub(crate) fn new_shape(cx: &mut Context, prototype: Option<Obj>) -> Gc<Shape> {
        let root = Instance::<BoundFunction>::get_shape(cx, CellKind::CallableInstance, prototype);
        let keys = [cx.keys.length, cx.keys.name];
        keys.into_iter().fold(root, |shape, key| Shape::with_open_field(cx, shape, key, Attributes::CONFIGURABLE))
    }

    #[inline(never)]
    pub fn create(
        cx: &mut Context,
        prototype: Option<Obj>,
        target: Obj,
        this: Value,
        leading: &[Value],
        [length, name]: [Value; 2],
    ) -> Obj {
        let shape = cx.get_bound_shape(prototype);
        let is_constructor = Value::from(target).is_constructor();
        let leading = (!leading.is_empty()).then(|| BackingStore::with_values(cx, 0, leading));
        let function = Obj::from(Instance::with_shape(
            cx,
            shape,
            BoundFunction { target, this, bound_arguments: leading, is_constructor },
        ));
        function.init_open_fields(cx, [length, name]);
        function
    }

    /// <https://tc39.es/proposal-shadowrealm/#sec-copynameandlength>
    pub fn compute_length_and_name(cx: &mut Context, target: Obj, prefix: Str, bound: usize) -> JsResult<[Value; 2]> {
        let length = if target.has_own_property(cx, cx.keys.length)? {
            target.get(cx, cx.keys.length)?.as_number()
        } else {
            None
        };
        let length = length.map(|length| length.trunc() - bound as f64).filter(|&length| length > 0.0);
        let name = target.get(cx, cx.keys.name)?.as_string().map_or(Ok(prefix), |name| prefix.concat(cx, name))?;
        Ok([Value::from_number(length.unwrap_or(0.0)), name.into()])
    }

    #[inline]
    pub fn get_bound_arguments(&self) -> FrozenValues {
        let Some(store) = self.bound_arguments else { return FrozenValues::default() };
        // SAFETY: the store is private, and only `create` writes to it.
        unsafe { store.assume_frozen(store.count_leading_values()) }
    }
}

struct BoundCall;

impl Exotic for BoundCall {
    fn is_ordinary_key(&self, _: PropertyKey) -> bool {
        true
    }

    fn may_have_elements(&self, _: Obj) -> bool {
        false
    }

    fn call(&self, cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
        let bound = Value::from(args.get_callee()).require_instance::<BoundFunction>(cx)?;
        let mut joined = ValueList::new();
        let leading = bound.get_bound_arguments();
        if !leading.is_empty() {
            joined = ValueList::with_trusted_capacity(cx, leading.len() + args.len());
            for &value in leading.iter().chain(args.iter()) {
                joined.push(cx, value);
            }
        }
        let target = Value::from(bound.target);
        let values = if joined.is_empty() { &args[..] } else { &joined[..] };
        match args.get_new_target() {
            Some(new_target) => {
                target.construct(cx, values, (new_target != args.get_callee()).then_some(new_target)).map(Value::from)
            }
            None => cx.with_roots(&joined, |cx| target.call(cx, bound.this, values)),
        }
    }

    fn is_constructor(&self, object: Obj) -> bool {
        object.as_instance::<BoundFunction>().is_some_and(|bound| bound.is_constructor)
    }

    fn get_target(&self, _: &mut Context, object: Obj) -> JsResult<Option<Obj>> {
        Ok(object.as_instance::<BoundFunction>().map(|bound| bound.target))
    }
}
