//! Runs the programs that `cargo xtask fuzz` sends it, each in a fresh engine. xtask's `fuzz/engine.rs` has
//! the protocol, and its `fuzz/node.js` must print values just as this does.

use std::cell::RefCell;
use std::io::Write;
use zipp_syntax::{Goal, Source};
use zipp_vm::module::{Loaded, Loader};
use zipp_vm::*;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MAX_HEAP: usize = 8 << 20;
const MAX_OUTPUT: usize = 1 << 20;

const PROGRAM_NAME: &str = "program.js";
/// The first line of a program that is a module.
const MODULE_MARKER: &str = "export {};";

thread_local! {
    static OUTPUT: RefCell<String> = RefCell::default();
    static PROGRAM: RefCell<String> = RefCell::default();
}

/// The only module is the program, which may import itself.
static LOADER: Loader = Loader {
    resolve: |_, specifier, _| Ok(specifier.into()),
    load: |_, _, _| Ok(Loaded::Source(Source::new(PROGRAM_NAME, PROGRAM.take()))),
    describe: |_, _, _| {},
    run: |_, _| unreachable!("no module here is a hosted one"),
};

const GLOBALS: &[Prop] = &[
    Prop::method("createRealm", 0, |cx, _, _| Ok(cx.new_realm().get_global().into())),
    Prop::lazy("console", |cx| {
        const METHODS: &[Prop] = &[Prop::method("log", 0, |cx, _, args| log_values(cx, &args))];
        let console = Obj::new_plain(cx, 0);
        console.define_all(cx, &[METHODS]);
        console.into()
    }),
];

fn log_values(cx: &mut Context, values: &[Value]) -> JsResult<Value> {
    let line = values.iter().map(|&value| format_value(cx, value, 3)).collect::<JsResult<Vec<_>>>()?.join(" ") + "\n";
    OUTPUT.with_borrow_mut(|output| output.push_str(&line));
    Ok(Value::UNDEFINED)
}

/// Runs none of the program's code.
fn format_value(cx: &mut Context, value: Value, depth: u32) -> JsResult<String> {
    let object = match value.unpack() {
        Unpacked::String(text) => return Ok(format!("'{}'", text.to_utf8(cx))),
        Unpacked::Number(number) if number == 0.0 && number.is_sign_negative() => return Ok("-0".into()),
        Unpacked::Object(object) => object,
        Unpacked::Symbol(_) => return Ok(value.to_display_string(cx)),
        _ => return Ok(value.to_string(cx)?.to_utf8(cx)),
    };
    Ok(match object.get_class().map(|class| class.name) {
        _ if value.is_callable() => "function".into(),
        class if class == Some("Proxy") || depth == 0 => "object".into(),
        Some("Error") => format!("⟦{}⟧", value.to_string(cx)?.to_utf8(cx)),
        _ => {
            let mut fields = Vec::new();
            let keys = object.get_own_keys(cx)?;
            for &key in keys.iter() {
                let key = key.to_property_key(cx)?;
                let property = object.get_own_property(cx, key)?;
                if let Some(property) =
                    property.filter(|property| property.is_enumerable() && key.as_symbol().is_none())
                {
                    let is_accessor = property.as_accessor().is_some();
                    let text =
                        if is_accessor { "accessor".into() } else { format_value(cx, property.value, depth - 1)? };
                    fields.push(format!("{}: {text}", key.to_display_string(cx)));
                }
            }
            format!("{{{}}}", fields.join(", "))
        }
    })
}

fn parse_flags(flags: &str) -> Options {
    let mut options = Options { max_heap: MAX_HEAP, ..Options::default() };
    let mut flags = flags.split_whitespace();
    while let Some(flag) = flags.next() {
        match flag {
            "--jit=off" => options.jit = JitMode::Off,
            "--jit=baseline" => options.jit = JitMode::Baseline,
            "--jit-eager" => options.jit_eager = true,
            "--jit-threshold" => options.jit_threshold = flags.next().and_then(|count| count.parse().ok()),
            "--jit-checked" => options.jit_checked = true,
            "--jit-delay" => options.jit_delay_seed = flags.next().and_then(|seed| seed.parse().ok()),
            "--deopt-stress" => options.deopt_stress = true,
            "--gc-stress" => options.gc_stress = true,
            "--gc-verify" => options.gc_verify = true,
            _ => panic!("unknown flag {flag}"),
        }
    }
    options
}

fn run_module(cx: &mut Context) -> JsResult<Value> {
    let module = cx.get_or_load_module(PROGRAM_NAME.into(), None)?;
    let promise = cx.run_module(module)?;
    match promise.get_outcome() {
        Some(Err(thrown)) => Err(cx.throw(thrown)),
        _ => Ok(Value::UNDEFINED),
    }
}

fn run_program(cx: &mut Context, program: &str) -> JsResult<()> {
    cx.realm.get_global().define_all(cx, &[GLOBALS]);
    let result = if program.starts_with(MODULE_MARKER) {
        cx.set_module_loader(&LOADER);
        PROGRAM.set(program.into());
        run_module(cx)
    } else {
        let main = cx.compile_function(&Source::new(PROGRAM_NAME, program.into()), Goal::Script);
        main.and_then(|main| main.call(cx, cx.realm.get_global().into(), &[]))
    };
    if let Err(thrown) = cx.catch_completion(result)? {
        let label = cx.new_string("uncaught");
        log_values(cx, &[label.into(), thrown])?;
    }
    cx.run_jobs()
}

fn main() -> std::io::Result<()> {
    for request in std::io::stdin().lines() {
        let request = request?;
        let (flags, program) = request.split_once('\t').expect("a request has a tab");
        let mut cx = zipp_engine::new_context(parse_flags(flags))?;
        let has_finished = run_program(&mut cx, program).is_ok();
        let output = OUTPUT.take();
        let output =
            if has_finished && output.len() <= MAX_OUTPUT { &output.replace('\n', "\r") } else { "out of memory" };
        let response = format!("{}\t{}\t{output}\n", cx.stats.optimized_compilations, cx.stats.deopts);
        // Freeing the engine can crash too, and that belongs to this program.
        drop(cx);
        std::io::stdout().write_all(response.as_bytes())?;
    }
    Ok(())
}
