//! `URL` and the `url` module, over the url crate.

pub mod file;
pub mod query;

pub use file::{create_file_url, file_url_to_path, get_url_path};

use crate::native::*;
use std::cell::{Cell, Ref, RefCell};

use url::quirks;
use zipp_vm::Trace;

#[derive(Trace)]
pub struct Url {
    parsed: RefCell<url::Url>,
    /// Whether `parameters` has changed since it was last written to `parsed`.
    is_query_stale: Cell<bool>,
    parameters: Slot<Option<Gc<Instance<query::Parameters>>>>,
}

impl Data for Url {
    const NAME: &'static str = "URL";
}

impl Url {
    fn from_value(parsed: url::Url) -> Url {
        Url { parsed: parsed.into(), is_query_stale: Cell::new(false), parameters: Slot::new(None) }
    }

    fn wrap(cx: &mut Context, parsed: url::Url) -> Gc<Instance<Url>> {
        let url = CLASS.create_instance(cx, Url::from_value(parsed));
        account_owned_bytes(cx, url, url.parsed.borrow().as_str().len());
        url
    }

    fn borrow_parsed(&self) -> Ref<'_, url::Url> {
        if self.is_query_stale.take()
            && let Some(query) = self.parameters.get().map(|parameters| parameters.serialize())
        {
            self.parsed.borrow_mut().set_query((!query.is_empty()).then_some(&query));
        }
        self.parsed.borrow()
    }

    pub fn get_parsed(&self) -> url::Url {
        self.borrow_parsed().clone()
    }
}

pub const EXPORTS: &[Prop] = &[
    value!("URL", |cx| CLASS.get_constructor(cx)),
    value!("URLSearchParams", |cx| query::PARAMETERS.get_constructor(cx)),
    function!("domainToASCII", 1, |cx, args| quirks::domain_to_ascii(&args.get(0).coerce_to_string(cx)?)),
    function!("domainToUnicode", 1, |cx, args| quirks::domain_to_unicode(&args.get(0).coerce_to_string(cx)?)),
    deferred!("urlToHttpOptions", "internal/util"),
    deferred!("Url", "internal/legacy-url"),
    deferred!("parse", "internal/legacy-url"),
    deferred!("format", "internal/legacy-url"),
    deferred!("resolve", "internal/legacy-url"),
    deferred!("resolveObject", "internal/legacy-url"),
];

fn parse(cx: &mut Context, input: Value, base: Value) -> JsResult<Option<url::Url>> {
    let (input, base) = (input.to_string(cx)?, (!base.is_undefined()).then(|| base.coerce_to_string(cx)).transpose()?);
    let input = input.to_flat(cx);
    let input = borrow_text(input.as_units());
    Ok(base.map_or_else(|| url::Url::parse(&input), |base| url::Url::parse(&base)?.join(&input)).ok())
}

fn require_valid(cx: &mut Context, input: Value, base: Value) -> JsResult<url::Url> {
    parse(cx, input, base)?.ok_or_else(|| throw_invalid_url(cx, input))
}

fn throw_invalid_url(cx: &mut Context, input: Value) -> Abrupt {
    let error = cx.new_error(Intrinsic::TypeErrorPrototype, "Invalid URL");
    match input.to_string(cx) {
        Ok(input) => fill!(cx, error, "code" => "ERR_INVALID_URL", "input" => input),
        Err(abrupt) => return abrupt,
    }
    cx.throw(error)
}

fn update_url(cx: &mut Context, this: Value, change: impl FnOnce(&mut url::Url)) -> JsResult<()> {
    let url = this.require_instance::<Url>(cx)?;
    drop(url.borrow_parsed());
    change(&mut url.parsed.borrow_mut());
    account_owned_bytes(cx, url, url.parsed.borrow().as_str().len());
    if let Some(parameters) = url.parameters.get() {
        parameters.read_from(url.borrow_parsed().query().unwrap_or_default());
        account_owned_bytes(cx, parameters, parameters.get_byte_count());
    }
    Ok(())
}

/// A setter ignores a value that it cannot take.
macro_rules! part {
    ($name:ident, $set:ident) => {
        Prop::accessor(
            stringify!($name),
            code!(|cx, this, _| quirks::$name(&this.require_instance::<Url>(cx)?.borrow_parsed()).into_value(cx)),
            code!(|cx, this, args| args.get(0).coerce_to_string(cx).and_then(|text| update_url(
                cx,
                this,
                |url| _ = quirks::$set(url, &text)
            ))?),
        )
        .with_attributes(ACCESSOR)
    };
}

const HREF: zipp_vm::function::NativeCode =
    code!(|cx, this, _| this.require_instance::<Url>(cx)?.borrow_parsed().to_string());
const INSPECTED_FIELDS: &[&str] = &[
    "href",
    "origin",
    "protocol",
    "username",
    "password",
    "host",
    "hostname",
    "port",
    "pathname",
    "search",
    "searchParams",
    "hash",
];

pub static CLASS: Class = Class::new(
    "URL",
    1,
    code!(|cx, _, args| {
        if args.is_empty() {
            return Err(errors::throw_type_error(cx, "ERR_MISSING_ARGS", "The \"url\" argument must be specified"));
        }
        let parsed = require_valid(cx, args.get(0), args.get(1))?;
        let url = Class::construct(cx, args, Url::from_value(parsed))?;
        account_owned_bytes(cx, url, url.parsed.borrow().as_str().len());
        url
    }),
    &[METHODS],
)
.with_statics(&[
    function!("canParse", 1, |cx, args| parse(cx, args.get(0), args.get(1))?.is_some()),
    function!("parse", 1, |cx, args| parse(cx, args.get(0), args.get(1))?
        .map_or(Value::NULL, |url| Url::wrap(cx, url).into())),
    function!("createObjectURL", 1, |cx, args| call_blob_function(cx, "createObjectURL", args)?),
    function!("revokeObjectURL", 1, |cx, args| call_blob_function(cx, "revokeObjectURL", args)?),
])
.with_inspect(code!(|cx, this, args| Class::format_instance(cx, this, args, INSPECTED_FIELDS)?));

fn call_blob_function(cx: &mut Context, name: &str, args: Args) -> JsResult<Value> {
    crate::builtin::get_export(cx, "internal/blob", name)?.call(cx, Value::UNDEFINED, &args)
}

const METHODS: &[Prop] = &[
    Prop::method("toString", 0, HREF).with_attributes(Attributes::DEFAULT),
    Prop::accessor(
        "href",
        HREF,
        code!(|cx, this, args| require_valid(cx, args.get(0), Value::UNDEFINED).and_then(|new| update_url(
            cx,
            this,
            |url| *url = new
        ))?),
    )
    .with_attributes(ACCESSOR),
    getter!("origin", |cx, this| quirks::origin(&this.require_instance::<Url>(cx)?.borrow_parsed())),
    part!(protocol, set_protocol),
    part!(username, set_username),
    part!(password, set_password),
    part!(host, set_host),
    part!(hostname, set_hostname),
    part!(port, set_port),
    part!(pathname, set_pathname),
    part!(search, set_search),
    getter!("searchParams", |cx, this| {
        let url = this.require_instance::<Url>(cx)?;
        if url.parameters.get().is_none() {
            url.parameters
                .set(url, Some(query::PARAMETERS.create_instance(cx, query::Parameters::from_value(Some(url)))));
            update_url(cx, this, |_| ())?;
        }
        url.parameters.get()
    }),
    part!(hash, set_hash),
    Prop::method("toJSON", 0, HREF).with_attributes(Attributes::DEFAULT),
    Prop::tag("URL"),
];
