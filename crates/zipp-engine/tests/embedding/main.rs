//! The public API, as a host uses it.

mod calls;
mod data;
mod limits;
mod modules;

use zipp_engine::Engine;

/// Creates an engine under GC stress, which frees and poisons any value that the API fails to root.
fn create_stressed_engine() -> Engine {
    Engine::builder().stress_collector().build().unwrap()
}

/// The message of the error that a result must hold.
fn get_error_message<T: std::fmt::Debug>(result: zipp_engine::Result<T>) -> String {
    result.unwrap_err().to_string()
}
