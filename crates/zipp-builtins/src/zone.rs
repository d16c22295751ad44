//! The clock and the time zones that `Date`, Temporal and Intl share. The zone database is built in.
//!
//! The calendar repeats every 400 years, which brings any moment within the range that jiff handles.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

/// The seconds in 400 years.
pub const CYCLE: i64 = 146_097 * 86_400;

/// Points to an entry of the list in [`set_local_zone`], or is null.
static LOCAL_OVERRIDE: AtomicPtr<TimeZone> = AtomicPtr::new(std::ptr::null_mut());

static LOCAL_ZONE_VERSION: AtomicU32 = AtomicU32::new(0);

/// Returns the number of times that the local zone has been set.
#[inline]
pub fn get_local_zone_version() -> u32 {
    LOCAL_ZONE_VERSION.load(Ordering::Acquire)
}

/// Returns the zone that [`set_local_zone`] chose, or else the one that `TZ` or the system names.
/// Callers may compare addresses to detect a change.
pub fn get_local_zone() -> &'static TimeZone {
    static INITIAL: LazyLock<TimeZone> = LazyLock::new(|| {
        let zone = cfg_select! {
            target_family = "wasm" => (zipp_os::get_host().time_zone)().and_then(|name| TimeZone::get(&name).ok()),
            _ => TimeZone::try_system().ok(),
        };
        zone.map_or(TimeZone::UTC, to_identifiable_zone)
    });
    // SAFETY: a zone that has been stored there is never freed or changed.
    unsafe { LOCAL_OVERRIDE.load(Ordering::Acquire).as_ref() }.unwrap_or_else(|| &INITIAL)
}

/// Changes the local zone of the whole process. `name` has the syntax of `TZ`; an invalid one selects UTC.
pub fn set_local_zone(name: &str) {
    static USED_ZONES: Mutex<Vec<&'static TimeZone>> = Mutex::new(Vec::new());
    let name = name.strip_prefix(':').unwrap_or(name);
    let iana_name = name.rsplit_once("zoneinfo/").map_or(name, |parts| parts.1);
    let zone = TimeZone::get(iana_name).or_else(|_| TimeZone::posix(name)).map_or(TimeZone::UTC, to_identifiable_zone);
    let mut used_zones = USED_ZONES.lock().unwrap_or_else(PoisonError::into_inner);
    let index = used_zones.iter().position(|used| **used == zone).unwrap_or_else(|| {
        used_zones.push(Box::leak(Box::new(zone)));
        used_zones.len() - 1
    });
    LOCAL_OVERRIDE.store(std::ptr::from_ref(used_zones[index]).cast_mut(), Ordering::Release);
    LOCAL_ZONE_VERSION.fetch_add(1, Ordering::Release);
}

/// Temporal and Intl identify a zone by an IANA name or an offset, and must agree with `Date`.
///
/// A `zone` that has no name, such as a POSIX rule or a copy of a TZif file, becomes the named zone that has the same
/// offsets from now on and the longest common history. If there is none, it becomes its present offset.
fn to_identifiable_zone(zone: TimeZone) -> TimeZone {
    const FUTURE_TRANSITION_COUNT: usize = 20;
    let now = get_current_time();
    if zone.iana_name().is_some() || zone.following(Timestamp::MIN).next().is_none() {
        return zone;
    }
    let get_change = |transition: jiff::tz::TimeZoneTransition| (transition.timestamp(), transition.offset());
    let has_same_future = |other: &TimeZone| {
        let [own, others] =
            [&zone, other].map(|zone| zone.following(now).take(FUTURE_TRANSITION_COUNT).map(get_change));
        other.to_offset(now) == zone.to_offset(now) && own.eq(others)
    };
    let count_common_history = |other: &TimeZone| {
        let pairs = zone.preceding(now).map(get_change).zip(other.preceding(now).map(get_change));
        pairs.take_while(|(own, others)| own == others).count()
    };
    let named_zones = jiff::tz::db().available().filter_map(|name| TimeZone::get(name.as_str()).ok());
    let best_match =
        named_zones.filter(has_same_future).min_by_key(|other| std::cmp::Reverse(count_common_history(other)));
    best_match.unwrap_or_else(|| TimeZone::fixed(zone.to_offset(now)))
}

pub fn get_current_time() -> Timestamp {
    Timestamp::try_from(zipp_os::get_system_time()).unwrap_or_default()
}

/// A moment within 4,400 years of 1970 that is an integral number of cycles from `seconds`, and that number.
pub fn map_to_supported_range(seconds: i64) -> (Timestamp, i64) {
    let cycles = seconds / CYCLE - (seconds / CYCLE).clamp(-10, 10);
    (Timestamp::from_second(seconds - cycles * CYCLE).unwrap_or_default(), cycles)
}

/// How many seconds a zone is ahead of UTC at a moment.
pub fn get_offset_at(zone: &TimeZone, seconds: i64) -> i32 {
    zone.to_offset(map_to_supported_range(seconds).0).seconds()
}

/// The offsets that a zone may have when its clocks show this many seconds since 1970.
pub fn get_offsets_for(zone: &TimeZone, local_seconds: i64) -> AmbiguousOffset {
    zone.to_ambiguous_timestamp(Offset::UTC.to_datetime(map_to_supported_range(local_seconds).0)).offset()
}
