//! Map and Set: <https://tc39.es/ecma262/#sec-keyed-collections>

use super::table::{Cursor, Handle, Table, normalize_key};
use super::{SPECIES, construct, set_algebra};
use std::cell::Cell;
use zipp_vm::function::{Effects, State};
use zipp_vm::iterator::IterationKind;
use zipp_vm::object::Array;
use zipp_vm::*;

const READS: Effects = Effects::NONE.with_reads(State::COLLECTIONS);
const UPDATES: Effects = Effects::ALLOCATES.with_reads(State::COLLECTIONS).with_writes(State::COLLECTIONS);

/// The variants of a lookup, by the type of its key. Hashing a string may flatten it.
macro_rules! lookup_variants {
    ($name:literal, $function:ident, $width:expr) => {
        &const {
            [
                TypedFunction::new_method($name, READS, $function::<$width, i32>),
                TypedFunction::new_method($name, READS, $function::<$width, Obj>),
                TypedFunction::new_method($name, Effects { allocates: true, ..READS }, $function::<$width, Str>),
                TypedFunction::new_method($name, Effects { allocates: true, ..READS }, $function::<$width, Value>),
            ]
        }
    };
}

pub(super) fn get_spec(intrinsic: Intrinsic) -> Option<&'static IntrinsicSpec> {
    use Intrinsic::*;
    Some(match intrinsic {
        Map => {
            &const {
                IntrinsicSpec::function(
                    NativeFn::new_constructor("Map", 0, |cx, _, args| {
                        construct::<Table<2>>(cx, args, MapPrototype, true)
                    }),
                    &[&const { [Prop::prototype(MapPrototype), Prop::method("groupBy", 2, group_by), SPECIES] }],
                )
            }
        }
        Set => {
            &const {
                IntrinsicSpec::function(
                    NativeFn::new_constructor("Set", 0, |cx, _, args| {
                        construct::<Table<1>>(cx, args, SetPrototype, false)
                    }),
                    &[&const { [Prop::prototype(SetPrototype), SPECIES] }],
                )
            }
        }
        MapPrototype => &const { IntrinsicSpec::object(&[MAP_METHODS, Table::<2>::METHODS]) },
        SetPrototype => &const { IntrinsicSpec::object(&[SET_METHODS, Table::<1>::METHODS, set_algebra::METHODS]) },
        MapEntries => {
            &const {
                IntrinsicSpec::function(
                    NativeFn::new("entries", 0, |cx, this, _| iterate::<2>(cx, this, IterationKind::Entries)),
                    &[],
                )
            }
        }
        SetValues => {
            &const {
                IntrinsicSpec::function(
                    NativeFn::new("values", 0, |cx, this, _| iterate::<1>(cx, this, IterationKind::Values)),
                    &[],
                )
            }
        }
        MapIteratorPrototype => {
            &const { IntrinsicSpec::object(&[TableIterator::<2>::METHODS]).with_parent(IteratorPrototype) }
        }
        SetIteratorPrototype => {
            &const { IntrinsicSpec::object(&[TableIterator::<1>::METHODS]).with_parent(IteratorPrototype) }
        }
        _ => return None,
    })
}

const MAP_METHODS: &[Prop] = &[
    Prop::constructor(Intrinsic::Map),
    Prop::method("get", 1, |cx, this, args| {
        this.require_instance(cx).map(|map| get_value::<2, _>(cx, map, args.get(0)))
    })
    .with_variants(lookup_variants!("map_get", get_value, 2)),
    Prop::method("set", 2, insert::<2>).with_variants(&[TypedFunction::new_method(
        "map_set",
        UPDATES,
        try_insert::<2>,
    )]),
    Prop::method("getOrInsert", 2, |cx, this, args| {
        get_or_insert(this.require_instance(cx)?, cx, args.get(0), |_| Ok(args.get(1)))
    }),
    Prop::method("getOrInsertComputed", 2, |cx, this, args| {
        let map = this.require_instance(cx)?;
        let key = normalize_key(args.get(0));
        let callback = args.get(1).require_callable(cx)?;
        get_or_insert(map, cx, key, |cx| callback.call(cx, Value::UNDEFINED, &[key]))
    }),
    Prop::method("keys", 0, |cx, this, _| iterate::<2>(cx, this, IterationKind::Keys)),
    Prop::method("values", 0, |cx, this, _| iterate::<2>(cx, this, IterationKind::Values)),
    Prop::intrinsic("entries", Intrinsic::MapEntries),
    Prop::intrinsic("[Symbol.iterator]", Intrinsic::MapEntries),
];

const SET_METHODS: &[Prop] = &[
    Prop::constructor(Intrinsic::Set),
    Prop::method("add", 1, insert::<1>).with_variants(&[TypedFunction::new_method(
        "set_add",
        UPDATES,
        |cx: &mut Context, set: Handle<1>, key: Value| try_insert(cx, set, key, key),
    )]),
    Prop::method("entries", 0, |cx, this, _| iterate::<1>(cx, this, IterationKind::Entries)),
    Prop::intrinsic("values", Intrinsic::SetValues),
    Prop::intrinsic("keys", Intrinsic::SetValues),
    Prop::intrinsic("[Symbol.iterator]", Intrinsic::SetValues),
];

