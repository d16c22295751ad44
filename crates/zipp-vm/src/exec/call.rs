//! Calling and constructing.

use super::frame::FramePointer;
use super::tiers::{CALL_COST, from_raw};
use crate::cache::FeedbackSlot;
use crate::code::Code;
use crate::function::{Closure, Effects, Invocation, NativeFunction};
use crate::shape::Shape;
use crate::*;
use zipp_bytecode::Reg;
use zipp_syntax::ast::FunctionKind;

impl Value {
    #[inline]
    pub fn call(self, cx: &mut Context, this: Value, args: &[Value]) -> JsResult<Value> {
        cx.call_with(self, this, args, Value::UNDEFINED)
    }

    /// `new_target` defaults to the constructor itself.
    pub fn construct(self, cx: &mut Context, args: &[Value], new_target: Option<Obj>) -> JsResult<Obj> {
        let new_target = new_target.map_or(self, Value::from);
        let this = cx.create_this(self, new_target, None)?;
        let result = cx.call_with(self, this, args, new_target)?;
        cx.select_constructed_object(result, this)
    }
}

impl Context {
    /// Returns the value of a construction whose constructor has returned `result` for the receiver `this`.
    pub fn select_constructed_object(&mut self, result: Value, this: Value) -> JsResult<Obj> {
        let object = result.as_object().or(this.as_object());
        object.ok_or_else(|| self.throw_type_error("Derived constructors may only return object or undefined"))
    }

    /// Calls anything. `new_target` is `undefined` unless the callee is being constructed or resumed.
    #[inline]
    pub fn call_with(&mut self, callee: Value, this: Value, args: &[Value], new_target: Value) -> JsResult<Value> {
        self.with_gc_deferred(
            #[inline(always)]
            |cx| cx.dispatch(callee, this, args, new_target),
        )
    }

    #[inline(always)]
    fn dispatch(&mut self, callee: Value, this: Value, args: &[Value], new_target: Value) -> JsResult<Value> {
        let Some(closure) = callee.downcast::<Closure>() else {
            return self.call_foreign(callee, this, args, new_target);
        };
        self.poll()?;
        let Some(enter) = self.jit.enter.filter(|_| closure.code.has_machine_code.get()) else {
            return self.interpret(closure, this, args, new_target);
        };
        let realm = self.realm;
        // SAFETY: the closure has machine code, and the arguments outlive the call.
        let result = unsafe { enter(self, callee, this, args.as_ptr(), args.len(), new_target) };
        self.realm = realm;
        from_raw(result)
    }

    /// The caller has polled.
    #[inline(always)]
    pub fn call_native(
        &mut self,
        native: Gc<NativeFunction>,
        this: Value,
        values: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        self.call_as(native, native.definition.code, this, values, new_target)
    }

    /// Runs `code` as if it were that function's.
    #[inline(always)]
    pub fn call_as(
        &mut self,
        native: Gc<NativeFunction>,
        code: crate::function::NativeCode,
        this: Value,
        values: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        // SAFETY: a function is an object.
        let invocation = Invocation { callee: Obj(unsafe { native.cast() }), new_target, values };
        let result = self.with_realm(native.realm, |cx| code(cx, this, Args(&invocation)));
        // `code` may borrow memory that `this` owns outside the heap, and such a borrow is not a conservative root.
        // `invocation` keeps the callee and the arguments alive in the same way.
        this.keep_alive();
        result
    }

    #[inline(never)]
    fn interpret(&mut self, closure: Gc<Closure>, this: Value, args: &[Value], new_target: Value) -> JsResult<Value> {
        let realm = self.realm;
        let result = match self.enter(closure, this, args, new_target) {
            Ok(Entered::Frame(frame)) => super::interpreter::run(self, frame, frame, Ok(())),
            Ok(Entered::Finished(value)) => Ok(value),
            Err(abrupt) => Err(abrupt),
        };
        self.realm = realm;
        result
    }

