//! Runs JavaScript inside a Rust program.
//!
//! ```
//! use zipp_engine::{Engine, Handle};
//!
//! let mut engine = Engine::new()?;
//! engine.define("shout", |_, (text,): (String,)| Ok(text.to_uppercase()))?;
//! engine.eval::<()>("function greet(name) { return shout(`hello, ${name}`) }")?;
//!
//! let greet: Handle = engine.global("greet")?;
//! assert_eq!(engine.call::<String>(&greet, ("Ada",))?, "HELLO, ADA");
//! # Ok::<(), zipp_engine::Error>(())
//! ```
//!
//! An [`Engine`] keeps its globals between calls, and its methods are those of [`Scope`]. It has ECMAScript and
//! `queueMicrotask`; a script reaches nothing else unless the host exposes it. A [`Builder`] sets limits.
//!
//! # Values
//!
//! Whatever implements serde's traits crosses as a copy. A [`Handle`] crosses as the value itself, alone or inside
//! other data.
//!
//! | Rust | To JavaScript | Also from JavaScript |
//! |---|---|---|
//! | `()` | `undefined` | Anything |
//! | `None` | `null` | `undefined` |
//! | Integers | A number, or past 2⁵³ a BigInt | Any BigInt that fits |
//! | `i128`, `u128` | A BigInt | A whole number |
//! | Strings | A string | A lone surrogate becomes U+FFFD |
//! | Sequences, tuples | An array | A `Set`, a typed array |
//! | serde's bytes | A `Uint8Array` | An `ArrayBuffer` |
//! | Structs, maps | A plain object | A `Map`, any object's own enumerable properties |
//! | Enums | `"Variant"` or `{ Variant: contents }` | |
//!
//! An object with a `toJSON` method, such as a `Date`, is read as what that returns. Data that contains itself causes
//! a `RangeError`.
//!
//! # Threads
//!
//! An engine and its handles stay on the thread that made them, and any number of engines run side by side. An
//! [`Interrupter`] and an [`Error`] go anywhere.
//!
//! ```compile_fail,E0277
//! let handle: zipp_engine::Handle = zipp_engine::Engine::new().unwrap().eval("({})").unwrap();
//! std::thread::spawn(move || drop(handle));
//! ```
//!
//! # Features
//!
//! `jit`, `intl` and `temporal` are on by default, and add the compilers, `Intl` and `Temporal`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod assemble;
mod builder;
mod console;
mod convert;
mod error;
mod function;
mod handle;
mod jobs;
mod module;
mod scope;

#[doc(hidden)]
pub use assemble::new_context;
pub use builder::Builder;
pub use error::{Error, Exception, Result};
pub use function::{Arguments, Call, Parameters};
pub use handle::Handle;
pub use jobs::Deferred;
pub use module::{ModuleLoader, resolve_path};
pub use scope::{Engine, Scope};
pub use zipp_console::Stream;
pub use zipp_vm::Interrupter;
