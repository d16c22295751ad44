//! Values to and from serde's data model.
//!
//! Invariant: the host's code may box a serializer or a deserializer, where the collector cannot see it. So every
//! value that one holds is also in a local of the frame that created it.

mod de;
mod ser;

pub(crate) use de::{from_js, is_map};
pub(crate) use ser::{new_string, to_js};

use crate::Handle;
use serde::de::{Error as _, Visitor};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::cell::Cell;

/// serde has no way to pass an opaque value. A handle is serialized as a unit struct of this name, and is passed in
/// `TRANSFERRED_HANDLE`.
const HANDLE: &str = "$zipp_engine::Handle";
const FOREIGN_SERIALIZER_ERROR: &str = "a handle can only be passed straight to or from an engine";

thread_local! {
    static TRANSFERRED_HANDLE: Cell<Option<Handle>> = const { Cell::new(None) };
}

impl Serialize for Handle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TRANSFERRED_HANDLE.set(Some(self.clone()));
        let result = serializer.serialize_unit_struct(HANDLE);
        TRANSFERRED_HANDLE.take().map_or(result, |_| Err(S::Error::custom(FOREIGN_SERIALIZER_ERROR)))
    }
}

impl<'de> Deserialize<'de> for Handle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Handle, D::Error> {
        struct Unit;
        impl Visitor<'_> for Unit {
            type Value = ();

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(out, "a handle, but {FOREIGN_SERIALIZER_ERROR}")
            }

            fn visit_unit<E>(self) -> Result<(), E> {
                Ok(())
            }
        }
        let result = deserializer.deserialize_unit_struct(HANDLE, Unit);
        let handle = TRANSFERRED_HANDLE.take();
        result.and_then(|()| handle.ok_or_else(|| D::Error::custom(FOREIGN_SERIALIZER_ERROR)))
    }
}
