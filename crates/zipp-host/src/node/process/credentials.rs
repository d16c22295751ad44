//! The user and groups of the process. These use libc, whose wrappers apply a change to every thread.

use crate::native::errors::{System, throw_error};
use crate::native::*;
use std::ffi::CString;

pub(super) const PROPERTIES: &[Prop] = &[
    function!("getuid", 0, |cx, _| rustix::process::getuid().as_raw()),
    function!("geteuid", 0, |cx, _| rustix::process::geteuid().as_raw()),
    function!("getgid", 0, |cx, _| rustix::process::getgid().as_raw()),
    function!("getegid", 0, |cx, _| rustix::process::getegid().as_raw()),
    function!("getgroups", 0, |cx, _| {
        let mut groups = rustix::process::getgroups().or_throw(cx, "getgroups", &[])?;
        let effective_group = rustix::process::getegid();
        if !groups.contains(&effective_group) {
            groups.push(effective_group);
        }
        create_array(cx, groups.iter().map(|group| group.as_raw()))
    }),
    function!("setuid", 1, |cx, args| set_id(cx, args.get(0), Kind::User, "setuid", libc::setuid)?),
    function!("seteuid", 1, |cx, args| set_id(cx, args.get(0), Kind::User, "seteuid", libc::seteuid)?),
    function!("setgid", 1, |cx, args| set_id(cx, args.get(0), Kind::Group, "setgid", libc::setgid)?),
    function!("setegid", 1, |cx, args| set_id(cx, args.get(0), Kind::Group, "setegid", libc::setegid)?),
    function!("setgroups", 1, |cx, args| set_groups(cx, args.get(0))?),
    function!("initgroups", 2, |cx, args| initialize_groups(cx, args.get(0), args.get(1))?),
];

#[derive(Clone, Copy, Debug)]
enum Kind {
    User,
    Group,
}

/// Enough for the strings of a group that has thousands of members.
const ENTRY_BUFFER_SIZE: usize = 1 << 20;

fn find_id(name: &str, kind: Kind) -> Option<u32> {
    let name = CString::new(name).ok()?;
    let mut strings = vec![0; ENTRY_BUFFER_SIZE];
    // SAFETY: zeros are a valid entry. Each call writes only to the entry, to `strings` and to `found`.
    unsafe {
        match kind {
            Kind::User => {
                let (mut entry, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
                libc::getpwnam_r(name.as_ptr(), &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
                (!found.is_null()).then_some(entry.pw_uid)
            }
            Kind::Group => {
                let (mut entry, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
                libc::getgrnam_r(name.as_ptr(), &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
                (!found.is_null()).then_some(entry.gr_gid)
            }
        }
    }
}

fn throw_unknown(cx: &mut Context, value: Value, kind: Kind) -> Abrupt {
    let message = format!("{kind:?} identifier does not exist: {}", value.to_display_string(cx));
    throw_error(cx, "ERR_UNKNOWN_CREDENTIAL", &message)
}

/// Returns `None` if `value` is a name.
fn parse_numeric_id(cx: &mut Context, value: Value, name: &str) -> JsResult<Option<u32>> {
    match value {
        _ if value.is_string() => Ok(None),
        _ if value.is_number() => value.require_integer(cx, name, 0..=u32::MAX.into()).map(|id| Some(id as u32)),
        _ => Err(throw_invalid_type(cx, name, "one of type number or string", value)),
    }
}

fn resolve_id(cx: &mut Context, value: Value, name: &str, kind: Kind) -> JsResult<u32> {
    let id = parse_numeric_id(cx, value, name)?.or_else(|| find_id(&value.to_display_string(cx), kind));
    id.ok_or_else(|| throw_unknown(cx, value, kind))
}

fn check_status(cx: &mut Context, status: i32, syscall: &str) -> JsResult<()> {
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()).or_throw(cx, syscall, &[]) }
}

fn set_id(
    cx: &mut Context,
    value: Value,
    kind: Kind,
    syscall: &str,
    set: unsafe extern "C" fn(u32) -> i32,
) -> JsResult<()> {
    let id = resolve_id(cx, value, "id", kind)?;
    // SAFETY: the call takes no pointers.
    check_status(cx, unsafe { set(id) }, syscall)
}

fn set_groups(cx: &mut Context, list: Value) -> JsResult<()> {
    if !list.is_array(cx)? {
        return Err(throw_invalid_type(cx, "groups", "an instance of Array", list));
    }
    let mut ids = Vec::new();
    for (index, &group) in list.to_list(cx)?.iter().enumerate() {
        ids.push(resolve_id(cx, group, &format!("groups[{index}]"), Kind::Group)?);
    }
    // SAFETY: the pointer and the length are those of `ids`.
    check_status(cx, unsafe { libc::setgroups(ids.len() as _, ids.as_ptr()) }, "setgroups")
}

fn initialize_groups(cx: &mut Context, user: Value, extra_group: Value) -> JsResult<()> {
    let user_id = parse_numeric_id(cx, user, "user")?;
    let group_id = resolve_id(cx, extra_group, "extraGroup", Kind::Group)?;
    let name = match user_id {
        Some(id) => crate::node::os::get_passwd_entry(id).map(|[name, ..]| name),
        None => Some(user.to_display_string(cx)),
    };
    let name = name.and_then(|name| CString::new(name).ok()).ok_or_else(|| throw_unknown(cx, user, Kind::User))?;
    // SAFETY: `name` is a valid C string.
    check_status(cx, unsafe { libc::initgroups(name.as_ptr(), group_id as _) }, "initgroups")
}
