//! The identifiers by which the VM and the optimizer recognize builtins.

use crate::object::typed::ElementType;

/// The identifier in the definition of a builtin that has a fast path.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BuiltinId {
    ArrayAt,
    ArrayConstructor,
    /// The `create(constructor, length)` and `species(list)` natives of the self-hosted array methods.
    ArrayCreate,
    ArraySpecies,
    /// Returns whether no array has a prototype with elements.
    ArrayPrototypesHaveNoElements,
    ArrayIncludes,
    ArrayIndexOf,
    ArrayIsArray,
    ArrayPop,
    ArrayPush,
    Boolean,
    /// The `call(function, receiver, ...arguments)` native of self-hosted builtins.
    CallWithReceiver,
    /// This and the next two are the natives of `Reflect.construct`.
    ConstructWithList,
    CreateArgumentList,
    CreateReceiver,
    Eval,
    FunctionApply,
    FunctionBind,
    FunctionCall,
    GeneratorNext,
    GeneratorReturn,
    /// `Object.getPrototypeOf` and `Reflect.getPrototypeOf`.
    GetPrototypeOf,
    HasInstance,
    /// `Object.hasOwn` and `hasOwnProperty`.
    HasOwn,
    HasOwnProperty,
    IteratorNext(Callee<&'static crate::iterator::Steps>),
    /// Returns its single argument unchanged if that is an int32.
    Int32Identity,
    /// Returns an object or `null`. The payload is a variant that returns `true` instead of allocating the object.
    Match(Callee<super::NativeCode>),
    MathAbs,
    MathCeil,
    MathClz32,
    MathFloor,
    MathFround,
    MathImul,
    MathMax,
    MathMin,
    MathPow,
    MathRound,
    MathSqrt,
    MathTrunc,
    /// Any other pure function of one number.
    MathUnary(Callee<extern "C" fn(f64) -> f64>),
    /// For a number argument, returns the result of the test.
    NumberTest(NumberTest),
    ObjectConstructor,
    ObjectCreate,
    ObjectDefineProperty,
    ObjectIs,
    ObjectValueOf,
    ReflectApply,
    /// Returns `this` as it is.
    ReturnReceiver,
    StringAt,
    StringCharAt,
    StringCharCodeAt,
    StringCodePointAt,
    StringEndsWith,
    StringFromCharCode,
    /// `keys`, `values` or `entries` of an array.
    ArrayIterator(crate::iterator::IterationKind),
    StringIterator,
    StringStartsWith,
    TypedArrayLength,
    ViewGet(ElementType),
    ViewSet(ElementType),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NumberTest {
    Finite,
    Integer,
    NaN,
}

/// The function in a [`BuiltinId`]. It always compares equal, so identifiers differ only by variant.
#[derive(Clone, Copy, Debug)]
pub struct Callee<F>(pub F);

impl<F> PartialEq for Callee<F> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<F> Eq for Callee<F> {}
