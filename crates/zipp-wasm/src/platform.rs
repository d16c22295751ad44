//! The imports that replace operating system services.

use js_sys::{Date, Intl, Math, Reflect};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = now)]
    fn performance_now() -> f64;
}

fn time_zone() -> Option<String> {
    let options = Intl::DateTimeFormat::default().resolved_options();
    Reflect::get(&options, &"timeZone".into()).ok()?.as_string()
}

#[wasm_bindgen(start, private)]
fn start() {
    zipp_os::set_host(zipp_os::Host { date: Date::now, uptime: performance_now, random: Math::random, time_zone });
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&format!("zipp has crashed: {panic}"))));
}
