//! Node's globals. Each is made when a program first reads it.

use crate::builtin::{get_export, require};
use crate::event_loop::timers;
use crate::native::*;
use crate::node::*;

const fn create_non_enumerable(property: Prop) -> Prop {
    property.with_attributes(Attributes::HIDDEN)
}

/// A class that is written in JavaScript.
macro_rules! class {
    ($name:literal, $module:literal) => {
        deferred!($name, $module).with_attributes(Attributes::CONFIGURABLE)
    };
}

pub const GLOBALS: &[&[Prop]] = &[
    zipp_console::GLOBALS,
    timers::EXPORTS,
    clone::GLOBALS,
    &[
        deferred!("atob", "buffer"),
        deferred!("btoa", "buffer"),
        value!("global", |cx| cx.realm.get_global()),
        deferred!("process", |cx| require(cx, "process")?).with_attributes(Attributes::CONFIGURABLE),
        create_non_enumerable(value!("Buffer", |cx| buffer::CLASS.get_constructor(cx))),
        create_non_enumerable(value!("URL", |cx| url::CLASS.get_constructor(cx))),
        create_non_enumerable(value!("URLSearchParams", |cx| url::query::PARAMETERS.get_constructor(cx))),
        create_non_enumerable(value!("TextEncoder", |cx| text::TEXT_ENCODER.get_constructor(cx))),
        create_non_enumerable(value!("TextDecoder", |cx| text::TEXT_DECODER.get_constructor(cx))),
        deferred!("performance", "perf_hooks"),
        deferred!("crypto", |cx| get_export(cx, "crypto", "webcrypto")?),
        deferred!("fetch", "internal/web"),
        deferred!("navigator", "internal/web"),
        class!("AbortController", "internal/web"),
        class!("AbortSignal", "internal/web"),
        class!("CustomEvent", "internal/web"),
        class!("DOMException", "internal/web"),
        class!("Event", "internal/web"),
        class!("EventTarget", "internal/web"),
        class!("MessageEvent", "internal/web"),
        class!("BroadcastChannel", "internal/ports"),
        class!("MessageChannel", "internal/ports"),
        class!("MessagePort", "internal/ports"),
        class!("Performance", "perf_hooks"),
        class!("PerformanceEntry", "perf_hooks"),
        class!("PerformanceMark", "perf_hooks"),
        class!("PerformanceMeasure", "perf_hooks"),
        class!("PerformanceObserver", "perf_hooks"),
        class!("PerformanceObserverEntryList", "perf_hooks"),
        class!("PerformanceResourceTiming", "perf_hooks"),
        class!("ByteLengthQueuingStrategy", "stream/web"),
        class!("CountQueuingStrategy", "stream/web"),
        class!("ReadableByteStreamController", "stream/web"),
        class!("ReadableStream", "stream/web"),
        class!("ReadableStreamBYOBReader", "stream/web"),
        class!("ReadableStreamBYOBRequest", "stream/web"),
        class!("ReadableStreamDefaultController", "stream/web"),
        class!("ReadableStreamDefaultReader", "stream/web"),
        class!("TextDecoderStream", "stream/web"),
        class!("TextEncoderStream", "stream/web"),
        class!("TransformStream", "stream/web"),
        class!("TransformStreamDefaultController", "stream/web"),
        class!("WritableStream", "stream/web"),
        class!("WritableStreamDefaultController", "stream/web"),
        class!("WritableStreamDefaultWriter", "stream/web"),
        class!("Blob", "internal/blob"),
        class!("File", "internal/blob"),
    ],
];

macro_rules! by_name {
    ($($name:literal)*) => {
        /// The modules that code on the command line or in the REPL may use without loading them.
        pub const MODULE_GLOBALS: &[(&str, Prop)] =
            &[$(($name, deferred!($name, |cx| require(cx, $name)?).with_attributes(Attributes::CONFIGURABLE))),*];
    };
}

by_name!("assert" "async_hooks" "buffer" "child_process" "events" "fs" "net" "os" "path" "perf_hooks" "querystring" "readline" "stream"
    "string_decoder" "timers" "tty" "url" "util" "v8" "vm" "worker_threads");
