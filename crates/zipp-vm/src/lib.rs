//! Values, strings, shapes, objects, inline caches, frames, the interpreter, realms and jobs.
//!
//! Invariant: the interpreter is the semantic oracle. Compiled code calls the same slow paths.
//! Invariant: any allocation may collect. Values in locals are safe, because the stacks are scanned;
//! values in Rust's heap are not, so a list of them is a [`ValueList`], never a `Vec`.
//! Invariant: errors return through [`JsResult`], and nothing unwinds.
//! Invariant: the JIT and the standard library are reached only through [`Tiers`] and [`Library`].

// The `Trace` derive refers to this crate by name.
extern crate self as zipp_vm;

pub mod activation;
pub mod arith;
pub mod async_trace;
pub mod asynchronous;
pub mod atomics;
mod attributes;
pub mod bigint;
pub mod bound;
mod bounded_cache;
pub mod cache;
pub mod cell;
pub mod code;
mod collect;
pub mod compare;
mod compile;
mod completion;
mod context;
mod convert;
pub mod coroutine;
pub mod counters;
mod decorator;
mod dispose;
mod dynamic_code;
pub mod error;
pub mod exec;
pub mod function;
mod global;
mod interrupter;
mod intrinsic;
pub mod iterator;
pub mod job;
mod key;
mod library;
mod mark;
pub mod module;
pub mod number;
pub mod object;
mod options;
pub mod profile;
pub mod promise;
pub mod promise_hook;
mod quota;
pub mod realm;
mod root_table;
mod safepoint;
pub mod scope;
pub mod shape;
pub mod store;
pub mod string;
#[cfg(test)]
mod tests;
pub mod trace;
mod value;
mod value_list;
pub mod watchpoint;

pub use attributes::Attributes;
pub use bigint::BigInt;
pub use bounded_cache::BoundedCache;
pub use cell::CellKind;
pub use completion::{Abrupt, JsResult, Termination};
pub use context::{Context, Stats};
pub use convert::Hint;
pub use exec::tiers::Tiers;
pub use function::{Args, BuiltinId, NativeFn, TypedFunction};
pub use interrupter::Interrupter;
pub use intrinsic::Intrinsic;
pub use key::{IntoKey, PropertyKey, Symbol, WellKnownSymbol};
pub use library::{Base, Extension, IntrinsicSpec, Library, Prop, REGEXP_WORDS};
pub use object::{Data, Descriptor, Exotic, Instance, Obj, Property};
pub use options::{JitMode, JsonMode, Options};
pub use root_table::RootTable;
pub use string::{Str, StringBuilder, Units};
pub use trace::{Trace, Tracer};
pub use value::{Immediate, Unpacked, Value};
pub use value_list::ValueList;
pub use zipp_heap::{Collection, Gc, Slot, keep_alive};
