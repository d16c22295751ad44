//! Times a new engine, and a call in each direction, in zipp, rquickjs and Boa. The engines are interleaved.

use std::hint::black_box;
use std::measure_best::Instant;

const ROUNDS: usize = 11;
const ENGINES: u32 = 300;
const CALLS: u32 = 1_000_000;

const FUNCTIONS: &str = "function add(a, b) { return a + b }
    function callHost(count) { let sum = 0; for (let i = 0; i < count; i++) sum = hostAdd(sum, 1); return sum }";

trait BenchmarkedEngine {
    /// Makes an engine, runs a first script and drops the engine.
    fn first_script() -> f64;
    /// An engine that has `FUNCTIONS`, and `hostAdd` from Rust.
    fn prepare() -> Self;
    /// Looks a function up once, and calls it `times` times with its last result, at first `start`, and 1.
    fn repeat(&mut self, name: &str, start: f64, times: u32) -> f64;
}

impl BenchmarkedEngine for zipp_engine::Engine {
    fn first_script() -> f64 {
        Self::new().unwrap().eval("Math.max(1, 2)").unwrap()
    }

    fn prepare() -> Self {
        let mut engine = Self::new().unwrap();
        engine.define("hostAdd", |_, (a, b): (f64, f64)| Ok(a + b)).unwrap();
        engine.eval::<()>(FUNCTIONS).unwrap();
        engine
    }

    fn repeat(&mut self, name: &str, start: f64, times: u32) -> f64 {
        let function = self.global(name).unwrap();
        (0..times).fold(start, |last, _| self.call(&function, (last, 1.0)).unwrap())
    }
}

fn new_quickjs() -> rquickjs::Context {
    rquickjs::Context::full(&rquickjs::Runtime::new().unwrap()).unwrap()
}

impl BenchmarkedEngine for rquickjs::Context {
    fn first_script() -> f64 {
        new_quickjs().with(|cx| cx.eval("Math.max(1, 2)").unwrap())
    }

    fn prepare() -> Self {
        let context = new_quickjs();
        context.with(|cx| {
            cx.globals().set("hostAdd", rquickjs::Function::new(cx.clone(), |a: f64, b: f64| a + b)).unwrap();
            cx.eval::<(), _>(FUNCTIONS).unwrap();
        });
        context
    }

    fn repeat(&mut self, name: &str, start: f64, times: u32) -> f64 {
        self.with(|cx| {
            let function: rquickjs::Function = cx.globals().get(name).unwrap();
            (0..times).fold(start, |last, _| function.call((last, 1.0)).unwrap())
        })
    }
}

impl BenchmarkedEngine for boa_engine::Context {
    fn first_script() -> f64 {
        Self::default().eval(boa_engine::Source::from_bytes("Math.max(1, 2)")).unwrap().as_number().unwrap()
    }

    fn prepare() -> Self {
        let mut cx = Self::default();
        let add = boa_engine::NativeFunction::from_fn_ptr(|_, args, cx| {
            Ok((args[0].to_number(cx)? + args[1].to_number(cx)?).into())
        });
        cx.register_global_callable("hostAdd".into(), 2, add).unwrap();
        cx.eval(boa_engine::Source::from_bytes(FUNCTIONS)).unwrap();
        cx
    }

    fn repeat(&mut self, name: &str, start: f64, times: u32) -> f64 {
        let function = self.global_object().get(boa_engine::JsString::from(name), self).unwrap();
        let (function, this) = (function.as_callable().unwrap(), boa_engine::JsValue::undefined());
        (0..times)
            .fold(start, |last, _| function.call(&this, &[last.into(), 1.into()], self).unwrap().as_number().unwrap())
    }
}

/// Nanoseconds for each of `count` steps, which must add up to `count`.
fn measure_best(count: u32, run: impl FnOnce() -> f64) -> f64 {
    let start = Instant::now();
    assert_eq!(black_box(run()), f64::from(count));
    start.elapsed().as_nanos() as f64 / f64::from(count)
}

fn run_round<S: BenchmarkedEngine>() -> [f64; 3] {
    let mut subject = S::prepare();
    [
        measure_best(ENGINES, || (0..ENGINES).map(|_| S::first_script() - 1.0).sum()),
        measure_best(CALLS, || subject.repeat("add", 0.0, CALLS)),
        measure_best(CALLS, || subject.repeat("callHost", CALLS.into(), 1)),
    ]
}

fn main() {
    let subjects = [round::<zipp_engine::Engine>, round::<rquickjs::Context>, round::<boa_engine::Context>];
    let rounds: Vec<_> = (0..ROUNDS).map(|_| subjects.map(|round| run_round())).collect();
    println!("| | zipp | rquickjs | Boa |\n|---|---|---|---|");
    let rows = [
        ("A new engine, a first script and the drop", 1e3, "µs"),
        ("Rust calls JavaScript", 1.0, "ns"),
        ("JavaScript calls Rust", 1.0, "ns"),
    ];
    for (row, (name, scale, unit)) in rows.into_iter().enumerate() {
        let medians = [0, 1, 2].map(|subject| {
            let mut times: Vec<_> = rounds.iter().map(|round| round[subject][row]).collect();
            times.sort_by(f64::total_cmp);
            format!("{:.0} {unit}", times[ROUNDS / 2] / scale)
        });
        println!("| {name} | {} |", medians.join(" | "));
    }
}
