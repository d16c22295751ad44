//! The `os` module.

use crate::native::errors::{SYSTEM_ERRORS, System};
use crate::native::*;
use crate::node::process::signals::SIGNALS;
use rustix::system::uname;
use std::ffi::CStr;

pub const PLATFORM: &str = if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS };
pub const ARCH: &str = if cfg!(target_arch = "x86_64") {
    "x64"
} else if cfg!(target_arch = "aarch64") {
    "arm64"
} else {
    std::env::consts::ARCH
};

const PRIORITIES: [(&str, i32); 6] = [
    ("PRIORITY_LOW", 19),
    ("PRIORITY_BELOW_NORMAL", 10),
    ("PRIORITY_NORMAL", 0),
    ("PRIORITY_ABOVE_NORMAL", -7),
    ("PRIORITY_HIGH", -14),
    ("PRIORITY_HIGHEST", -20),
];

const EXPORTS: &[Prop] = &[
    value!("EOL", |cx| "\n").with_attributes(ACCESSOR),
    value!("devNull", |cx| "/dev/null"),
    value!(
        "constants",
        |cx| object!(cx, "errno" => create_number_record(cx, SYSTEM_ERRORS.iter().map(|error| (error.1, error.0))), "signals" => {
                let signals = create_number_record(cx, SIGNALS.iter().copied());
                signals.ordinary_prevent_extensions(cx);
                signals
            }, "priority" => create_number_record(cx, PRIORITIES.into_iter()))
    ),
    function!("arch", 0, |cx, _| ARCH),
    function!("platform", 0, |cx, _| PLATFORM),
    function!("endianness", 0, |cx, _| if cfg!(target_endian = "little") { "LE" } else { "BE" }),
    function!("type", 0, |cx, _| to_lossy_string(uname().sysname())),
    function!("release", 0, |cx, _| to_lossy_string(uname().release())),
    function!("version", 0, |cx, _| to_lossy_string(uname().version())),
    function!("machine", 0, |cx, _| to_lossy_string(uname().machine())),
    function!("hostname", 0, |cx, _| to_lossy_string(uname().nodename())),
    function!("homedir", 0, |cx, _| get_env_variable(cx, &["HOME"])?
        .or_else(|| get_passwd_entry(rustix::process::geteuid().as_raw()).map(|[_, home, _]| home))),
    function!("tmpdir", 0, |cx, _| {
        let directory = get_env_variable(cx, &["TMPDIR", "TMP", "TEMP"])?.unwrap_or("/tmp".into());
        directory.strip_suffix('/').filter(|rest| !rest.is_empty()).unwrap_or(&directory).to_owned()
    }),
    function!("userInfo", 0, |cx, args| {
        let encoding = args.get(0).get_option(cx, "encoding")?;
        let user_id = rustix::process::geteuid().as_raw();
        let info = object!(cx, "uid" => user_id, "gid" => rustix::process::getegid().as_raw());
        for (name, text) in
            ["username", "homedir", "shell"].into_iter().zip(get_passwd_entry(user_id).unwrap_or_default())
        {
            fill!(cx, info, name => if encoding.is_string() { super::encoding::to_data(cx, text.as_bytes(), encoding)? } else { text.into_value(cx) });
        }
        info
    }),
    function!("availableParallelism", 0, |cx, _| std::thread::available_parallelism().map_or(1, usize::from)),
    function!("networkInterfaces", 0, |cx, _| get_network_interfaces(cx)?),
    function!("getPriority", 1, |cx, args| {
        let pid = parse_pid(cx, args.get(0))?;
        check_priority_call(cx, rustix::process::getpriority_process(pid), "uv_os_getpriority")?
    }),
    function!("setPriority", 2, |cx, args| {
        let (pid, priority) =
            if args.get(1).is_undefined() { (Value::UNDEFINED, args.get(0)) } else { (args.get(0), args.get(1)) };
        let pid = parse_pid(cx, pid)?;
        let priority = priority.require_integer(cx, "priority", -20..=19)?;
        check_priority_call(cx, rustix::process::setpriority_process(pid, priority as i32), "uv_os_setpriority")?
    }),
    function!("cpus", 0, |cx, _| get_cpus(cx)),
    function!("totalmem", 0, |cx, _| get_kilobytes("/proc/meminfo", "MemTotal:").unwrap_or(0.0) * 1024.0),
    function!("freemem", 0, |cx, _| get_kilobytes("/proc/meminfo", "MemAvailable:").unwrap_or(0.0) * 1024.0),
    function!("uptime", 0, |cx, _| parse_numbers(&read_file("/proc/uptime")).next().unwrap_or(0.0)),
    function!("loadavg", 0, |cx, _| create_array(
        cx,
        parse_numbers(&read_file("/proc/loadavg")).chain([0.0; 3]).take(3)
    )),
];

/// Each function that takes no argument and returns a primitive converts to its result, as in Node.
pub fn create_module(cx: &mut Context) -> JsResult<Value> {
    const NAMES: &str = "arch availableParallelism endianness freemem homedir hostname machine platform release tmpdir \
        totalmem type uptime version";
    static TO_PRIMITIVE: NativeFn = NativeFn::new("", 0, |cx, this, _| this.call(cx, Value::UNDEFINED, &[]));
    let module = create_object_with(cx, &[EXPORTS]);
    let method = get_shared_function(cx, &TO_PRIMITIVE);
    for name in NAMES.split_whitespace() {
        module.get(cx, name)?.to_object(cx)?.set(cx, WellKnownSymbol::ToPrimitive, method)?;
    }
    Ok(module.into())
}

