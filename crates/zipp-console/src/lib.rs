//! `console`, and values as Node's `util.inspect` and `util.format` show them.
//!
//! Invariant: knows nothing of files. Output goes to the [`Sink`] that the embedder sets.

mod console;
mod format;
mod inspect;
mod layout;
mod style;
mod table;

pub use console::{GLOBALS, Sink, Stream, create_console, set_host, set_publisher, set_sink};
pub use format::{format, format_with};
pub use inspect::{InspectOptions, get_custom_symbol, get_inspect_function, inspect};
pub use layout::{get_display_width, strip_escapes};
