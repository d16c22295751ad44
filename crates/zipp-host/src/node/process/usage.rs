//! The time and memory that the process has used.

use crate::event_loop::timers::ORIGIN;
use crate::native::*;
use std::time::Duration;

pub(super) const PROPERTIES: &[Prop] = &[
    function!("uptime", 0, |cx, _| ORIGIN.elapsed().as_secs_f64()),
    value!("hrtime", |cx| with_members(cx, &HRTIME, HRTIME_MEMBERS)),
    value!("memoryUsage", |cx| with_members(cx, &MEMORY_USAGE, MEMORY_MEMBERS)),
    function!("cpuUsage", 1, |cx, args| get_cpu_usage(cx, libc::RUSAGE_SELF, args.get(0))?),
    #[cfg(target_os = "linux")]
    function!("threadCpuUsage", 1, |cx, args| get_cpu_usage(cx, libc::RUSAGE_THREAD, args.get(0))?),
    function!("resourceUsage", 0, |cx, _| {
        let usage = get_resource_usage(libc::RUSAGE_SELF);
        object!(cx, "userCPUTime" => to_microseconds(usage.ru_utime), "systemCPUTime" => to_microseconds(usage.ru_stime), "maxRSS" => usage.ru_maxrss as f64,
            "minorPageFault" => usage.ru_minflt as f64, "majorPageFault" => usage.ru_majflt as f64, "sharedMemorySize" => usage.ru_ixrss as f64,
            "unsharedDataSize" => usage.ru_idrss as f64, "unsharedStackSize" => usage.ru_isrss as f64,
            "swappedOut" => usage.ru_nswap as f64, "fsRead" => usage.ru_inblock as f64, "fsWrite" => usage.ru_oublock as f64,
            "ipcSent" => usage.ru_msgsnd as f64, "ipcReceived" => usage.ru_msgrcv as f64, "signalsCount" => usage.ru_nsignals as f64,
            "voluntaryContextSwitches" => usage.ru_nvcsw as f64, "involuntaryContextSwitches" => usage.ru_nivcsw as f64)
    }),
];

const HRTIME_MEMBERS: &[Prop] = &[function!("bigint", 0, |cx, _| BigInt::create(cx, get_monotonic_time().as_nanos()))];
const MEMORY_MEMBERS: &[Prop] = &[function!("rss", 0, |cx, _| get_resident_size())];

static HRTIME: NativeFn = NativeFn::new(
    "hrtime",
    1,
    code!(|cx, _, args| {
        let mut part =
            |index: u64| args.get(0).get_optional().map_or(Ok(0.0), |earlier| earlier.get(cx, index)?.to_number(cx));
        let time = get_monotonic_time()
            .saturating_sub(Duration::from_secs(part(0)? as u64))
            .saturating_sub(Duration::from_nanos(part(1)? as u64));
        create_array(cx, [time.as_secs(), time.subsec_nanos().into()])
    }),
);

static MEMORY_USAGE: NativeFn = NativeFn::new(
    "memoryUsage",
    0,
    code!(|cx, _, _| {
        let (resident, used) = (get_resident_size(), cx.heap.get_used_bytes());
        object!(cx, "rss" => resident, "heapTotal" => resident.max(used), "heapUsed" => used, "external" => 0, "arrayBuffers" => 0)
    }),
);

fn with_members(cx: &mut Context, function: &'static NativeFn, members: &'static [Prop]) -> Obj {
    let function = function.instantiate(cx, Default::default());
    function.define_all(cx, &[members]);
    function
}

fn get_monotonic_time() -> Duration {
    Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::Monotonic)).unwrap_or_default()
}

fn to_microseconds(time: libc::timeval) -> f64 {
    time.tv_sec as f64 * 1e6 + time.tv_usec as f64
}

/// Returns the microseconds of CPU time since `previous`, which is an earlier result or absent.
fn get_cpu_usage(cx: &mut Context, target: i32, previous: Value) -> JsResult<Obj> {
    if previous.to_boolean() && (!previous.is_object() || previous.is_array(cx)?) {
        return Err(throw_invalid_type(cx, "prevValue", "of type object", previous));
    }
    let usage = get_resource_usage(target);
    let result = Obj::new_plain(cx, 2);
    for (name, time) in [("user", usage.ru_utime), ("system", usage.ru_stime)] {
        let start = if previous.is_object() { previous.get(cx, name)? } else { Value::from_int32(0) };
        let label = format!("prevValue.{name}");
        let number = start.as_number().ok_or_else(|| throw_invalid_type(cx, &label, "of type number", start))?;
        if !(0.0..=MAX_SAFE_INTEGER as f64).contains(&number) {
            let message = format!("The property '{label}' is invalid. Received {}", start.to_display_string(cx));
            return Err(throw_coded(cx, Intrinsic::RangeErrorPrototype, "ERR_INVALID_ARG_VALUE", &message));
        }
        fill!(cx, result, name => to_microseconds(time) - number);
    }
    Ok(result)
}

fn get_resource_usage(target: i32) -> libc::rusage {
    // SAFETY: zeros are a valid `rusage`, and the call only writes to it.
    unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(target, &mut usage);
        usage
    }
}

/// Where the system does not tell, the peak.
fn get_resident_size() -> usize {
    crate::node::os::get_kilobytes("/proc/self/status", "VmRSS:")
        .map_or_else(|| get_resource_usage(libc::RUSAGE_SELF).ru_maxrss as usize, |size| size as usize * 1024)
}
