//! The operations of the `Runtime` instruction.

use crate::asynchronous::{AsyncFromSync, AsyncGenerator};
use crate::code::Code;
use crate::coroutine::Generator;
use crate::error::SourcePosition;
use crate::function::Closure;
use crate::iterator::{ArrayIterator, IterationKind};
use crate::object::{Arguments, Array, ForInEnumerator};
use crate::scope::Scope;
use crate::store::BackingStore;
use crate::*;
use zipp_bytecode::{Constant, ENUMERABLE, ErrorType, RuntimeOp};
use zipp_syntax::ast::MethodKind;

/// Holds the variables that a sloppy `eval` declares.
#[derive(Trace)]
struct Variables;

impl Data for Variables {
    const NAME: &'static str = "Variables";
}

fn expect_object(value: Value) -> Obj {
    value.as_object().expect("the bytecode passes an object")
}

/// The elements of an array that the bytecode built.
pub(super) fn collect_elements(cx: &mut Context, array: Value) -> ValueList {
    let array = array.downcast::<Array>().expect("the bytecode passes an array");
    ValueList::from_range(cx, array.elements.get(), 0..array.len() as usize)
}

#[inline(always)]
pub(super) fn execute(
    cx: &mut Context,
    code: Gc<Code>,
    pc: u32,
    op: RuntimeOp,
    [a, b, c]: [Value; 3],
    n: u32,
) -> JsResult<Value> {
    let name = || PropertyKey(code.get_constant(n));
    let done = |result: JsResult<()>| result.map(|()| Value::UNDEFINED);
    match op {
        RuntimeOp::MarkCold => Ok(Value::UNDEFINED),
        RuntimeOp::Sample => {
            profile::take_sample_if_due(cx, n as usize);
            Ok(Value::UNDEFINED)
        }
        RuntimeOp::Catch => cx.catch(Abrupt(())),
        RuntimeOp::Throw => {
            cx.record_throw(a, || SourcePosition::from_pc(code, pc));
            Err(cx.throw(a))
        }
        RuntimeOp::ThrowError => {
            let message = code
                .get_constant(n)
                .to_display_string(cx)
                .replace(zipp_bytecode::VALUE_PLACEHOLDER, &b.to_display_string(cx));
            Err(if a == Value::from_int32(ErrorType::Type as i32) {
                cx.throw_type_error(&message)
            } else {
                cx.throw_reference_error(&message)
            })
        }
        RuntimeOp::TailCall => super::tail_call::tail_call(cx, [a, b, c]),
        RuntimeOp::Import => module::dynamic_import(cx, a, b, zipp_syntax::module::Phase::ALL[n as usize]),
        RuntimeOp::ImportMeta => Ok(module::get_import_meta(cx, code.referrer)),
        RuntimeOp::DisposeMethod => a.get_dispose_method(cx, n == 1),
        RuntimeOp::Suppress => Ok(cx.create_suppressed_error(a, b)),
        RuntimeOp::AutoAccessor => Ok(decorator::create_auto_accessor(cx, a, MethodKind::ALL[n as usize])),
        RuntimeOp::Decorate => decorator::decorate(cx, expect_object(a), b, expect_object(c), n),
        RuntimeOp::Metadata => decorator::get_metadata(cx, expect_object(a), b),
        RuntimeOp::InitialValue => decorator::run_initializers(cx, expect_object(a), b, c),
        RuntimeOp::RunInitializers => done(decorator::run_added_initializers(cx, expect_object(a), b)),
        RuntimeOp::TypeOf => Ok(cx.keys.type_names[a.get_type_name() as usize].into()),
        RuntimeOp::GlobalThis | RuntimeOp::CoerceThis if a.is_nullish() => Ok(cx.realm.get_global().into()),
        RuntimeOp::ToObject | RuntimeOp::GlobalThis | RuntimeOp::CoerceThis => a.to_object(cx).map(Value::from),
        RuntimeOp::RequireCallable => a.require_callable(cx),
        RuntimeOp::ToPropertyKey if b.is_nullish() => Err(b.throw_cannot_access(cx, a, false)),
        RuntimeOp::ToPropertyKey => a.to_property_key(cx).map(PropertyKey::to_compact_value),
        RuntimeOp::DeclareGlobals => done(cx.declare_globals(code)),
        RuntimeOp::InitGlobalLexical => {
            cx.realm.get_lexicals().write_named(cx, name(), a);
            Ok(a)
        }
        RuntimeOp::SetHoistedGlobal | RuntimeOp::DeleteGlobal if cx.has_global_lexical(name()) => Ok(Value::FALSE),
        RuntimeOp::InitGlobalFunction | RuntimeOp::SetHoistedGlobal => {
            done(Value::from(cx.realm.get_global()).put(cx, name(), a, false))
        }
        RuntimeOp::DeleteGlobal => cx.realm.get_global().delete(cx, name()).map(Value::from),
        RuntimeOp::NewVariableObject => {
            let shape = Instance::<Variables>::get_shape(cx, CellKind::Instance, None);
            Ok(Instance::with_shape(cx, shape, Variables).into())
        }
        RuntimeOp::DeclareVariable if expect_object(a).get_named_attributes(name()).is_some() => Ok(a),
        RuntimeOp::DeclareVariable => done(expect_object(a).create_data_property(cx, name(), Value::UNDEFINED)),
        RuntimeOp::HasBinding => has_binding(cx, expect_object(a), name()).map(Value::from),
        RuntimeOp::GetBinding | RuntimeOp::SetBinding => match (op, expect_object(a).has_property(cx, name())?) {
            (_, false) if code.is_strict_at(pc) => Err(cx.throw_not_defined(name())),
            (RuntimeOp::GetBinding, found) => {
                if found {
                    a.get(cx, name())
                } else {
                    Ok(Value::UNDEFINED)
                }
            }
            _ => done(a.put(cx, name(), b, code.is_strict_at(pc))),
        },
        RuntimeOp::BindingReceiver => Ok(if a.as_instance::<Variables>().is_some() { Value::UNDEFINED } else { a }),
        RuntimeOp::CloneScope => Ok(Scope::copy(cx, Scope::get_ancestor(a, 0)).into()),
        RuntimeOp::NewArguments => {
            let list = a.downcast().expect("the bytecode passes an array");
            Ok(Arguments::create(cx, list, b, c, &code.get_linked().bytecode.argument_slots).into())
        }
        RuntimeOp::CopyArray => {
            let (store, length) = get_constant_list(code, n);
            Ok(Array::from_range(cx, store, 0..length).into())
        }
        RuntimeOp::Append => done(expect_object(a).push(cx, b)),
        RuntimeOp::AppendSpread => done(expect_object(a).push_all(cx, b)),
        RuntimeOp::NewRegExp => (cx.library.new_regexp)(cx, get_constant_list(code, n).0),
        RuntimeOp::TemplateObject => Ok(create_template_object(cx, get_constant_list(code, n))),
        RuntimeOp::SpreadObject => Obj::from_spread(cx, a, n as usize).map(Value::from),
        RuntimeOp::IteratorResult => Ok(cx.create_iterator_result(a, n == 1)),
        RuntimeOp::CopyProperties => {
            let mut excluded = if c.is_undefined() { ValueList::new() } else { collect_elements(cx, c) };
            for at in 0..excluded.len() {
                excluded[at].to_property_key(cx).map(|key| excluded.set(at, key.to_compact_value()))?;
            }
            done(expect_object(a).copy_data_properties(cx, b, &excluded))
        }
        RuntimeOp::InitPrototype => {
            Ok(((b.is_object() || b.is_null()) && expect_object(a).ordinary_set_prototype_of(cx, b.as_object())).into())
        }
        RuntimeOp::SetFunctionName => done(b.to_property_key(cx).and_then(|key| {
            expect_object(a).set_function_name(cx, key, MethodKind::ALL[n as usize].get_name_prefix())
        })),
        RuntimeOp::DefineMethod => {
            done(b.to_property_key(cx).and_then(|key| define_method(cx, expect_object(a), key, c, n)))
        }
        RuntimeOp::NewClassPrototype => create_class_prototype(cx, a).map(Value::from),
        RuntimeOp::InitClass => {
            if let Some(constructor) = a.downcast() {
                Closure::set_prototype(cx, constructor, b);
            }
            if let Some(parent) = c.as_object() {
                expect_object(a).ordinary_set_prototype_of(cx, Some(parent));
            }
            expect_object(b).init(cx, cx.keys.constructor, a, Attributes::HIDDEN);
            Ok(a)
        }
        RuntimeOp::NewPrivateName => Ok(Symbol::new_private(cx, code.get_constant(n).as_string()).into()),
        RuntimeOp::GetPrototype => Ok(expect_object(a).get_stored_prototype().map_or(Value::NULL, Value::from)),
        RuntimeOp::GetSuper => {
            let prototype = a.to_object(cx)?;
            let key = b.to_property_key(cx)?;
            prototype.get_with_receiver(cx, key, c)
        }
        RuntimeOp::SetSuper => {
            let pair = collect_elements(cx, a);
            let prototype = pair[0].to_object(cx)?;
            let key = b.to_property_key(cx)?;
            if prototype.set_with_receiver(cx, key, c, pair[1])? || !code.is_strict_at(pc) {
                Ok(c)
            } else {
                Err(pair[1].throw_cannot_assign(cx, prototype, key))
            }
        }
        RuntimeOp::CallIterable
            if cx
                .as_iterable_array(c)
                .is_some_and(|array| expect_object(c).get_packed_elements(array.len() as usize).is_some()) =>
        {
            a.apply(cx, b, c)
        }
        RuntimeOp::CallIterable => iterable_to_array(cx, c).and_then(|list| a.apply(cx, b, list)),
        RuntimeOp::CallTrailingSpread => call_with_trailing_spread(cx, a, b, c),
        RuntimeOp::CreateListFromArrayLike => iterable_to_array(cx, a),
        RuntimeOp::CallSpread => a.apply(cx, b, c),
        RuntimeOp::ConstructSpread => {
            let pair = collect_elements(cx, b);
            let args = collect_elements(cx, c);
            cx.call_with(a, pair[0], &args, pair[1])
        }
        RuntimeOp::CallEval => {
            let target = collect_elements(cx, a);
            let args = collect_elements(cx, b);
            let is_direct = target[0]
                .as_object()
                .is_some_and(|callee| cx.realm.get_existing_intrinsic(Intrinsic::Eval) == Some(callee));
            if is_direct {
                cx.eval(args.first().copied().unwrap_or_default(), Some((code, n, c)))
            } else if code.get_linked().bytecode.eval_sites[n as usize].is_tail {
                super::tail_call::tail_call(cx, [target[0], target[1], b])
            } else {
                target[0].call(cx, target[1], &args)
            }
        }
        RuntimeOp::HasDefaultIterator => {
            let key = WellKnownSymbol::Iterator.into_key(cx);
            let is_original =
                expect_object(a).try_get_plain(key) == Some(cx.get_intrinsic(Intrinsic::TypedArrayValues).into());
            let is_attached =
                a.as_instance::<object::typed::TypedArray>().is_some_and(|typed| typed.get_length().is_some());
            Ok((is_original && is_attached && cx.is_protector_intact(&realm::ARRAY_ITERATION)).into())
        }
        RuntimeOp::ForInStart => ForInEnumerator::create_enumerator(cx, a),
        RuntimeOp::ForInKey => a
            .downcast::<cell::Foreign<ForInEnumerator>>()
            .expect("the bytecode started it")
            .get_key(cx, b, c, &code.get_linked().type_feedback[pc as usize]),
        RuntimeOp::IteratorClose => {
            let iterator = b.as_int().map_or(expect_object(a), |next| {
                ArrayIterator::create(cx, expect_object(a), next as u64, IterationKind::Values)
            });
            let closed = iterator.close_iterator(cx, Ok(a));
            if c == Value::TRUE { cx.catch_completion(closed).map(|_| a) } else { closed }
        }
        RuntimeOp::NewGenerator if !code.shared.info.signature.is_async => {
            Generator::create(cx, expect_object(a), Scope::get_ancestor(b, 0))
        }
        RuntimeOp::NewGenerator => AsyncGenerator::create(cx, expect_object(a), Scope::get_ancestor(b, 0)),
        RuntimeOp::AsyncFromSyncIterator => iterator::IteratorRecord::from_iterator(cx, expect_object(a))
            .map(|iterator| AsyncFromSync::wrap(cx, iterator).into()),
        RuntimeOp::AsyncStart => Ok(asynchronous::start_async_function(cx, Scope::get_ancestor(a, 0))),
        RuntimeOp::Await => asynchronous::suspend_on_await(cx, Scope::get_ancestor(a, 0), b),
        RuntimeOp::AsyncResolve => asynchronous::finish_async_function(cx, Scope::get_ancestor(a, 0), Ok(b)),
        RuntimeOp::AsyncReject => asynchronous::finish_async_function(cx, Scope::get_ancestor(a, 0), Err(b)),
    }
}

