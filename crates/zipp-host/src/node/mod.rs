//! The modules of Node's that are written in Rust. Those in JavaScript are in `js/`.

pub mod buffer;
pub mod child;
pub mod clone;
pub mod crypto;
pub mod encoding;
pub mod fs;
pub mod net;
pub mod os;
pub mod path;
pub mod port;
pub mod process;
pub mod text;
pub mod tty;
pub mod url;
pub mod util;
pub mod vm;
pub mod worker;
