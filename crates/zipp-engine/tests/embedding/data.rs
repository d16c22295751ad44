//! Copies, handles and globals.

use crate::{create_stressed_engine, get_error_message};
use serde::ser::SerializeSeq;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use zipp_engine::{Engine, Error, Handle};

#[derive(Serialize, Deserialize, PartialEq, Debug)]
enum Shape {
    Point,
    Circle(f64),
    Line(i8, i8),
    Box { width: u32 },
}

#[derive(Serialize, Deserialize, PartialEq, Debug)]
struct Record {
    name: String,
    note: Option<char>,
    shapes: Vec<Shape>,
    scores: BTreeMap<i32, bool>,
    large: (u64, i128, i64),
}

#[test]
fn data_makes_the_round_trip() {
    let record = Record {
        name: "é😀".into(),
        note: None,
        shapes: vec![Shape::Point, Shape::Circle(0.5), Shape::Line(-1, 1), Shape::Box { width: u32::MAX }],
        scores: [(-3, true), (7, false)].into(),
        large: (u64::MAX, i128::MIN, (1 << 53) - 1),
    };
    let mut engine = create_stressed_engine();
    engine.set_global("record", &record).unwrap();
    let text: String = engine.eval("JSON.stringify(record, (_, v) => typeof v == 'bigint' ? v + 'n' : v)").unwrap();
    let expected = concat!(
        r#"{"name":"é😀","note":null,"shapes":["Point",{"Circle":0.5},{"Line":[-1,1]},{"Box":{"width":4294967295}}],"#,
        r#""scores":{"7":false,"-3":true},"#,
        r#""large":["18446744073709551615n","-170141183460469231731687303715884105728n",9007199254740991]}"#
    );
    assert_eq!(text, expected);
    assert_eq!(engine.global::<Record>("record").unwrap(), record);
}

#[test]
fn library_objects_are_read_as_data() {
    let mut engine = create_stressed_engine();
    let source = "({ date: new Date(0), set: new Set([1, 2]), map: new Map([['a', [0.5]]]), typed: Int16Array.of(-1),
        get late() { return 'x'.repeat(3) }, proxy: new Proxy([7n], {}), hole: [,], odd: '\\ud800', [Symbol()]: 1 })";
    let expected = json!({ "date": "1970-01-01T00:00:00.000Z", "set": [1, 2], "map": { "a": [0.5] }, "typed": [-1],
        "late": "xxx", "proxy": [7], "hole": [null], "odd": "\u{fffd}" });
    assert_eq!(engine.eval::<serde_json::Value>(source).unwrap(), expected);
    assert_eq!(engine.eval::<BTreeSet<u8>>("new Set([2, 1])").unwrap(), [1, 2].into());
    assert_eq!(engine.eval::<u64>("2 ** 60").unwrap(), 1 << 60);
    assert!(engine.eval::<f64>("-0").unwrap().is_sign_negative());

    let rows = json!((0..500).map(|id| json!({ "id": id, "tags": ["a", "b"] })).collect::<Vec<_>>());
    engine.set_global("text", rows.to_string()).unwrap();
    assert_eq!(engine.eval::<serde_json::Value>("JSON.parse(text)").unwrap(), rows);
}

#[test]
fn bytes_are_a_typed_array() {
    // A `CString` is one of the few standard types that serde passes as bytes.
    let mut engine = create_stressed_engine();
    engine.set_global("bytes", c"abc").unwrap();
    assert_eq!(engine.eval::<String>("bytes.constructor.name + bytes").unwrap(), "Uint8Array97,98,99");
    assert_eq!(engine.eval::<std::ffi::CString>("bytes.subarray(1)").unwrap(), c"bc");
    assert_eq!(engine.eval::<std::ffi::CString>("bytes.buffer").unwrap(), c"abc");
    assert_eq!(engine.eval::<Vec<u8>>("bytes").unwrap(), b"abc");
}

#[test]
fn the_wrong_type_is_an_error() {
    let mut engine = Engine::new().unwrap();
    assert_eq!(get_error_message(engine.eval::<u8>("256")), "invalid value: integer `256`, expected u8");
    assert_eq!(get_error_message(engine.eval::<i32>("1.5")), "invalid type: floating point `1.5`, expected i32");
    assert_eq!(get_error_message(engine.eval::<String>("() => {}")), "invalid type: function, expected a string");
    assert_eq!(get_error_message(engine.eval::<(u8, u8)>("[1, 2, 3]")), "invalid length 3, expected fewer elements");
    assert!(matches!(engine.eval::<Vec<()>>("Array(2 ** 32 - 1)"), Err(Error::Conversion(_))));
    let cycle = engine.eval::<serde_json::Value>("var a = []; a.push(a); a");
    assert_eq!(get_error_message(cycle), "RangeError: Maximum call stack size exceeded");
}

