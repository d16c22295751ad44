//! Terminals, for `js/stdio.js`.

use crate::descriptor::borrow_fd;
use crate::lock;
use crate::native::errors::System;
use crate::native::*;
use rustix::termios::{self, OptionalActions, Termios};
use std::os::fd::RawFd;
use std::sync::Mutex;

/// A terminal that is in raw mode, and the mode that it had.
static SAVED: Mutex<Option<(RawFd, Termios)>> = Mutex::new(None);

pub const EXPORTS: &[Prop] = &[
    function!("isatty", 1, |cx, args| args.get(0).as_int().is_some_and(|fd| termios::isatty(borrow_fd(fd)))),
    function!("windowSize", 1, |cx, args| {
        let size = termios::tcgetwinsize(borrow_fd(args.get(0).to_int32(cx)?)).ok();
        size.map(|size| create_array(cx, [size.ws_col, size.ws_row].map(u32::from)))
    }),
    function!("setRawMode", 2, |cx, args| {
        restore();
        args.get(1).to_boolean().then(|| make_raw(args.get(0).as_int().unwrap_or(0))).transpose().or_throw(
            cx,
            "setRawMode",
            &[],
        )?
    }),
];

fn make_raw(fd: RawFd) -> rustix::io::Result<()> {
    let saved = termios::tcgetattr(borrow_fd(fd))?;
    let mut raw = saved.clone();
    raw.make_raw();
    raw.output_modes = saved.output_modes;
    *lock(&SAVED) = Some((fd, saved));
    termios::tcsetattr(borrow_fd(fd), OptionalActions::Drain, &raw)
}

/// Leaves raw mode.
pub fn restore() {
    // The terminal may have gone.
    lock(&SAVED).take().map(|(fd, saved)| termios::tcsetattr(borrow_fd(fd), OptionalActions::Drain, &saved));
}
