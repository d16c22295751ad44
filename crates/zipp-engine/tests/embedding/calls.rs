//! Calls in both directions, and what they throw.

use crate::{create_stressed_engine, get_error_message};
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use zipp_engine::{Call, Engine, Error, Handle, Stream};

#[test]
fn functions_methods_and_constructors() {
    let mut engine = create_stressed_engine();
    let class = "(class { constructor(n) { this.n = n } add(...all) { return all.reduce((a, b) => a + b, this.n) } })";
    let class: Handle = engine.eval(class).unwrap();
    let counter = engine.construct(&class, ("n",)).unwrap();
    assert_eq!(engine.invoke::<String>(&counter, "add", ("a", 1, true)).unwrap(), "na1true");
    let add: Handle = engine.get(&counter, "add").unwrap();
    assert_eq!(engine.call_on::<String>(&counter, &add, &["ab"; 100][..]).unwrap().len(), 201);
    assert_eq!(get_error_message(engine.call::<()>(&counter, ())), "TypeError: #<Object> is not a function");
}

#[test]
fn host_functions_take_what_they_declare() {
    let mut engine = create_stressed_engine();
    engine.define("sum", |_, all: Vec<f64>| Ok(all.iter().sum::<f64>())).unwrap();
    engine.define("own", |scope, call: Call<(String,)>| scope.get::<Handle>(&call.this, call.arguments.0)).unwrap();
    assert_eq!(engine.eval::<String>("sum.name + sum(1, 2, 3) + own.call({ a: '!' }, 'a', 0)").unwrap(), "sum6!");
    let caught: String =
        engine.eval("try { sum('1') } catch (error) { error instanceof TypeError && error.message }").unwrap();
    assert_eq!(caught, "invalid type: string \"1\", expected f64");
}

#[test]
fn hot_code_calls_the_host_and_back() {
    let mut engine = Engine::new().unwrap();
    engine.define("apply", |scope, (f, x): (Handle, u32)| scope.call::<Vec<u32>>(&f, (x,))).unwrap();
    let source = "let total = 0; for (let i = 0; i < 100000; i++) total += apply(x => [x, 1], i)[1]; total";
    assert_eq!(engine.eval::<u32>(source).unwrap(), 100_000);
    let endless = engine.eval::<()>("(function down(x) { return apply(down, x) })(0)");
    assert_eq!(get_error_message(endless), "RangeError: Maximum call stack size exceeded");
}

#[test]
fn an_error_keeps_its_name_message_and_stack() {
    let mut engine = create_stressed_engine();
    let source = "class Late extends Error { name = 'Late' }\nfunction wait() { throw new Late('by an hour') }\nwait()";
    let error = engine.eval_named::<()>("train.js", source).unwrap_err();
    let error = std::thread::spawn(|| error).join().unwrap();
    let exception = error.exception().unwrap();
    assert_eq!((&*exception.name, &*exception.message), ("Late", "by an hour"));
    assert!(exception.stack.as_ref().unwrap().ends_with("    at wait (train.js:2:25)\n    at train.js:3:1"));

    let error = engine.eval_named::<()>("typo.js", "1;\n  )").unwrap_err();
    assert_eq!(format!("{error:#}"), "SyntaxError: Unexpected token ')'\n    at typo.js:2:3");
    assert_eq!(get_error_message(engine.eval::<()>("throw 5")), "Uncaught 5");
    assert_eq!(
        get_error_message(engine.eval::<()>("throw { code: 5, get name() { throw 1 } }")),
        "Uncaught { code: 5, name: [Getter] }"
    );
}

#[test]
fn errors_cross_a_host_function() {
    let mut engine = create_stressed_engine();
    engine.define("through", |scope, (f,): (Handle,)| scope.call::<()>(&f, ())).unwrap();
    engine.define("fail", |_, (name,): (String,)| Err::<(), _>(Error::new(&name, "no"))).unwrap();
    engine.eval::<()>("function caught(f) { try { f() } catch (error) { return error } }").unwrap();
    assert!(engine.eval::<bool>("const token = {}; caught(() => through(() => { throw token })) === token").unwrap());
    assert!(engine.eval::<bool>("caught(() => fail('RangeError')) instanceof RangeError").unwrap());
    assert_eq!(engine.eval::<String>("String(caught(() => fail('Denied')))").unwrap(), "Denied: no");
}

#[test]
fn a_panic_resumes_outside_the_engine() {
    let mut engine = Engine::new().unwrap();
    engine.define("check", |_, (n,): (u32,)| if n < 200_000 { Ok(()) } else { panic!("too many") }).unwrap();
    let source = "var seen = false; try { for (let i = 0; ; i++) check(i) } finally { seen = true }";
    let panic = catch_unwind(AssertUnwindSafe(|| engine.eval::<()>(source))).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"too many"));
    assert!(!engine.global::<bool>("seen").unwrap());
}

#[test]
fn host_functions_are_dropped() {
    let (mut engine, witness) = (Engine::new().unwrap(), Rc::new(()));
    for _ in 0..100 {
        let retained = witness.clone();
        engine.define("last", move |_, ()| Ok(Rc::strong_count(&retained))).unwrap();
    }
    engine.collect_garbage();
    assert!(engine.eval::<usize>("last()").unwrap() < 10);
    drop(engine);
    assert_eq!(Rc::strong_count(&witness), 1);
}

#[test]
fn console_writes_to_the_host() {
    let (mut engine, lines) = (create_stressed_engine(), Rc::new(RefCell::new(Vec::new())));
    assert_eq!(engine.eval::<String>("typeof console").unwrap(), "undefined");
    let sink = lines.clone();
    let write = move |stream, text: &str| {
        sink.borrow_mut().push((stream == Stream::Out, text.to_owned()));
        Ok(())
    };
    engine.set_console(write).unwrap();
    engine.eval::<()>("console.log({ a: [1] }); console.error('%s!', 'no')").unwrap();
    assert_eq!(lines.take(), [(true, "{ a: [ 1 ] }\n".into()), (false, "no!\n".into())]);
}
