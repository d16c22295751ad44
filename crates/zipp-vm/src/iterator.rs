//! The iterator protocol, for builtins and slow paths.

use crate::function::{BuiltinId, Callee};
use crate::object::Array;
use crate::shape::Location;
use crate::*;

#[derive(Clone, Copy, Trace)]
pub struct IteratorRecord {
    pub object: Obj,
    pub next: Value,
}

pub fn require_result_object(cx: &mut Context, result: Value) -> JsResult<Obj> {
    result.as_object().ok_or_else(|| {
        let message = format!("Iterator result {} is not an object", result.to_display_string(cx));
        cx.throw_type_error(&message)
    })
}

/// What a built-in iterator's `next` does, short of making the result object. It returns [`Value::DONE`] at the end.
pub type Step = fn(&mut Context, Value) -> JsResult<Value>;

/// The commonest steps of an iterator, for compiled code. It allocates nothing, and returns the empty value if only
/// a [`Step`] can go on. The flag says whether the caller expects a pair, which is then given by
/// [`Context::return_pair`].
pub type IteratorFastPath = extern "C" fn(&mut Context, Value, Value) -> Value;

/// Takes all of an iterator's steps at once, appends their values to an array that is new, and returns whether it did.
pub type Drain = fn(&mut Context, Obj, Obj) -> JsResult<bool>;

/// The ways to run one kind of built-in iterator.
#[derive(Debug)]
pub struct Steps {
    pub step: Step,
    pub fast_path: IteratorFastPath,

    pub drain: Option<Drain>,
    /// The iterator whose step the optimizer can build in IR, if it is one of those.
    pub lowering: Option<LoweredIterator>,
}

impl Prop {
    /// The `next` method for some steps, which loops then take without making result objects.
    pub const fn next_method(steps: &'static Steps) -> Prop {
        fn next(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
            let Some(BuiltinId::IteratorNext(Callee(steps))) = Value::from(args.get_callee()).get_builtin_id() else {
                unreachable!("it was tagged below")
            };
            (steps.step)(cx, this).map(|stepped| cx.create_step_result(stepped))
        }
        Prop::method("next", 0, next).with_builtin_id(BuiltinId::IteratorNext(Callee(steps)))
    }
}

impl IteratorRecord {
    /// <https://tc39.es/ecma262/#sec-getiterator>
    pub fn from_iterable(cx: &mut Context, iterable: Value) -> JsResult<Self> {
        let method = if iterable.is_nullish() { None } else { iterable.get_method(cx, WellKnownSymbol::Iterator)? };
        let Some(method) = method else {
            let message = format!("{} is not iterable", iterable.to_display_string(cx));
            return Err(cx.throw_type_error(&message));
        };
        IteratorRecord::from_method(cx, iterable, method)
    }

    pub fn from_method(cx: &mut Context, iterable: Value, method: Value) -> JsResult<Self> {
        match method.call(cx, iterable, &[])?.as_object() {
            Some(object) => IteratorRecord::from_iterator(cx, object),
            None => Err(cx.throw_type_error("Result of the Symbol.iterator method is not an object")),
        }
    }

    pub fn from_iterator(cx: &mut Context, object: Obj) -> JsResult<Self> {
        Ok(IteratorRecord { object, next: Value::from(object).get_cached(cx, cx.keys.next)? })
    }

    #[inline]
    fn call_next(self, cx: &mut Context) -> JsResult<Obj> {
        cx.poll()?;
        self.next.call(cx, self.object.into(), &[]).and_then(|result| require_result_object(cx, result))
    }

    /// The next result object, unless it is done.
    pub fn step(self, cx: &mut Context) -> JsResult<Option<Obj>> {
        let result = self.call_next(cx)?;
        Ok((!result.get(cx, cx.keys.done)?.to_boolean()).then_some(result))
    }

