//! Lets the host reach an engine both from outside and from inside one of its own functions.

use crate::Thrown;
use crate::data::{self, to_host_error};
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;
use wasm_bindgen::JsValue;
use zipp_engine::{Engine, Error, Handle, Result, Scope};

pub struct Access {
    engine: RefCell<Engine>,
    borrowed: ScopeBorrow,
}

/// The scope of the innermost host function, whenever that function is not using it.
#[derive(Clone, Default)]
pub struct ScopeBorrow(Rc<Cell<Option<NonNull<Scope<'static>>>>>);

impl ScopeBorrow {
    pub fn with_scope<T>(&self, scope: &mut Scope<'_>, run: impl FnOnce() -> T) -> T {
        let outer = self.0.replace(Some(NonNull::from(scope).cast()));
        let result = run();
        self.0.set(outer);
        result
    }
}

impl Access {
    pub fn new(engine: Engine) -> Access {
        Access { engine: RefCell::new(engine), borrowed: ScopeBorrow::default() }
    }

    pub fn with<T>(&self, run: impl FnOnce(&mut Scope<'_>) -> Result<T>) -> Thrown<T> {
        let borrowed_scope = self.borrowed.0.take();
        let result = match (borrowed_scope, self.engine.try_borrow_mut()) {
            // SAFETY: the owner is suspended in `with_scope`, and the pointer is out of the cell until `run` returns.
            (Some(mut scope), _) => run(unsafe { scope.as_mut() }),
            (None, Ok(mut engine)) => run(&mut engine),
            (None, Err(_)) => Err(Error::new("Error", "the engine is printing or loading a module, or has crashed")),
        };
        self.borrowed.0.set(borrowed_scope);
        result.map_err(to_host_error)
    }

    pub fn copy_in(&self, scope: &mut Scope<'_>, value: &JsValue) -> Result<Handle> {
        data::copy_in(scope, &self.borrowed, value)
    }
}