impl<const WIDTH: usize> Table<WIDTH> {
    const METHODS: &[Prop] = &[
        Prop::method("has", 1, |cx, this, args| {
            this.require_instance(cx).map(|table| has_key::<WIDTH, _>(cx, table, args.get(0)).into())
        })
        .with_variants(lookup_variants!("table_has", has_key, WIDTH)),
        Prop::method(
            "delete",
            1,
            |cx, this, args| Ok(Self::remove(this.require_instance(cx)?, cx, args.get(0)).into()),
        )
        .with_variants(
            &const {
                [TypedFunction::new_method(
                    "table_delete",
                    UPDATES,
                    |cx: &mut Context, table: Handle<WIDTH>, key: Value| Self::remove(table, cx, key),
                )]
            },
        ),
        Prop::method("clear", 0, |cx, this, _| {
            this.require_instance(cx).map(|table| Self::clear(table, cx)).map(|()| Value::UNDEFINED)
        }),
        Prop::getter("size", |cx, this, _| this.require_instance(cx).map(|table| get_size::<WIDTH>(cx, table).into()))
            .with_variants(&const { [TypedFunction::new_method("table_size", READS, get_size::<WIDTH>)] }),
        Prop::method("forEach", 1, |cx, this, args| {
            let table = this.require_instance(cx)?;
            let callback = args.get(0).require_callable(cx)?;
            let call = |cx: &mut Context, [key, value]: [Value; 2]| callback.call(cx, args.get(1), &[value, key, this]);
            cx.with_roots(&this, |cx| {
                for entry in Self::iter_entries(table) {
                    call(cx, entry).map(drop)?;
                }
                Ok(())
            })?;
            Ok(Value::UNDEFINED)
        }),
        Prop::tag(Self::NAME),
    ];
}

#[inline(always)]
fn get_value<const WIDTH: usize, K: Into<Value>>(cx: &mut Context, table: Handle<WIDTH>, key: K) -> Value {
    table.get(cx, key.into()).unwrap_or_default()
}

#[inline(always)]
fn has_key<const WIDTH: usize, K: Into<Value>>(cx: &mut Context, table: Handle<WIDTH>, key: K) -> bool {
    table.get(cx, key.into()).is_some()
}

fn get_size<const WIDTH: usize>(_: &mut Context, table: Handle<WIDTH>) -> i32 {
    table.size.get() as i32
}

/// Bails out if the table is at a limit, which the generic call then reports.
#[inline(always)]
fn try_insert<const WIDTH: usize>(
    cx: &mut Context,
    table: Handle<WIDTH>,
    key: Value,
    value: Value,
) -> Option<Handle<WIDTH>> {
    (table.has_capacity_to_grow(cx) && Table::insert(table, cx, key, value).is_ok()).then_some(table)
}

fn insert<const WIDTH: usize>(cx: &mut Context, this: Value, args: Args) -> JsResult<Value> {
    Table::<WIDTH>::insert(this.require_instance(cx)?, cx, args.get(0), args.get(1)).map(|()| this)
}

fn get_or_insert(
    map: Handle<2>,
    cx: &mut Context,
    key: Value,
    create: impl FnOnce(&mut Context) -> JsResult<Value>,
) -> JsResult<Value> {
    if let Some(value) = map.get(cx, key) {
        return Ok(value);
    }
    let value = create(cx)?;
    Table::insert(map, cx, key, value).map(|()| value)
}

/// Creates a `Map` from alternating keys and values, without calling `Map.prototype.set`.
pub fn create_map(cx: &mut Context, keys_and_values: &[Value]) -> JsResult<Value> {
    let prototype = cx.get_intrinsic(Intrinsic::MapPrototype);
    let map = Instance::new(cx, prototype, Table::<2>::default());
    for &[key, value] in keys_and_values.as_chunks().0 {
        Table::insert(map, cx, key, value)?;
    }
    Ok(map.into())
}

/// <https://tc39.es/ecma262/#sec-map.groupby>
fn group_by(cx: &mut Context, _: Value, args: Args) -> JsResult<Value> {
    let callback = args.get(1).require_callable(cx)?;
    let prototype = cx.get_intrinsic(Intrinsic::MapPrototype);
    let groups = Instance::new(cx, prototype, Table::default());
    let mut count = 0u64;
    cx.iterate(args.get(0), |cx, item| {
        let key = callback.call(cx, Value::UNDEFINED, &[item, count.into()])?;
        count += 1;
        get_or_insert(groups, cx, key, |cx| Ok(Array::from_values(cx, &[]).into()))?.to_object(cx)?.push(cx, item)
    })?;
    Ok(groups.into())
}

