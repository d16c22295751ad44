//! Functions written in Rust, and what they are called with.

use crate::cell::cell_layout;
use crate::object::{ElementsKind, Object};
use crate::realm::RealmRef;
use crate::*;
use zipp_syntax::ast::MethodKind;

pub type NativeCode = fn(&mut Context, Value, Args) -> JsResult<Value>;

/// The definition of a function written in Rust.
#[derive(Clone, Copy)]
pub struct NativeFn {
    pub name: &'static str,
    pub length: u8,
    pub code: NativeCode,
    pub is_constructor: bool,
    pub builtin_id: Option<BuiltinId>,
    /// The variants that optimized code calls directly. It prefers the first whose parameter types it can prove, and
    /// otherwise speculates on the last that may apply. Each does the same as `code`.
    pub variants: &'static [TypedFunction],
    /// The method kind, which determines the `get ` or `set ` prefix of the name.
    pub kind: MethodKind,
}

impl NativeFn {
    pub const fn new(name: &'static str, length: u8, code: NativeCode) -> NativeFn {
        NativeFn {
            name,
            length,
            code,
            is_constructor: false,
            builtin_id: None,
            variants: &[],
            kind: MethodKind::Method,
        }
    }

    /// Defines a constructor. `code` distinguishes a call from a construction by [`Args::get_new_target`].
    pub const fn new_constructor(name: &'static str, length: u8, code: NativeCode) -> NativeFn {
        NativeFn { is_constructor: true, ..NativeFn::new(name, length, code) }
    }

    pub const fn with_builtin_id(self, builtin_id: BuiltinId) -> NativeFn {
        NativeFn { builtin_id: Some(builtin_id), ..self }
    }

    pub const fn with_variants(self, variants: &'static [TypedFunction]) -> NativeFn {
        NativeFn { variants, ..self }
    }

    pub(crate) const fn with_kind(self, kind: MethodKind) -> NativeFn {
        NativeFn { kind, ..self }
    }

    /// Allocates a function object. Its code reads `captured` through [`Args::get_captured`].
    #[inline(always)]
    pub fn instantiate(&'static self, cx: &mut Context, captured: [Value; 2]) -> Obj {
        let prototype = cx.get_intrinsic(Intrinsic::FunctionPrototype);
        self.instantiate_as(cx, prototype, captured)
    }

    #[inline(always)]
    pub(crate) fn instantiate_as(&'static self, cx: &mut Context, prototype: Obj, captured: [Value; 2]) -> Obj {
        let shape = cx.get_native_function_shape(prototype);
        let object = Object::new(shape, ElementsKind::None);
        let function = cx.new_cell(NativeFunction {
            object,
            definition: self,
            realm: cx.realm,
            captured: captured.map(Slot::new),
        });
        zipp_heap::keep_alive(shape);
        Value::from(function).as_object().expect("a function is an object")
    }

    /// Returns the `length` or the `name` of this definition's functions.
    pub(crate) fn get_virtual_property(&self, cx: &mut Context, key: PropertyKey) -> Value {
        match self.kind {
            _ if key == cx.keys.length => Value::from_int32(self.length.into()),
            MethodKind::Method => cx.intern_wtf8(self.name.as_bytes()).into(),
            kind => cx.new_string(&[kind.get_name_prefix(), self.name].concat()).into(),
        }
    }
}

#[derive(Trace)]
#[repr(C)]
pub struct NativeFunction {
    // `Obj::trace_properties` traces it.
    #[trace(unsafe_skip)]
    object: Object,
    pub definition: &'static NativeFn,
    pub realm: RealmRef,
    pub captured: [Slot<Value>; 2],
}
cell_layout!(NativeFunction, NativeFunction);

pub(crate) struct Invocation<'a> {
    pub callee: Obj,
    pub new_target: Value,
    pub values: &'a [Value],
}

/// The callee, `new.target` and arguments of a native call. It dereferences to the arguments.
#[derive(Clone, Copy)]
pub struct Args<'a>(pub(crate) &'a Invocation<'a>);

impl<'a> Args<'a> {
    /// Returns the argument at `index`, or `undefined` if it is absent.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value {
        self.0.values.get(index).copied().unwrap_or_default()
    }

    #[inline]
    pub fn get_rest(self, index: usize) -> &'a [Value] {
        self.0.values.get(index..).unwrap_or_default()
    }

    pub fn get_callee(self) -> Obj {
        self.0.callee
    }

    #[inline]
    pub fn get_new_target(self) -> Option<Obj> {
        self.0.new_target.as_object()
    }

    pub fn require_new(self, cx: &mut Context, name: &str) -> JsResult<Obj> {
        self.get_new_target().ok_or_else(|| cx.throw_type_error(&format!("Constructor {name} requires 'new'")))
    }

    fn get_native_function(self) -> Gc<NativeFunction> {
        Value::from(self.0.callee).downcast().expect("only native functions capture values")
    }

    pub fn get_captured(self, index: usize) -> Value {
        self.get_native_function().captured[index].get()
    }

    pub fn set_captured(self, index: usize, value: Value) {
        self.get_native_function().captured[index].set(self.get_native_function(), value);
    }
}

impl std::ops::Deref for Args<'_> {
    type Target = [Value];

    #[inline(always)]
    fn deref(&self) -> &[Value] {
        self.0.values
    }
}