/// `leading` is an array of the receiver and the arguments before the spread.
fn call_with_trailing_spread(cx: &mut Context, callee: Value, leading: Value, iterable: Value) -> JsResult<Value> {
    let list = expect_object(leading);
    list.push_all(cx, iterable)?;
    let array = list.as_array().expect("the bytecode passes an array");
    if u64::from(array.len()) > object::MAX_ARGUMENTS {
        return Err(cx.throw_range_error("Too many arguments"));
    }
    // SAFETY: only this instruction has the array, so nothing writes to its store again.
    let values = unsafe { array.elements.get().assume_frozen(array.len() as usize) };
    cx.with_roots(&leading, |cx| callee.call(cx, values[0], &values[1..]))
}

fn iterable_to_array(cx: &mut Context, iterable: Value) -> JsResult<Value> {
    let list = Array::from_values(cx, &[]);
    list.push_all(cx, iterable).map(|()| list.into())
}

fn get_constant_list(code: Gc<Code>, index: u32) -> (BackingStore, usize) {
    match (code.get_constant(index).as_backing_store(), &code.get_linked().bytecode.constants[index as usize]) {
        (Some(store), Constant::List(items)) => (store, items.len()),
        _ => unreachable!("the bytecode names a list"),
    }
}

/// The list holds the cooked strings and then the raw ones.
fn create_template_object(cx: &mut Context, (store, length): (BackingStore, usize)) -> Value {
    if store.get(length).is_empty() {
        let [cooked, raw] = [0..length / 2, length / 2..length].map(|range| Array::from_range(cx, store, range));
        cooked.init(cx, cx.keys.raw, raw, Attributes::empty());
        for array in [cooked, raw].iter() {
            array.restrict_attributes(cx, Attributes::HIDDEN);
        }
        store.set(length, cooked.into());
    }
    store.get(length)
}

