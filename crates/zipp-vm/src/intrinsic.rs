//! The well-known objects that every realm has. The [`crate::Library`] says how to create each.

macro_rules! intrinsics {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Intrinsic { $($name),* }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$name),*];
        }
    };
}

intrinsics! {
    Object ObjectPrototype Function FunctionPrototype ThrowTypeError Eval ParseInt ParseFloat
    Boolean BooleanPrototype Symbol SymbolPrototype Reflect
    Proxy ProxyGet ProxyHas ProxySet ProxyStrictSet
    Error ErrorPrototype AggregateError AggregateErrorPrototype EvalError EvalErrorPrototype
    RangeError RangeErrorPrototype ReferenceError ReferenceErrorPrototype SuppressedError SuppressedErrorPrototype
    SyntaxError SyntaxErrorPrototype TypeError TypeErrorPrototype UriError UriErrorPrototype

    Number NumberPrototype BigInt BigIntPrototype Math Date DatePrototype DateToUtcString Json
    String StringPrototype StringIteratorPrototype StringTrimStart StringTrimEnd
    RegExp RegExpPrototype RegExpStringIteratorPrototype

    Array ArrayPrototype ArrayIteratorPrototype ArrayValues ArrayToString
    ArrayBuffer ArrayBufferPrototype SharedArrayBuffer SharedArrayBufferPrototype DataView DataViewPrototype Atomics
    TypedArray TypedArrayPrototype TypedArrayValues
    Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
    Float32Array Float64Array Float16Array BigInt64Array BigUint64Array
    Int8ArrayPrototype Uint8ArrayPrototype Uint8ClampedArrayPrototype Int16ArrayPrototype Uint16ArrayPrototype
    Int32ArrayPrototype Uint32ArrayPrototype Float32ArrayPrototype Float64ArrayPrototype Float16ArrayPrototype
    BigInt64ArrayPrototype BigUint64ArrayPrototype

    Map MapPrototype MapIteratorPrototype Set SetPrototype SetIteratorPrototype MapEntries SetValues
    WeakMap WeakMapPrototype WeakSet WeakSetPrototype WeakRef WeakRefPrototype
    FinalizationRegistry FinalizationRegistryPrototype

    Iterator IteratorPrototype IteratorHelperPrototype WrapForValidIteratorPrototype
    GeneratorFunction GeneratorFunctionPrototype GeneratorPrototype
    Promise PromisePrototype AsyncFunction AsyncFunctionPrototype
    AsyncIteratorPrototype AsyncFromSyncIteratorPrototype
    AsyncGeneratorFunction AsyncGeneratorFunctionPrototype AsyncGeneratorPrototype
    DisposableStack DisposableStackPrototype DisposableStackDispose
    AsyncDisposableStack AsyncDisposableStackPrototype AsyncDisposableStackDispose
    ShadowRealm ShadowRealmPrototype AbstractModuleSource AbstractModuleSourcePrototype

    Temporal TemporalNow Duration DurationPrototype Instant InstantPrototype ZonedDateTime ZonedDateTimePrototype
    PlainDate PlainDatePrototype PlainTime PlainTimePrototype PlainDateTime PlainDateTimePrototype
    PlainYearMonth PlainYearMonthPrototype PlainMonthDay PlainMonthDayPrototype

    Intl IntlState Collator CollatorPrototype DateTimeFormat DateTimeFormatPrototype DisplayNames DisplayNamesPrototype
    DurationFormat DurationFormatPrototype ListFormat ListFormatPrototype Locale LocalePrototype
    NumberFormat NumberFormatPrototype PluralRules PluralRulesPrototype RelativeTimeFormat RelativeTimeFormatPrototype
    Segmenter SegmenterPrototype SegmentsPrototype SegmentIteratorPrototype
}
