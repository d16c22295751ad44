//! Applies a rule written in JavaScript to Rust data, looking the function up once.

use serde::{Deserialize, Serialize};
use zipp_engine::{Engine, Error, Handle};

#[derive(Serialize)]
struct Order {
    country: &'static str,
    prices: Vec<f64>,
}

#[derive(Deserialize)]
struct Quote {
    total: f64,
    note: Option<String>,
}

const RULE: &str = "function quote({ country, prices }) {
    const total = Math.sumPrecise(prices) * (1 + taxRate(country));
    return total > 100 ? { total, note: 'free delivery' } : { total: total + 5 };
}";

fn main() -> Result<(), Error> {
    let mut engine = Engine::new()?;
    engine.define("taxRate", |_, (country,): (String,)| match &*country {
        "DK" => Ok(0.25),
        _ => Err(Error::new("RangeError", format!("no rate for {country}"))),
    })?;
    engine.eval_named::<()>("rule.js", RULE)?;

    let quote: Handle = engine.global("quote")?;
    for (country, prices) in [("DK", vec![8.0]), ("DK", vec![60.0, 40.0]), ("AQ", vec![1.0])] {
        match engine.call(&quote, (Order { country, prices },)) {
            Ok(Quote { total, note }) => println!("{total:.2} {}", note.unwrap_or_default()),
            Err(error) => println!("{error:#}"),
        }
    }
    Ok(())
}
