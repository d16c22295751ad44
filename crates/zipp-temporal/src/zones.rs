//! The time zone provider for temporal_rs, backed by the zones that `Date` uses.

use jiff::tz::{AmbiguousOffset, Offset};
use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};
use temporal_rs::{TimeZone, UtcOffset};
use timezone_provider::epoch_nanoseconds::EpochNanoseconds;
use timezone_provider::provider::*;
use timezone_provider::{CompiledNormalizer, SINGLETON_IANA_NORMALIZER as NAMES, TimeZoneProviderError};
use zipp_builtins::zone::{self, CYCLE};

type ZoneResult<T> = Result<T, TimeZoneProviderError>;

const SECOND: i128 = 1_000_000_000;

pub struct Zones;

/// The zone that `Date` uses. One with no IANA name is represented by its present offset.
pub fn get_local_zone() -> TimeZone {
    thread_local! {
        /// The last result, and the address of the zone that it was converted from.
        static CACHE: std::cell::Cell<Option<(usize, TimeZone)>> = const { std::cell::Cell::new(None) };
    }
    let local = zone::get_local_zone();
    let address = std::ptr::from_ref(local).addr();
    if let Some((_, cached)) = CACHE.get().filter(|entry| entry.0 == address) {
        return cached;
    }
    let named = local.iana_name().and_then(|name| Zones.canonicalized(Zones.get(name.as_bytes()).ok()?).ok());
    let get_minutes = || (local.to_offset(zone::get_current_time()).seconds() / 60) as i16;
    let converted = named.map_or_else(|| UtcOffset::from_minutes(get_minutes()).into(), TimeZone::IanaIdentifier);
    CACHE.set(Some((address, converted)));
    converted
}

/// The names that are no other zone's alias, in no order.
pub fn get_primary_names() -> impl Iterator<Item = &'static str> {
    let is_primary = |&(index, _): &(usize, _)| {
        CompiledNormalizer.canonicalized(NormalizedId(index)).is_ok_and(|primary| primary.0 == index)
    };
    NAMES
        .normalized_identifiers
        .iter()
        .enumerate()
        .filter(is_primary)
        .map(|entry| entry.1)
        .filter(|name| Zones.get(name.as_bytes()).is_ok())
}

fn get_rules(id: TimeZoneId) -> ZoneResult<&'static jiff::tz::TimeZone> {
    static LOADED: LazyLock<Box<[OnceLock<Option<jiff::tz::TimeZone>>]>> =
        LazyLock::new(|| NAMES.normalized_identifiers.iter().map(|_| OnceLock::new()).collect());
    let load = || jiff::tz::TimeZone::get(NAMES.normalized_identifiers.get(id.resolved.0)?).ok();
    LOADED[id.resolved.0].get_or_init(load).as_ref().ok_or(TimeZoneProviderError::Range("Unknown time zone"))
}

/// The next change of offset after a second, or the last before it.
fn find_transition(rules: &jiff::tz::TimeZone, seconds: i64, is_next: bool) -> Option<i64> {
    let (moment, cycles) = zone::map_to_supported_range(seconds);
    let changes_offset = |&at: &i64| zone::get_offset_at(rules, at - 1) != zone::get_offset_at(rules, at);
    let second = |change: jiff::tz::TimeZoneTransition| change.timestamp().as_second();
    let found = match is_next {
        true => rules.following(moment).map(second).find(changes_offset),
        false => rules.preceding(moment).map(second).find(changes_offset),
    }?;
    // Only what a yearly rule makes comes round again with the calendar.
    Some(if found > CYCLE { found + cycles * CYCLE } else { found })
}

impl TimeZoneProvider for Zones {
    fn get(&self, name: &[u8]) -> ZoneResult<TimeZoneId> {
        let normalized = CompiledNormalizer.normalized(name)?;
        let id = TimeZoneId { normalized, resolved: ResolvedId(normalized.0) };
        get_rules(id).map(|_| id)
    }

    fn identifier(&self, id: TimeZoneId) -> ZoneResult<Cow<'_, str>> {
        CompiledNormalizer.identifier(id.normalized).map(Cow::from)
    }

    fn canonicalized(&self, id: TimeZoneId) -> ZoneResult<TimeZoneId> {
        let normalized = CompiledNormalizer.canonicalized(id.normalized)?;
        Ok(TimeZoneId { normalized, resolved: ResolvedId(normalized.0) })
    }

    fn candidate_nanoseconds_for_local_epoch_nanoseconds(
        &self,
        id: TimeZoneId,
        local: IsoDateTime,
    ) -> ZoneResult<CandidateEpochNanoseconds> {
        let (rules, local) = (get_rules(id)?, local.as_nanoseconds().0);
        let (seconds, of) =
            (local.div_euclid(SECOND) as i64, |offset: Offset| UtcOffsetSeconds(offset.seconds().into()));
        let at = |offset| EpochNanosecondsAndOffset {
            ns: EpochNanoseconds(local - i128::from(of(offset).0) * SECOND),
            offset: of(offset),
        };
        Ok(match zone::get_offsets_for(rules, seconds) {
            AmbiguousOffset::Unambiguous { offset } => CandidateEpochNanoseconds::One(at(offset)),
            AmbiguousOffset::Fold { before, after } => CandidateEpochNanoseconds::Two([at(before), at(after)]),
            AmbiguousOffset::Gap { before, after } => {
                let change = find_transition(rules, seconds - of(after).0, true).unwrap_or(seconds);
                CandidateEpochNanoseconds::Zero(GapEntryOffsets {
                    offset_before: of(before),
                    offset_after: of(after),
                    transition_epoch: EpochNanoseconds::from_seconds(change),
                })
            }
        })
    }

    fn transition_nanoseconds_for_utc_epoch_nanoseconds(
        &self,
        id: TimeZoneId,
        at: i128,
    ) -> ZoneResult<UtcOffsetSeconds> {
        Ok(UtcOffsetSeconds(zone::get_offset_at(get_rules(id)?, at.div_euclid(SECOND) as i64).into()))
    }

    fn get_time_zone_transition(
        &self,
        id: TimeZoneId,
        at: i128,
        direction: TransitionDirection,
    ) -> ZoneResult<Option<EpochNanoseconds>> {
        let is_next = direction == TransitionDirection::Next;
        let seconds = (if is_next { at } else { at + SECOND - 1 }).div_euclid(SECOND) as i64;
        Ok(find_transition(get_rules(id)?, seconds, is_next).map(EpochNanoseconds::from_seconds))
    }
}