    #[inline]
    fn get_builtin_steps(self, cx: &Context) -> Option<&'static Steps> {
        match self.next.get_builtin_id() {
            Some(BuiltinId::IteratorNext(Callee(steps))) if !cx.has_many_realms => Some(steps),
            _ => None,
        }
    }

    /// Appends all the remaining values to an array that is new.
    pub fn drain_into(self, cx: &mut Context, array: Obj) -> JsResult<()> {
        let builtin = self.get_builtin_steps(cx);
        if let Some(drain) = builtin.and_then(|steps| steps.drain)
            && drain(cx, self.object, array)?
        {
            return Ok(());
        }
        while let Some(value) = self.step_with(cx, builtin)? {
            array.push(cx, value)?;
        }
        Ok(())
    }

    pub fn step_value(self, cx: &mut Context) -> JsResult<Option<Value>> {
        self.step_with(cx, self.get_builtin_steps(cx))
    }

    #[inline(always)]
    fn step_with(self, cx: &mut Context, builtin: Option<&Steps>) -> JsResult<Option<Value>> {
        let Some(Steps { step, .. }) = builtin else { return self.step_generic(cx) };
        cx.poll()?;
        step(cx, self.object.into()).map(|value| (value != Value::DONE).then_some(value))
    }

    fn step_generic(self, cx: &mut Context) -> JsResult<Option<Value>> {
        let result = self.call_next(cx)?;
        if result.get_shape() == cx.get_iterator_result_shape() {
            return Ok(
                (!result.get_slot(Location::Inline(1)).to_boolean()).then(|| result.get_slot(Location::Inline(0)))
            );
        }
        (!result.get(cx, cx.keys.done)?.to_boolean()).then(|| result.get(cx, cx.keys.value)).transpose()
    }
}

impl Obj {
    /// <https://tc39.es/ecma262/#sec-iteratorclose>
    pub fn close_iterator<T>(self, cx: &mut Context, completion: JsResult<T>) -> JsResult<T> {
        let completion = cx.catch_completion(completion)?;
        let closed = Value::from(self).get_method(cx, cx.keys.return_).and_then(|method| {
            method.map_or(Ok(self), |method| {
                method.call(cx, self.into(), &[]).and_then(|result| require_result_object(cx, result))
            })
        });
        match completion {
            Ok(value) => closed.map(|_| value),
            Err(thrown) => cx.catch_completion(closed).and_then(|_| Err(cx.throw(thrown))),
        }
    }
}

impl Context {
    /// An array for which iterating is the same as reading its elements by index.
    #[inline]
    pub fn as_iterable_array(&mut self, value: Value) -> Option<Gc<Array>> {
        value.downcast().filter(|_| {
            value.as_object().is_some_and(|object| object.get_shape() == self.get_array_shape())
                && self.is_protector_intact(&realm::ARRAY_ITERATION)
        })
    }

    /// Visits each value of an iterable, and closes its iterator if `visit` fails.
    pub fn iterate(
        &mut self,
        iterable: Value,
        mut visit: impl FnMut(&mut Context, Value) -> JsResult<()>,
    ) -> JsResult<()> {
        if let (Some(array), Some(object)) = (self.as_iterable_array(iterable), iterable.as_object()) {
            let mut indexes = (0..).take_while(|&index| index < u64::from(array.len()));
            return indexes.try_for_each(|index| {
                self.poll()?;
                let value = match object.get_dense_element(index as usize) {
                    Some(value) => value,
                    None if object.as_simple_array(self).is_some() => Value::UNDEFINED,
                    None => object.get(self, index)?,
                };
                visit(self, value)
            });
        }
        let iterator = IteratorRecord::from_iterable(self, iterable)?;
        let builtin = iterator.get_builtin_steps(self);
        while let Some(value) = iterator.step_with(self, builtin)? {
            visit(self, value).or_else(|abrupt| iterator.object.close_iterator(self, Err(abrupt)))?;
        }
        Ok(())
    }

    /// Ends a [`IteratorFastPath`] whose value is a pair.
    #[inline(always)]
    pub fn return_pair(&mut self, [first, second]: [Value; 2]) -> Value {
        self.jit.second_of_pair = second;
        first
    }

    /// The result object for what a [`Step`] gave.
    #[inline]
    pub fn create_step_result(&mut self, stepped: Value) -> Value {
        self.create_iterator_result(
            if stepped == Value::DONE { Value::UNDEFINED } else { stepped },
            stepped == Value::DONE,
        )
    }

    pub fn create_iterator_result(&mut self, value: Value, done: bool) -> Value {
        let shape = self.get_iterator_result_shape();
        Obj::with_inline_values(self, shape, [value, done.into()]).into()
    }
}

