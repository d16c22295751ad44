//! The VM's view of the JIT.

use super::frame::{FramePointer, FrameVisitor};
use crate::function::Closure;
use crate::*;
use zipp_heap::Header;

/// What a call takes from a function's budget. A loop iteration takes one.
pub const CALL_COST: i32 = 8;

pub trait Tiers {
    /// A function's budget ran out as it was called. This may give it machine code.
    fn tier_up_function(&self, cx: &mut Context, closure: Gc<Closure>);

    /// The budget ran out at a loop, whose head the frame's pc now names. This may finish the call in
    /// machine code, and give its result.
    fn tier_up_loop(&self, cx: &mut Context, frame: FramePointer) -> Option<JsResult<Value>>;

    /// A watchpoint that this compiled code subscribed to has fired.
    fn invalidate(&self, cx: &mut Context, compiled: Gc<Header>);

    /// Visits the compiled frames from an exit frame up, and returns the link that they end at.
    fn walk_frames(&self, cx: &Context, exit_frame: usize, visit: &mut FrameVisitor) -> usize;

    /// The same walk, for `caller` and `arguments`.
    fn walk_activations(
        &self,
        cx: &Context,
        exit_frame: usize,
        visit: &mut dyn FnMut(crate::activation::Activation) -> bool,
    ) -> usize;

    fn trace_roots(&self, cx: &Context, tracer: &mut Tracer);

    fn explain(&self, cx: &Context) -> String;
}

/// The one calling convention: callee, `this`, the arguments' address and count, and `new.target`.
/// A throw comes back as the empty value.
pub type Entry = unsafe extern "C" fn(&mut Context, Value, Value, *const Value, usize, Value) -> Value;

#[repr(C)]
pub struct JitState {
    /// Addresses that compiled code calls through.
    pub stubs: [usize; 32],
    /// For each length up to eight, the mask of that many bytes at the start of a word.
    pub prefix_masks: [u64; 9],
    pub tiers: Option<&'static dyn Tiers>,
    /// Calls a closure's machine code.
    pub enter: Option<Entry>,
    /// What a new function's `entry` and `budget` start as.
    pub interpreter_entry: usize,
    pub first_budget: i32,
    /// Compiled code reads it at once, so it is no root.
    pub second_of_pair: Value,
    /// The JIT's own state.
    pub state: Option<std::rc::Rc<dyn std::any::Any>>,
}

impl Default for JitState {
    fn default() -> Self {
        JitState {
            stubs: [0; _],
            prefix_masks: std::array::from_fn(|length| !u64::MAX.unbounded_shl(8 * length as u32)),
            tiers: None,
            enter: None,
            interpreter_entry: 0,
            first_budget: i32::MAX,
            second_of_pair: Value::UNDEFINED,
            state: None,
        }
    }
}

/// How a result is returned to compiled code.
#[inline(always)]
pub fn to_raw(result: JsResult<Value>) -> Value {
    result.unwrap_or(Value::EMPTY)
}

#[inline(always)]
pub fn from_raw(value: Value) -> JsResult<Value> {
    value.to_option().ok_or(Abrupt(()))
}