/// Throws Node's `SystemError`, which has the details in `info`.
fn check_priority_call<T>(cx: &mut Context, result: rustix::io::Result<T>, syscall: &str) -> JsResult<T> {
    result.map_err(|errno| {
        let errno = errno.raw_os_error();
        let (code, description) = errors::describe_errno(errno);
        let message = format!("A system error occurred: {syscall} returned {code} ({description})");
        let error = cx.new_error(Intrinsic::ErrorPrototype, &message);
        let info = object!(cx, "errno" => -errno, "code" => code, "message" => description, "syscall" => syscall);
        fill!(cx, error, "name" => "SystemError", "code" => "ERR_SYSTEM_ERROR", "info" => info, "errno" => -errno, "syscall" => syscall);
        cx.throw(error)
    })
}

/// A table of constants.
pub fn create_number_record(cx: &mut Context, entries: impl Iterator<Item = (&'static str, i32)>) -> Obj {
    let table = Obj::create(cx, None);
    entries.for_each(|(name, number)| table.init(cx, name, number, Attributes::ENUMERABLE));
    table
}

fn to_lossy_string(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}

fn read_file(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

fn parse_numbers(line: &str) -> impl Iterator<Item = f64> {
    line.split_whitespace().filter_map(|word| word.parse().ok())
}

pub fn get_kilobytes(path: &str, label: &str) -> Option<f64> {
    parse_numbers(read_file(path).lines().find(|line| line.starts_with(label))?).next()
}

/// The first of these that `process.env` has.
pub fn get_env_variable(cx: &mut Context, names: &[&str]) -> JsResult<Option<String>> {
    let environment = crate::builtin::get_export(cx, "process", "env")?;
    let values =
        names.iter().map(|name| Ok(environment.get_option(cx, name)?.as_string().map(|text| text.to_utf8(cx))));
    Ok(values.collect::<JsResult<Vec<_>>>()?.into_iter().flatten().find(|value| !value.is_empty()))
}

/// The user's name, home and shell.
pub fn get_passwd_entry(user_id: u32) -> Option<[String; 3]> {
    let (mut strings, mut found) = (vec![0; 16 << 10], std::ptr::null_mut());
    // SAFETY: zeros are a valid entry. The call fills it with pointers into `strings`, and sets `found` if it did.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(user_id, &mut entry, strings.as_mut_ptr(), strings.len(), &mut found);
        (!found.is_null())
            .then(|| [entry.pw_name, entry.pw_dir, entry.pw_shell].map(|field| to_lossy_string(CStr::from_ptr(field))))
    }
}

fn get_cpus(cx: &mut Context) -> ValueList {
    let (description, mut list) = (read_file("/proc/cpuinfo"), ValueList::new());
    let field = |name| {
        description
            .lines()
            .find(|line| line.starts_with(name))
            .and_then(|line| line.split_once(": "))
            .map(|parts| parts.1)
    };
    for line in read_file("/proc/stat").lines().filter(|line| line.starts_with("cpu") && !line.starts_with("cpu ")) {
        let ticks: Vec<f64> = parse_numbers(line).chain([0.0; 6]).map(|ticks| ticks * 10.0).collect();
        let times = object!(cx, "user" => ticks[0], "nice" => ticks[1], "sys" => ticks[2], "idle" => ticks[3], "irq" => ticks[5]);
        let speed = field("cpu MHz").and_then(|speed| parse_numbers(speed).next()).unwrap_or(0.0).floor();
        let processor =
            object!(cx, "model" => field("model name").unwrap_or("unknown"), "speed" => speed, "times" => times);
        list.push(cx, processor);
    }
    list
}

/// Returns `None` for this process.
fn parse_pid(cx: &mut Context, pid: Value) -> JsResult<Option<rustix::process::Pid>> {
    let pid = if pid.is_undefined() { 0 } else { pid.require_integer(cx, "pid", i32::MIN.into()..=i32::MAX.into())? };
    // No process has a negative id, nor the largest one.
    Ok(rustix::process::Pid::from_raw(if pid < 0 { i32::MAX } else { pid as i32 }))
}

fn get_network_interfaces(cx: &mut Context) -> JsResult<Obj> {
    use if_addrs::IfAddr;
    let interfaces = if_addrs::get_if_addrs().or_throw(cx, "uv_interface_addresses", &[])?;
    let lists_by_name = Obj::new_plain(cx, 0);
    for interface in interfaces.iter().filter(|interface| interface.is_oper_up()) {
        let (family, netmask, prefix_length) = match &interface.addr {
            IfAddr::V4(address) => ("IPv4", address.netmask.to_string(), address.prefixlen),
            IfAddr::V6(address) => ("IPv6", address.netmask.to_string(), address.prefixlen),
        };
        let address = interface.ip().to_string();
        let mac = interface.mac_addr.map_or([0; 6], |mac| mac.octets()).map(|octet| format!("{octet:02x}")).join(":");
        let entry = object!(cx, "address" => &address, "netmask" => netmask, "family" => family, "mac" => mac,
            "internal" => interface.is_loopback(), "cidr" => format!("{address}/{prefix_length}"));
        if interface.ip().is_ipv6() {
            fill!(cx, entry, "scopeid" => interface.index.filter(|_| interface.is_link_local()).unwrap_or(0));
        }
        match lists_by_name.get(cx, &*interface.name)?.as_object() {
            Some(list) => list.push(cx, entry.into())?,
            None => fill!(cx, lists_by_name, &*interface.name => create_array(cx, [entry])),
        }
    }
    Ok(lists_by_name)
}