    #[inline]
    pub(crate) fn call_foreign(
        &mut self,
        callee: Value,
        this: Value,
        values: &[Value],
        new_target: Value,
    ) -> JsResult<Value> {
        self.poll()?;
        let Some(object) = callee.as_object().filter(|_| callee.is_callable()) else {
            return Err(self.throw_type_mismatch("function", callee, None));
        };

        match callee.downcast::<NativeFunction>() {
            Some(native) => self.call_native(native, this, values, new_target),
            None => object.get_exotic().expect("a callable instance is exotic").call(
                self,
                this,
                Args(&Invocation { callee: object, new_target, values }),
            ),
        }
    }

    /// Runs a closure's machine code, or else pushes a frame for the interpreter to run.
    #[inline(always)]
    pub(super) fn enter(
        &mut self,
        closure: Gc<Closure>,
        this: Value,
        args: &[Value],
        new_target: Value,
    ) -> JsResult<Entered> {
        let code = closure.code;
        if !code.has_machine_code.get() {
            self.realm = code.realm;
            if code.try_get_linked().is_some() {
                code.is_warm.set(true)
            } else {
                Code::link(self, code)?
            }
            code.interpreted_calls.update(|calls| calls.saturating_add(1));
            code.budget.update(|budget| budget - CALL_COST);
            if code.budget.get() < 0 {
                code.budget.set(i32::MAX);
                code.is_warm.set(true);
                self.count_instructions(code, code.get_linked().bytecode.instructions.len())?;
                if let Some(tiers) = self.jit.tiers {
                    tiers.tier_up_function(self, closure);
                }
            }
        }
        if let Some(enter) = self.jit.enter.filter(|_| code.has_machine_code.get()) {
            // SAFETY: the closure has machine code, and the arguments outlive the call.
            return from_raw(unsafe { enter(self, closure.into(), this, args.as_ptr(), args.len(), new_target) })
                .map(Entered::Finished);
        }
        // Recursion can go on for ever without a loop, so a call polls too.
        if self.frames.is_full() || !self.has_stack_space() {
            return Err(self.handle_interrupt());
        }
        // SAFETY: the caller keeps the arguments until the frame is popped.
        let frame = unsafe { self.frames.push(code, args.as_ptr(), args.len(), 0) };
        frame.set(Reg::CALLEE, closure.into());
        frame.set(Reg::THIS, this);
        frame.set(Reg::NEW_TARGET, new_target);
        for index in 0..code.get_linked().bytecode.parameter_count {
            frame.set(Reg(Reg::FIRST_PARAMETER.0 + index), args.get(usize::from(index)).copied().unwrap_or_default());
        }
        Ok(Entered::Frame(frame))
    }

    /// The `this` for a construction, which is `undefined` if the callee makes its own.
    #[inline]
    pub fn create_this(&mut self, callee: Value, new_target: Value, site: Option<&FeedbackSlot>) -> JsResult<Value> {
        let (true, Some(target)) = (callee.is_constructor(), new_target.as_object()) else {
            return Err(self.throw_type_mismatch("constructor", callee, site));
        };
        if callee.downcast::<Closure>().is_none_or(|closure| closure.code.kind == FunctionKind::DerivedConstructor) {
            return Ok(Value::UNDEFINED);
        }
        let instances = new_target.downcast().and_then(|target| Closure::get_initial_shape(self, target));
        let Some(shape) = instances.and_then(|instances| instances.value.get().downcast::<Shape>()) else {
            let prototype = target.get_prototype_from_constructor(self, Intrinsic::ObjectPrototype)?;
            return Ok(Obj::create(self, Some(prototype)).into());
        };
        shape.record_instance();
        Ok(Obj::with_shape(self, shape).into())
    }
}

/// [`Context::create_this`], for a closure whose `new.target` has constructed before.
pub static CREATE_THIS: TypedFunction =
    TypedFunction::new("create_this", Effects::CREATES_OBJECT, |cx: &mut Context, callee: Value, new_target: Value| {
        let code = callee.downcast::<Closure>().map(|closure| closure.code).filter(|code| code.is_constructor)?;
        if code.kind == FunctionKind::DerivedConstructor {
            return Some(Value::UNDEFINED);
        }
        let shape = new_target.downcast::<Closure>()?.get_existing_initial_shape()?;
        shape.record_instance();
        Some(Obj::with_shape(cx, shape).into())
    });

pub(super) enum Entered {
    Frame(FramePointer),
    Finished(Value),
}
