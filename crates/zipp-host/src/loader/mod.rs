//! Finding, reading and running the program's files, as CommonJS or as ES modules.

pub mod commonjs;
pub mod esm;
pub mod module_class;
pub mod resolve;
pub mod source;
