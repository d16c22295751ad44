//! Runs modules concurrently, each on its own thread, under a timeout and a heap limit.

use std::time::Duration;
use zipp_engine::{Engine, Error};

const PLUGINS: [(&str, &str); 3] = [
    ("polite.js", "import { version } from 'app'; export default async () => `fine on version ${version}`"),
    ("stuck.js", "export default () => { for (;;) {} }"),
    ("greedy.js", "export default () => { for (const all = []; ; ) all.push(new Uint8Array(1e6)) }"),
];

fn run(name: &str, text: &str) -> Result<String, Error> {
    let mut engine = Engine::builder().max_heap(32 << 20).build()?;
    engine.set_module_loader(|name: &str| match name {
        "app" => Ok("export const version = 3".into()),
        _ => Err(Error::new("Error", format!("plugins may not import {name}"))),
    });
    let interrupter = engine.interrupter();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(500));
        interrupter.interrupt();
    });
    let plugin = engine.eval_module(name, text)?;
    let result = engine.invoke(&plugin, "default", ())?;
    engine.wait(&result)
}

fn main() {
    std::thread::scope(|threads| {
        for (name, text) in PLUGINS {
            threads.spawn(move || println!("{name}: {}", run(name, text).unwrap_or_else(|error| error.to_string())));
        }
    });
}
