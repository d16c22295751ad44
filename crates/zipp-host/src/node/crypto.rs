//! Hashes, HMAC and random bytes, for `js/crypto.js`.

use super::encoding::{to_data, with_data};
use crate::native::errors::{System, throw_error};
use crate::native::*;
use digest::{FixedOutput, KeyInit, Update};
use std::cell::RefCell;
use zipp_vm::Trace;

trait Algorithm: Send {
    fn update_hash(&mut self, bytes: &[u8]);
    fn finish(self: Box<Self>) -> Vec<u8>;
    fn duplicate(&self) -> Box<dyn Algorithm>;
}

impl<T: Update + FixedOutput + Clone + Send + 'static> Algorithm for T {
    fn update_hash(&mut self, bytes: &[u8]) {
        self.update(bytes);
    }

    fn finish(self: Box<Self>) -> Vec<u8> {
        self.finalize_fixed().to_vec()
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}

/// Starts a hash or, if there is a key, an HMAC.
type Start = fn(Option<&[u8]>) -> Box<dyn Algorithm>;

macro_rules! algorithms {
    ($($name:literal $hash:ty,)*) => {
        const ALGORITHMS: &[(&str, Start)] = &[$(($name, |key| match key {
            Some(key) => Box::new(hmac::SimpleHmac::<$hash>::new_from_slice(key).expect("a key may have any length")),
            None => Box::new(<$hash>::default()),
        })),*];
    };
}

algorithms! {
    "md5" md5::Md5, "sha1" sha1::Sha1, "sha224" sha2::Sha224, "sha256" sha2::Sha256, "sha384" sha2::Sha384,
    "sha512" sha2::Sha512, "sha512-224" sha2::Sha512_224, "sha512-256" sha2::Sha512_256,
}

/// `None` after `digest`.
#[derive(Trace)]
struct Hasher(RefCell<Option<Box<dyn Algorithm>>>);

impl Data for Hasher {
    const NAME: &'static str = "Hash";
}

fn throw_finalized(cx: &mut Context) -> Abrupt {
    throw_error(cx, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called")
}

static HASHER: Class = Class::without_constructor(
    "Hasher",
    &[&[
        function!("update", 2, |cx, this, args| {
            let hasher = this.require_instance::<Hasher>(cx)?;
            with_data(cx, args.get(0), args.get(1), "data", |cx, bytes| {
                hasher.0.borrow_mut().as_mut().map(|state| state.update_hash(bytes)).ok_or_else(|| throw_finalized(cx))
            })?
        }),
        function!("digest", 1, |cx, this, args| this
            .require_instance::<Hasher>(cx)?
            .0
            .take()
            .ok_or_else(|| throw_finalized(cx))
            .and_then(|state| to_data(cx, &state.finish(), args.get(0)))?),
        function!("copy", 0, |cx, this, _| {
            let copy = this.require_instance::<Hasher>(cx)?.0.borrow().as_ref().map(|state| state.duplicate());
            copy.ok_or_else(|| throw_finalized(cx)).map(|copy| HASHER.create_instance(cx, Hasher(Some(copy).into())))?
        }),
    ]],
);

pub const EXPORTS: &[Prop] = &[
    function!("getHashes", 0, |cx, _| create_array(cx, ALGORITHMS.iter().map(|algorithm| algorithm.0))),
    function!("hasher", 2, |cx, args| {
        let plain = |name: &str| name.to_lowercase().replace("rsa", "").replace(['-', '/'], "");
        let name = plain(&args.get(0).require_text(cx, "algorithm")?);
        let start = ALGORITHMS.iter().find(|algorithm| plain(algorithm.0) == name).map(|algorithm| algorithm.1);
        let start = start.ok_or_else(|| cx.throw_new(Intrinsic::ErrorPrototype, "Digest method not supported"))?;
        let state = if args.len() > 1 {
            with_data(cx, args.get(1), Value::UNDEFINED, "key", |_, key| Ok(start(Some(key))))?
        } else {
            start(None)
        };
        HASHER.create_instance(cx, Hasher(Some(state).into()))
    }),
    function!("fillRandomly", 1, |cx, args| View::require(cx, args.get(0), "buffer")
        .and_then(|mut view| fill_random(cx, &mut view))
        .map(|()| args.get(0))?),
    function!("areEqual", 2, |cx, args| {
        let (one, other) = (View::require(cx, args.get(0), "buf1")?, View::require(cx, args.get(1), "buf2")?);
        one.iter().zip(other.iter()).fold(0, |difference, (one, other)| std::hint::black_box(difference | one ^ other))
            == 0
    }),
];

pub fn fill_random(cx: &mut Context, bytes: &mut [u8]) -> JsResult<()> {
    getrandom::fill(bytes)
        .map_err(|error| std::io::Error::from_raw_os_error(error.raw_os_error().unwrap_or(libc::EIO)))
        .or_throw(cx, "getrandom", &[])
}
