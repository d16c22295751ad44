//! Values that the host holds, and the table that keeps them alive.

use crate::{Error, Result};
use std::rc::Rc;
use zipp_vm::{Context, RootTable, Unpacked, Value};

/// Any JavaScript value, kept alive for as long as the handle is.
///
/// Request one as a result type, as in `engine.eval::<Handle>(…)`, and is passed back like any other data. Another
/// engine rejects it with [`Error::WrongEngine`]. It may outlive its engine, and then holds nothing.
pub struct Handle {
    roots: Rc<RootTable>,
    index: usize,
    /// The value may not be looked into once the engine is gone.
    type_of: &'static str,
}

impl Handle {
    pub(crate) fn new(cx: &mut Context, value: Value) -> Handle {
        let type_of = match value.unpack() {
            Unpacked::Undefined => "undefined",
            Unpacked::Bool(_) => "boolean",
            Unpacked::Number(_) => "number",
            Unpacked::String(_) => "string",
            Unpacked::Symbol(_) => "symbol",
            Unpacked::BigInt(_) => "bigint",
            Unpacked::Object(_) if value.is_callable() => "function",
            Unpacked::Object(_) | Unpacked::Null => "object",
        };
        Handle::insert_in_table(cx.get_extension(), value, type_of)
    }

    fn insert_in_table(roots: Rc<RootTable>, value: Value, type_of: &'static str) -> Handle {
        let index = roots.insert(value);
        Handle { roots, index, type_of }
    }

    fn get_stored(&self) -> Value {
        self.roots.get(self.index)
    }

    /// A table lives as long as its handles, so no later engine's can have the same address.
    #[inline]
    pub(crate) fn get_value(&self, cx: &mut Context) -> Result<Value> {
        if Rc::ptr_eq(&self.roots, &cx.get_extension()) { Ok(self.get_stored()) } else { Err(Error::WrongEngine) }
    }

    /// Returns the result of `typeof` for the value.
    pub fn type_of(&self) -> &'static str {
        self.type_of
    }
}

impl Clone for Handle {
    fn clone(&self) -> Handle {
        Handle::insert_in_table(self.roots.clone(), self.get_stored(), self.type_of)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.roots.remove(self.index);
    }
}

impl std::fmt::Debug for Handle {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Handle({})", self.type_of)
    }
}