fn has_binding(cx: &mut Context, holder: Obj, name: PropertyKey) -> JsResult<bool> {
    if !holder.has_property(cx, name)? {
        return Ok(false);
    }
    let unscopables = holder.get(cx, WellKnownSymbol::Unscopables)?.as_object();
    unscopables.map_or(Ok(true), |unscopables| unscopables.get(cx, name).map(|blocked| !blocked.to_boolean()))
}

fn define_method(cx: &mut Context, target: Obj, key: PropertyKey, function: Value, flags: u32) -> JsResult<()> {
    let mut descriptor =
        Descriptor { enumerable: Some(flags & ENUMERABLE != 0), configurable: Some(true), ..Descriptor::default() };
    match MethodKind::ALL[(flags & !ENUMERABLE) as usize] {
        MethodKind::Method => (descriptor.value, descriptor.writable) = (Some(function), Some(true)),
        MethodKind::Getter => descriptor.get = Some(function),
        MethodKind::Setter => descriptor.set = Some(function),
    }
    let other_half =
        |pair: Gc<object::Accessor>| if descriptor.get.is_some() { pair.getter } else { pair.setter }.is_undefined();
    if key.is_private() && !target.get_own_named(cx, key).and_then(Property::as_accessor).is_some_and(other_half) {
        let property = descriptor.apply(cx, None);
        return target.add_private(cx, key, property);
    }
    target.define_or_throw(cx, key, descriptor)
}

fn create_class_prototype(cx: &mut Context, heritage: Value) -> JsResult<Obj> {
    let parent = match heritage {
        Value::EMPTY => cx.get_intrinsic(Intrinsic::ObjectPrototype).into(),
        Value::NULL => heritage,
        _ if heritage.is_constructor() => heritage.get(cx, cx.keys.prototype)?,
        _ => {
            let message =
                format!("Class extends value {} is not a constructor or null", heritage.to_display_string(cx));
            return Err(cx.throw_type_error(&message));
        }
    };
    if !parent.is_object() && !parent.is_null() {
        return Err(cx.throw_type_error("Class extends value does not have valid prototype property"));
    }
    let prototype = Obj::create(cx, parent.as_object());
    prototype.convert_to_dictionary(cx, 8);
    Ok(prototype)
}
