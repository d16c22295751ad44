//! The rows that `bench/builtins` times by itself.

use super::measure::Sample;
use super::table::{Row, compute_median};

/// The maximum factor by which a row's time may grow when its size grows tenfold.
const MAX_GROWTH: f64 = 30.0;

/// Each line's name, size and nanoseconds.
pub fn parse_timings(output: &str) -> impl Iterator<Item = (&str, &str, f64)> {
    output.lines().filter_map(|line| {
        let mut fields = line.split('\t');
        Some((fields.next()?, fields.next()?, fields.next()?.parse().ok()?))
    })
}

/// The worst ratio to the first peer comes first.
pub fn collect_rows(samples: &[Vec<Sample>]) -> Vec<Row> {
    let runs: Vec<_> = samples
        .iter()
        .map(|runs| runs.iter().map(|run| parse_timings(&run.output).collect::<Vec<_>>()).collect::<Vec<_>>())
        .collect();
    let mut rows: Vec<Row> = Vec::new();
    for (index, &(name, size, _)) in runs[0][0].iter().enumerate() {
        let speed: Vec<f64> = runs.iter().map(|runs| compute_median(runs.iter().map(|run| run[index].2))).collect();
        let is_steep = size == "10000" && rows.last().is_some_and(|smaller| speed[0] > smaller.speed[0] * MAX_GROWTH);
        let name = format!("{name} {size}{}", if is_steep { " STEEP" } else { "" });
        rows.push(Row { name, speed, peak_mib: None, in_geomean: true });
    }
    rows.sort_by(|a, b| (b.speed[0] / b.speed[1]).total_cmp(&(a.speed[0] / a.speed[1])));
    rows
}