/// `Array.prototype.values`, `keys` and `entries` make these.
#[derive(Trace)]
#[repr(C)]
pub struct ArrayIterator {
    /// The fields are boxed, so that the optimizer can replace the iterator with them. This is `undefined` once done.
    pub iterated_object: Slot<Value>,
    next_index: std::cell::Cell<Value>,
    kind: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LoweredIterator {
    Array,
    String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IterationKind {
    Keys,
    Values,
    Entries,
}

impl Data for ArrayIterator {
    const NAME: &'static str = "Array Iterator";
}

impl IterationKind {
    #[inline(always)]
    pub fn from_value(value: Value) -> IterationKind {
        match value.as_int() {
            Some(0) => IterationKind::Keys,
            Some(1) => IterationKind::Values,
            _ => IterationKind::Entries,
        }
    }

    pub fn to_value(self) -> Value {
        Value::from_int32(self as i32)
    }
}

impl ArrayIterator {
    pub const OBJECT_OFFSET: usize = Instance::<ArrayIterator>::DATA_OFFSET;
    pub const INDEX_OFFSET: usize = ArrayIterator::OBJECT_OFFSET + std::mem::offset_of!(ArrayIterator, next_index);
    pub const KIND_OFFSET: usize = ArrayIterator::OBJECT_OFFSET + std::mem::offset_of!(ArrayIterator, kind);

    #[inline(never)]
    pub fn get_class() -> &'static object::Class {
        Instance::<ArrayIterator>::get_static_class()
    }

    pub fn get_shape(cx: &mut Context) -> Gc<shape::Shape> {
        let prototype = cx.get_intrinsic(Intrinsic::ArrayIteratorPrototype);
        Instance::<ArrayIterator>::get_shape(cx, CellKind::Instance, Some(prototype))
    }

    #[inline(never)]
    pub fn create(cx: &mut Context, iterated_object: Obj, next_index: u64, kind: IterationKind) -> Obj {
        let shape = ArrayIterator::get_shape(cx);
        let iterator = ArrayIterator {
            iterated_object: Slot::new(iterated_object.into()),
            next_index: Value::from(next_index).into(),
            kind: kind.to_value(),
        };
        Instance::with_shape(cx, shape, iterator).into()
    }

    #[inline(always)]
    pub fn get_kind(&self) -> IterationKind {
        IterationKind::from_value(self.kind)
    }

    #[inline(always)]
    pub fn get_next_index(&self) -> u64 {
        let index = self.next_index.get();
        index.as_int().map_or_else(|| index.as_number().unwrap_or_default() as u64, |int| int as u64)
    }

    #[inline(always)]
    pub fn set_next_index(&self, index: u64) {
        self.next_index.set(index.into());
    }
}

/// `String.prototype[Symbol.iterator]` makes these.
#[derive(Trace)]
#[repr(C)]
pub struct StringIterator {
    pub text: Str,
    /// An int32, which is boxed so that the optimizer can replace the iterator with its fields.
    position: std::cell::Cell<Value>,
}

impl Data for StringIterator {
    const NAME: &'static str = "String Iterator";
}

impl StringIterator {
    pub const TEXT_OFFSET: usize = Instance::<StringIterator>::DATA_OFFSET;
    pub const POSITION_OFFSET: usize = StringIterator::TEXT_OFFSET + std::mem::offset_of!(StringIterator, position);

    #[inline(never)]
    pub fn get_class() -> &'static object::Class {
        Instance::<StringIterator>::get_static_class()
    }

    pub fn get_shape(cx: &mut Context) -> Gc<shape::Shape> {
        let prototype = cx.get_intrinsic(Intrinsic::StringIteratorPrototype);
        Instance::<StringIterator>::get_shape(cx, CellKind::Instance, Some(prototype))
    }

    #[inline(never)]
    pub fn create(cx: &mut Context, text: Str) -> Obj {
        let shape = StringIterator::get_shape(cx);
        Instance::with_shape(cx, shape, StringIterator { text, position: Value::from_int32(0).into() }).into()
    }

    #[inline(always)]
    pub fn get_position(&self) -> usize {
        self.position.get().to_bits() as u32 as usize
    }

    #[inline(always)]
    pub fn set_position(&self, position: usize) {
        self.position.set(Value::from_int32(position as i32));
    }
}
