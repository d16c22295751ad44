//! Equality, ordering and the other questions that can be asked of values.

use crate::function::Effects;
use crate::{BuiltinId, CellKind, Context, Hint, JsResult, TypedFunction, Unpacked, Value, bigint};
use std::cmp::Ordering;
use zipp_bytecode::{CompareOp, Predicate, TypeName};

impl Value {
    #[inline]
    pub fn strictly_equals(self, cx: &mut Context, other: Value) -> bool {
        if let (Some(left), Some(right)) = (self.as_number(), other.as_number()) {
            return left == right;
        }
        if let (Some(left), Some(right)) = (self.as_string(), other.as_string()) {
            return left.equals(cx, right);
        }
        self == other || self.as_bigint().zip(other.as_bigint()).is_some_and(|(left, right)| left.value == right.value)
    }

    pub fn same_value(self, cx: &mut Context, other: Value) -> bool {
        match (self.as_number(), other.as_number()) {
            (Some(left), Some(right)) => Value::from_double(left) == Value::from_double(right),
            _ => self.strictly_equals(cx, other),
        }
    }

    #[inline]
    pub fn same_value_zero(self, cx: &mut Context, other: Value) -> bool {
        let is_nan = |value: Value| value.as_number().is_some_and(f64::is_nan);
        self.strictly_equals(cx, other) || (is_nan(self) && is_nan(other))
    }

    fn is_loosely_null(self) -> bool {
        self.is_nullish() || self.get_kind() == Some(CellKind::Undetectable)
    }

    /// <https://tc39.es/ecma262/#sec-islooselyequal>
    pub fn loosely_equals(self, cx: &mut Context, other: Value) -> JsResult<bool> {
        if self.is_nullish() || other.is_nullish() {
            return Ok(self.is_loosely_null() && other.is_loosely_null());
        }
        if self.is_object() != other.is_object() {
            let left = self.to_primitive(cx, Hint::Default)?;
            let right = other.to_primitive(cx, Hint::Default)?;
            return left.loosely_equals(cx, right);
        }
        let is_symbol = |value: Value| value.as_symbol().is_some();
        if self.is_object() || is_symbol(self) || is_symbol(other) || (self.is_string() && other.is_string()) {
            return Ok(self.strictly_equals(cx, other));
        }
        Ok(compare_primitives(cx, self, other)? == Some(Ordering::Equal))
    }

    pub fn get_type_name(self) -> TypeName {
        match self.unpack() {
            Unpacked::Undefined => TypeName::Undefined,
            Unpacked::Bool(_) => TypeName::Boolean,
            Unpacked::Number(_) => TypeName::Number,
            Unpacked::String(_) => TypeName::String,
            Unpacked::Symbol(_) => TypeName::Symbol,
            Unpacked::BigInt(_) => TypeName::BigInt,
            Unpacked::Object(_) if self.is_loosely_null() => TypeName::Undefined,
            Unpacked::Object(_) if self.is_callable() => TypeName::Function,
            Unpacked::Null | Unpacked::Object(_) => TypeName::Object,
        }
    }
}

fn compare_primitives(cx: &mut Context, left: Value, right: Value) -> JsResult<Option<Ordering>> {
    Ok(match (left.unpack(), right.unpack()) {
        (Unpacked::String(left), Unpacked::String(right)) if left == right => Some(Ordering::Equal),
        (Unpacked::String(left), Unpacked::String(right)) => {
            Some(left.to_flat(cx).as_units().compare(right.to_flat(cx).as_units()))
        }
        (Unpacked::BigInt(left), Unpacked::BigInt(right)) => Some(left.value.cmp(&right.value)),
        (Unpacked::BigInt(big), Unpacked::String(text)) => {
            bigint::parse(text.to_flat(cx).as_units()).map(|n| big.value.cmp(&n))
        }
        (Unpacked::BigInt(big), _) => big.compare_number(right.to_number(cx)?),
        (_, Unpacked::BigInt(_)) => compare_primitives(cx, right, left)?.map(Ordering::reverse),
        _ => left.to_number(cx)?.partial_cmp(&right.to_number(cx)?),
    })
}

/// Whether two values in this order satisfy the operator.
#[inline(always)]
pub fn satisfies_operator(op: CompareOp, order: Option<Ordering>) -> bool {
    order.is_some_and(|order| match op {
        CompareOp::Eq | CompareOp::StrictEq => order.is_eq(),
        CompareOp::Lt => order.is_lt(),
        CompareOp::Le => order.is_le(),
        CompareOp::Gt => order.is_gt(),
        CompareOp::Ge => order.is_ge(),
    })
}

pub fn compare(cx: &mut Context, op: CompareOp, left: Value, right: Value) -> JsResult<bool> {
    match op {
        CompareOp::StrictEq => Ok(left.strictly_equals(cx, right)),
        CompareOp::Eq => left.loosely_equals(cx, right),
        CompareOp::Lt | CompareOp::Le | CompareOp::Gt | CompareOp::Ge => {
            let left = left.to_primitive(cx, Hint::Number)?;
            let right = right.to_primitive(cx, Hint::Number)?;
            compare_primitives(cx, left, right).map(|order| satisfies_operator(op, order))
        }
    }
}

/// [`compare`], given the discriminant of the operator. It bails out if it might convert an object or a symbol.
pub static COMPARE_WITHOUT_CONVERSION: TypedFunction =
    TypedFunction::new("compare", Effects::ALLOCATES, |cx: &mut Context, op: i32, left: Value, right: Value| {
        use CompareOp::*;
        let op = [Eq, StrictEq, Lt, Le, Gt, Ge][op as usize];
        let is_inert = |value: Value| !value.is_object() && value.as_symbol().is_none();
        let compares_identities = left.is_object() == right.is_object() || left.is_nullish() || right.is_nullish();
        ((is_inert(left) && is_inert(right)) || (op == Eq && compares_identities))
            .then(|| compare(cx, op, left, right).ok())?
    });

#[inline]
pub fn test_predicate(cx: &mut Context, predicate: Predicate, value: Value) -> bool {
    match predicate {
        Predicate::Truthy => value.to_boolean(),
        Predicate::Nullish => value.is_nullish(),
        Predicate::LooselyNull => value.is_loosely_null(),
        Predicate::Is(special) => value == special.into(),
        Predicate::Int32 => value.is_int(),
        Predicate::Object => value.is_object(),
        Predicate::TypeOf(name) => value.get_type_name() == name,
        Predicate::TypedArray => value
            .as_object()
            .is_some_and(|object| object.get_elements_kind() > crate::object::ElementsKind::TypedGeneral),
        Predicate::PlainArray => cx.as_iterable_array(value).is_some(),
        Predicate::FunctionApply => value.get_builtin_id() == Some(BuiltinId::FunctionApply),
    }
}
