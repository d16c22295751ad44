//! Prints figures for each engine, and zipp's as ratios to the others'.

/// A figure for each engine, with zipp's first.
pub type Measurements = Vec<f64>;

pub struct Row {
    pub name: String,
    pub speed: Measurements,
    /// `None` for a program's second score.
    pub peak_mib: Option<Measurements>,
    pub in_geomean: bool,
}

pub fn print_heading(suite: &str, unit: &str, peer_names: &[&str]) {
    let names: String = peer_names.iter().map(|name| format!("{name:>10}")).collect();
    let ratios: String = peer_names.iter().map(|name| format!("{:>8}", format!("/{name}"))).collect();
    let format_columns = |unit: &str| format!("{:>12}{names}{ratios}", format!("zipp {unit}"));
    println!("\n{suite:<34}{}  {}", format_columns(unit), format_columns("MiB"));
}

fn format_measurements(measurements: &[f64]) -> String {
    let (zipp, peers) = measurements.split_first().expect("zipp is always measured");
    let digits = if measurements.iter().any(|&figure| figure < 10.0) { 2 } else { 0 };
    let figures: String = peers.iter().map(|peer| format!("{peer:>10.digits$}")).collect();
    let ratios: String = peers.iter().map(|peer| format!("{:>8.3}", zipp / peer)).collect();
    format!("{zipp:>12.digits$}{figures}{ratios}")
}

pub fn print_row(row: &Row) {
    let peak_mib = row.peak_mib.as_deref().map(format_measurements).unwrap_or_default();
    println!("{:<34}{}  {peak_mib}", row.name, format_measurements(&row.speed));
}

pub fn print_geomean(label: &str, rows: &[Row]) {
    let counted = || rows.iter().filter(|row| row.in_geomean);
    let speed = compute_geomeans(counted().map(|row| row.speed.clone()).collect());
    let peak_mib = counted().map(|row| row.peak_mib.clone()).collect::<Option<_>>().map(compute_geomeans);
    print_row(&Row { name: label.into(), speed, peak_mib, in_geomean: false });
}

fn compute_geomeans(rows: Vec<Measurements>) -> Measurements {
    let compute_geomean =
        |engine: usize| (rows.iter().map(|row| row[engine].ln()).sum::<f64>() / rows.len() as f64).exp();
    (0..rows[0].len()).map(compute_geomean).collect()
}

pub fn compute_median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[test]
fn averages() {
    assert_eq!(compute_median([9.0, 1.0, 2.0].into_iter()), 2.0);
    assert_eq!(compute_median([9.0, 1.0, 2.0, 4.0].into_iter()), 3.0);
    let geomeans = compute_geomeans(vec![vec![1.0, 2.0, 5.0], vec![4.0, 8.0, 5.0]]);
    assert_eq!(geomeans.into_iter().map(f64::round).collect::<Vec<_>>(), [2.0, 4.0, 5.0]);
}
