//! `Date`, Temporal and Intl take the same zone and locale from the environment.
#![cfg(all(feature = "intl", feature = "temporal"))]

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = "const date = new Date(1.72e12), { locale, timeZone } = Intl.DateTimeFormat().resolvedOptions();
console.log(date.toTimeString(), date.toLocaleTimeString(), Temporal.Now.timeZoneId(), timeZone, locale);";

#[test]
fn the_zone_and_the_locale_come_from_the_environment() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("environment.js");
    std::fs::write(&file, PROGRAM).unwrap();
    for (zone, language, expected) in [
        (
            "Europe/Berlin",
            "de_DE.UTF-8",
            "11:46:40 GMT+0200 (Mitteleuropäische Sommerzeit) 11:46:40 Europe/Berlin Europe/Berlin de-DE\n",
        ),
        (
            "America/New_York",
            "C",
            "05:46:40 GMT-0400 (Eastern Daylight Time) 5:46:40 AM America/New_York America/New_York en-US\n",
        ),
        ("JST-9", "ja_JP", "18:46:40 GMT+0900 (GMT+09:00) 18:46:40 +09:00 +09:00 ja-JP\n"),
        ("No/Where", "xx", "09:46:40 GMT+0000 (Coordinated Universal Time) 9:46:40 AM UTC UTC en-US\n"),
    ] {
        let mut zipp = Command::new(env!("CARGO_BIN_EXE_zipp"));
        let output = zipp.arg("js").arg(&file).env_clear().envs([("TZ", zone), ("LANG", language)]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    }
}

#[test]
fn date_and_temporal_agree_in_a_zone_without_a_name() {
    let program = "for (const time of [1.705e12, 1.72e12]) {
        const zoned = Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(Temporal.Now.timeZoneId());
        console.log(-new Date(time).getTimezoneOffset(), zoned.offsetNanoseconds / 6e10);
    }";
    let mut zipp = Command::new(env!("CARGO_BIN_EXE_zipp"));
    let output = zipp.args(["-e", program]).env_clear().env("TZ", "CET-1CEST,M3.5.0,M10.5.0/3").output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "60 60\n120 120\n");
}
