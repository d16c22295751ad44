//! File system notifications, for `js/watch.js`.

use super::Arguments;
use crate::event_loop::waiters::{TaskSender, Waiter};
use crate::native::errors::{System, create_system_error};
use crate::native::*;
use crate::node::buffer;
use notify::event::{ModifyKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustix::io::Errno;
use std::cell::Cell;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use zipp_vm::Trace;

#[derive(Trace)]
struct WatcherHandle(Cell<Option<RecommendedWatcher>>);

impl Data for WatcherHandle {
    const NAME: &'static str = "FSEvent";
}

static CLASS: Class = Class::without_constructor(
    "FSEvent",
    &[&[function!("close", 0, |cx, this, _| drop(this.require_instance::<WatcherHandle>(cx)?.0.take()))]],
);

fn to_io_error(error: notify::Error) -> std::io::Error {
    match error.kind {
        notify::ErrorKind::Io(error) => error,
        notify::ErrorKind::PathNotFound => Errno::NOENT.into(),
        notify::ErrorKind::MaxFilesWatch => Errno::NOSPC.into(),
        _ => Errno::INVAL.into(),
    }
}

fn post_event(sender: &TaskSender, root: &Path, event: Event) {
    let event_type = match event.kind {
        // Both paths of a rename also have events of their own.
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
        EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => "rename",
        _ => "change",
    };
    for path in event.paths {
        let relative_path = path.strip_prefix(root).ok().filter(|relative| !relative.as_os_str().is_empty());
        let name = PathBuf::from(relative_path.map_or(path.file_name().unwrap_or_default(), Path::as_os_str));
        sender.post(move |cx| {
            Ok(object!(cx, "type" => event_type, "name" => buffer::from_bytes(cx, name.as_os_str().as_bytes())?).into())
        });
    }
}

/// The arguments are the path, whether to recurse, and a callback that gets `{ type, name }` or `{ error }`.
pub(super) fn watch_path(cx: &mut Context, args: Args) -> JsResult<Obj> {
    let path = Arguments::new(&args).get_path(cx, 0, "filename")?;
    let root = path.canonicalize().or_throw(cx, "watch", &[&path])?;
    let mode = if args.get(1).to_boolean() { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
    let waiter = Waiter::open(cx, args.get(2));
    let sender = waiter.get_task_sender(cx).inspect_err(|_| waiter.close(cx))?;
    let watched_root = root.clone();
    let handler = move |result: notify::Result<Event>| match result {
        Ok(event) => post_event(&sender, &watched_root, event),
        Err(error) => sender
            .post(|cx| Ok(object!(cx, "error" => create_system_error(cx, to_io_error(error), "watch", &[])).into())),
    };
    let config = Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
    let watcher =
        RecommendedWatcher::new(handler, config).and_then(|mut watcher| watcher.watch(&root, mode).map(|()| watcher));
    let watcher = watcher.map_err(to_io_error).inspect_err(|_| waiter.close(cx)).or_throw(cx, "watch", &[&path])?;
    let watcher = CLASS.create_instance(cx, WatcherHandle(Cell::new(Some(watcher))));
    Ok(object!(cx, "waiter" => waiter, "watcher" => watcher))
}