#[test]
fn a_key_never_reaches_a_setter() {
    let mut engine = create_stressed_engine();
    engine.set_global("data", json!({ "__proto__": { "polluted": true } })).unwrap();
    assert_eq!(engine.eval::<String>("Object.keys(data) + data.polluted").unwrap(), "__proto__undefined");
}

#[test]
fn globals_of_every_kind() {
    let mut engine = create_stressed_engine();
    engine.eval::<()>("\u{feff}#!/bin/zipp\r\nvar a = 1; let b = 2; const c = 3").unwrap();
    engine.set_global("b", 20).unwrap();
    engine.set_global("d", 40).unwrap();
    assert_eq!(get_error_message(engine.set_global("c", 0)), "TypeError: Assignment to constant variable.");
    let read = ["a", "b", "c", "d", "e"].map(|name| engine.global::<Option<u8>>(name).unwrap());
    assert_eq!(read, [Some(1), Some(20), Some(3), Some(40), None]);
}

#[test]
fn handles_keep_values_and_their_identity() {
    #[derive(Deserialize)]
    struct Plugin {
        items: Vec<Handle>,
        check: Handle,
    }
    let mut engine = create_stressed_engine();
    let source = "({ items: Array.from({ length: 200 }, (_, i) => ({ i })), check: (a, b) => a[0] === b && b.i })";
    let plugin: Plugin = engine.eval(source).unwrap();
    engine.collect_garbage();
    for (index, item) in plugin.items.iter().enumerate() {
        assert_eq!(engine.call::<usize>(&plugin.check, ([item], item.clone())).unwrap(), index);
    }
    engine.set(&plugin.items[0], 5, "five").unwrap();
    assert_eq!(engine.read::<serde_json::Value>(&plugin.items[0]).unwrap(), json!({ "i": 0, "5": "five" }));
    assert_eq!((plugin.check.type_of(), plugin.items[0].type_of()), ("function", "object"));
    assert!(serde_json::to_string(&plugin.check).is_err() && serde_json::from_str::<Handle>("null").is_err());
}

#[test]
fn dropping_a_handle_frees_its_value() {
    let mut engine = Engine::new().unwrap();
    let buffers: Vec<Handle> = (0..50).map(|_| engine.eval("new ArrayBuffer(1e6)").unwrap()).collect();
    assert!(engine.collect_garbage() > 50_000_000);
    drop(buffers);
    assert!(engine.collect_garbage() < 10_000_000);
}

#[test]
fn a_handle_is_rejected_by_another_engine() {
    let (mut first, mut second) = (create_stressed_engine(), create_stressed_engine());
    let function: Handle = first.eval("() => 1").unwrap();
    assert!(matches!(second.call::<u8>(&function, ()), Err(Error::WrongEngine)));
    assert!(matches!(second.set_global("nested", vec![Some(&function)]), Err(Error::WrongEngine)));
    drop(first);
    // This one may well be at the first one's address.
    assert!(matches!(create_stressed_engine().read::<()>(&function.clone()), Err(Error::WrongEngine)));
}

#[test]
fn a_serializer_may_be_moved_off_the_stack() {
    struct Boxed;
    impl Serialize for Boxed {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let mut list = std::hint::black_box(Box::new(serializer.serialize_seq(None)?));
            (0..2000).try_for_each(|index| list.serialize_element(&format!("item {index}")))?;
            list.end()
        }
    }
    let mut engine = create_stressed_engine();
    engine.set_global("list", Boxed).unwrap();
    assert!(engine.eval::<bool>("list.length == 2000 && list.every((item, i) => item == 'item ' + i)").unwrap());
}

#[test]
fn a_created_map_keeps_its_key_types() {
    let mut engine = create_stressed_engine();
    let map = engine.create_map([(1, "one"), (2, "two")]).unwrap();
    assert!(engine.is_map(&map).unwrap());
    engine.set_global("map", &map).unwrap();
    assert_eq!(engine.eval::<(String, bool)>("[map.get(2), map.has('2')]").unwrap(), ("two".into(), false));
    let object = engine.eval("({})").unwrap();
    assert!(!engine.is_map(&object).unwrap());
}