#[derive(Trace)]
struct TableIterator<const WIDTH: usize> {
    /// `None` once it is done.
    table: Cell<Option<Handle<WIDTH>>>,
    cursor: Cursor,
    iteration_kind: IterationKind,
}

impl<const WIDTH: usize> Data for TableIterator<WIDTH>
where
    Self: Trace,
{
    const NAME: &'static str = if WIDTH == 2 { "Map Iterator" } else { "Set Iterator" };
}

fn iterate<const WIDTH: usize>(cx: &mut Context, this: Value, yields: IterationKind) -> JsResult<Value>
where
    TableIterator<WIDTH>: Trace,
{
    let table = Cell::new(Some(this.require_instance(cx)?));
    let prototype =
        cx.get_intrinsic(if WIDTH == 2 { Intrinsic::MapIteratorPrototype } else { Intrinsic::SetIteratorPrototype });
    Ok(Instance::new(
        cx,
        prototype,
        TableIterator::<WIDTH> { table, cursor: Cursor::default(), iteration_kind: yields },
    )
    .into())
}

impl<const WIDTH: usize> TableIterator<WIDTH>
where
    Self: Trace,
{
    const METHODS: &[Prop] = &[
        Prop::next_method(&iterator::Steps {
            step: Self::next,
            fast_path: Self::next_fast,
            drain: Some(Self::drain),
            lowering: None,
        }),
        Prop::tag(Self::NAME),
    ];

    #[inline(always)]
    fn advance(&self) -> Option<[Value; 2]> {
        let entry = self.table.get()?.next(&self.cursor);
        if entry.is_none() {
            self.table.set(None);
        }
        entry
    }

    extern "C" fn next_fast(cx: &mut Context, this: Value, wants_pair: Value) -> Value {
        let iterator = this
            .as_instance::<Self>()
            .filter(|iterator| wants_pair == (iterator.iteration_kind == IterationKind::Entries).into());
        let Some(iterator) = iterator else { return Value::EMPTY };
        match iterator.table.get().and_then(|table| table.try_next_adjacent(&iterator.cursor)) {
            Some(entry) => iterator.return_entry(cx, entry),
            None => iterator.search_next(cx),
        }
    }

    #[inline(never)]
    extern "C" fn search_next(&self, cx: &mut Context) -> Value {
        self.advance().map_or(Value::DONE, |entry| self.return_entry(cx, entry))
    }

    #[inline(always)]
    fn return_entry(&self, cx: &mut Context, entry: [Value; 2]) -> Value {
        match self.iteration_kind {
            IterationKind::Entries => cx.return_pair(entry),
            _ => self.item(cx, entry),
        }
    }

    fn next(cx: &mut Context, this: Value) -> JsResult<Value> {
        let iterator = this.require_instance::<Self>(cx)?;
        Ok(iterator.advance().map_or(Value::DONE, |entry| iterator.item(cx, entry)))
    }

    #[inline(always)]
    fn item(&self, cx: &mut Context, entry: [Value; 2]) -> Value {
        match self.iteration_kind {
            IterationKind::Keys => entry[0],
            IterationKind::Values => entry[1],
            IterationKind::Entries => Array::from_pair(cx, entry[0], entry[1]).into(),
        }
    }

    fn drain(cx: &mut Context, iterator: Obj, array: Obj) -> JsResult<bool> {
        let iterator = iterator
            .as_instance::<Self>()
            .filter(|iterator| iterator.cursor.is_at_start() && iterator.iteration_kind != IterationKind::Entries);
        let Some((iterator, table)) = iterator.and_then(|iterator| Some((iterator, iterator.table.take()?))) else {
            return Ok(false);
        };
        let part = if iterator.iteration_kind == IterationKind::Keys { 0 } else { WIDTH - 1 };
        if let Some((entries, range)) = table.get_used_entries() {
            let count = table.size.get() as usize;
            let parts = entries.iter_chunks::<WIDTH>(range).map(|entry| entry[part]);
            if count == parts.len() {
                array.push_exact(cx, count, parts)?;
            } else {
                array.push_exact(cx, count, parts.filter(|part| !part.is_empty()))?;
            }
        }

        Ok(true)
    }

    fn get_preview(cx: &mut Context, object: Obj) -> Option<(ValueList, bool)> {
        let iterator = object.as_instance::<Self>()?;
        let cursor = iterator.cursor.clone();
        let mut items = ValueList::new();
        while let Some(entry) = iterator.table.get().and_then(|table| table.next(&cursor)) {
            let item = iterator.item(cx, entry);
            items.push(cx, item);
        }
        Some((items, matches!(iterator.iteration_kind, IterationKind::Entries)))
    }
}

pub(crate) fn preview_iterator(cx: &mut Context, object: Obj) -> Option<(ValueList, bool)> {
    TableIterator::<1>::get_preview(cx, object).or_else(|| TableIterator::<2>::get_preview(cx, object))
}
