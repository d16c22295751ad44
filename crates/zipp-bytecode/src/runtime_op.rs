//! The operations of the `Runtime` instruction, and what their operands mean.

/// Operations that every tier performs by calling the VM. Each takes up to three operands, `a`, `b`
/// and `c`, and a number, `n`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RuntimeOp {
    /// Does nothing, but marks its path as cold: the optimizer omits the path until it has executed.
    MarkCold,
    /// Lets the profiler take a sample. A nonzero `n` marks function entry, where the time is attributed to the caller.
    Sample,
    /// Takes the pending exception. Fails again if execution is terminating.
    Catch,
    Throw,
    /// Throws the `ErrorType` `a`, with the message in constant `n`.
    ThrowError,
    TypeOf,
    ToObject,
    RequireCallable,
    /// Converts the key `a`, after checking that its object `b` is not nullish.
    ToPropertyKey,
    /// Coerces `a` to the `this` value of a sloppy function.
    CoerceThis,
    GlobalThis,
    /// Checks and creates the declarations of a script or an indirect eval.
    DeclareGlobals,
    /// Initializes the global function or lexical variable named by constant `n` with `a`.
    InitGlobalFunction,
    InitGlobalLexical,
    /// Assigns a block function to the global `var` named by constant `n`, if there is one.
    SetHoistedGlobal,
    DeleteGlobal,
    /// Creates the object that holds the variables that a sloppy `eval` declares.
    NewVariableObject,
    /// Declares the name in constant `n` on the variable object `a`.
    DeclareVariable,
    /// Tests whether the `with` or variable object `a` binds the name in constant `n`.
    HasBinding,
    GetBinding,
    SetBinding,
    /// Returns the receiver for a call to a function that was found on the dynamic object `a`.
    BindingReceiver,
    /// Copies the scope `a`, which has `n` slots.
    CloneScope,
    /// Turns the array `a` into the `arguments` of function `b`, mapped to the scope `c` if there is one.
    NewArguments,
    /// Copies the array in constant `n`.
    CopyArray,
    /// Appends `b`, which may be a hole, to the array `a`.
    Append,
    AppendSpread,
    /// Creates a regular expression from the pattern and flags in constant `n`.
    NewRegExp,
    TemplateObject,
    /// Evaluates `{ ...a }`, as the start of a literal with `n` properties.
    SpreadObject,
    /// Copies the properties of `b` to `a`, except the keys in the array `c`.
    CopyProperties,
    /// Evaluates `__proto__: b` in the object literal `a`.
    InitPrototype,
    /// Names the function `a` after the key `b`, with the prefix for `MethodKind` `n`.
    SetFunctionName,
    /// Defines `a[b]` as `c`. `n` is a `MethodKind`, plus [`ENUMERABLE`].
    DefineMethod,
    /// Creates the prototype object of a class that extends `a`. `a` is empty for a base class.
    NewClassPrototype,
    /// Links the constructor `a`, its prototype `b` and its heritage `c`.
    InitClass,
    NewPrivateName,
    GetPrototype,
    /// Reads `super[b]` from the prototype `a`, with the receiver `c`.
    GetSuper,
    /// Assigns `super[b] = c`. The array `a` holds the prototype and the receiver.
    SetSuper,
    /// Calls `a` with the receiver `b` and the values of the iterable `c`.
    CallIterable,
    /// Calls `a` with the receiver `b` and the elements of the array `c`.
    CallSpread,
    /// Calls `a` with the receiver and the leading arguments in the new array `b`, then the values of the iterable `c`.
    CallTrailingSpread,
    /// Creates an array of the values of the iterable `a`.
    CreateListFromArrayLike,
    /// Constructs `a` with the elements of the array `c`. The array `b` holds `this` and `new.target`.
    ConstructSpread,
    /// Calls the function and `this` in the array `a` with the elements of `b`. If the function is
    /// `eval`, this is a direct eval in the scope `c`, at eval site `n`.
    CallEval,
    /// Performs `CallSpread` in tail position.
    TailCall,
    /// Evaluates `import(a, b)` in the `Phase` `n`.
    Import,
    ImportMeta,
    /// Returns the dispose method of `a`, or `undefined` if `a` is nullish. `n` is 1 for `await using`.
    DisposeMethod,
    /// Creates a `SuppressedError` for the error `a`, which was thrown while `b` was pending.
    Suppress,
    /// Creates the getter or setter, by `MethodKind` `n`, of the auto-accessor with the private name `a`.
    AutoAccessor,
    /// Applies the decorators in the state `a` to the element `b` of `c`. `n` is an `ElementKind`, plus [`STATIC`].
    Decorate,
    /// Creates the metadata object of the class `a` or, if `b` is that object, defines it on the class.
    Metadata,
    /// Applies the initializers in the state `a` to the value `c` of a field of `b`.
    InitialValue,
    /// Calls the extra initializers in the state `a` with the receiver `b`.
    RunInitializers,
    /// Tests whether iterating the typed array `a` by index is unobservable.
    HasDefaultIterator,
    ForInStart,
    /// Returns the key at index `b` of the enumeration `a` of `c`: `null` if it is deleted, and `undefined` past the
    /// end.
    ForInKey,
    /// Closes the iterator `a`, whose `next` is `b`. Errors are dropped if `c` is true.
    IteratorClose,
    /// Creates `{ value: a, done: n == 1 }`.
    IteratorResult,
    /// Wraps the iterator `a` for `for await`.
    AsyncFromSyncIterator,
    /// Creates the generator object for the function `a` and the suspended call `b`.
    NewGenerator,
    /// This and the following operations take a suspended call `a` and a value `b`, and return the call's promise.
    AsyncStart,
    Await,
    AsyncResolve,
    AsyncReject,
}

/// Added to the `MethodKind` in [`RuntimeOp::DefineMethod`].
pub const ENUMERABLE: u32 = 4;
/// Added to the `ElementKind` in [`RuntimeOp::Decorate`].
pub const STATIC: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ErrorType {
    Type,
    Reference,
}
