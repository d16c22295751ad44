//! The contents of arrays, collections, promises and buffers.

use super::outline::{Contents, get_builtin};
use super::{Inspector, get_class};
use crate::layout::format_count;
use zipp_vm::iterator::IteratorRecord;
use zipp_vm::object::typed::Buffer;
use zipp_vm::*;

fn format_remainder(count: usize) -> Option<String> {
    (count > 0).then(|| format!("... {}", format_count(count, "more item")))
}

impl Inspector {
    /// The items, and whether they are all numbers.
    pub(super) fn format_items(
        &mut self,
        cx: &mut Context,
        object: Obj,
        contents: &Contents,
    ) -> JsResult<(Vec<String>, bool)> {
        let (mut items, maximum) = (Vec::new(), self.options.max_array_length as usize);
        match contents {
            Contents::Nothing => {}
            Contents::Elements(length) => return self.format_elements(cx, object, *length),
            Contents::Collection(size) => {
                let is_map = get_class(object) == "Map";
                let iterator = get_builtin(
                    cx,
                    if is_map { Intrinsic::MapPrototype } else { Intrinsic::SetPrototype },
                    "entries",
                    object,
                )?;
                let iterator =
                    iterator.to_object(cx).and_then(|iterator| IteratorRecord::from_iterator(cx, iterator))?;
                while items.len() < maximum.min(*size)
                    && let Some(entry) = iterator.step_value(cx)?
                {
                    let mut part = |index: u64| entry.get(cx, index).and_then(|part| self.format_nested(cx, part, 2));
                    items.push(if is_map { format!("{} => {}", part(0)?, part(1)?) } else { part(0)? });
                }
                items.extend(format_remainder(size.saturating_sub(maximum)));
            }
            Contents::Preview(values) => {
                for &value in values.iter().take(maximum) {
                    items.push(self.format_nested(cx, value, 2)?);
                }
                items.extend(format_remainder(values.len().saturating_sub(maximum)));
            }
            Contents::Weak => items.push(self.apply_style(cx, "<items unknown>", "special")?),
            Contents::Promise => {
                items.push(match object.as_instance::<promise::Promise>().and_then(|promise| promise.get_outcome()) {
                    None => self.apply_style(cx, "<pending>", "special")?,
                    Some(Ok(value)) => self.format_nested(cx, value, 2)?,
                    Some(Err(reason)) => {
                        self.apply_style(cx, "<rejected>", "special")? + " " + &self.format_nested(cx, reason, 2)?
                    }
                })
            }
            Contents::Bytes => {
                items.push(match object.as_instance::<Buffer>().filter(|buffer| !buffer.is_detached()) {
                    None => self.apply_style(cx, "(detached)", "special")?,
                    Some(buffer) => {
                        let mut bytes: Vec<_> = buffer
                            .get_contents()
                            .iter()
                            .take(maximum)
                            .map(|byte| format!("{:02x}", byte.get()))
                            .collect();
                        let rest = buffer.get_byte_length().saturating_sub(maximum);
                        bytes.extend((rest > 0).then(|| format!("... {}", format_count(rest, "more byte"))));
                        format!("{}: <{}>", self.apply_style(cx, "[Uint8Contents]", "special")?, bytes.join(" "))
                    }
                })
            }
        }
        Ok((items, false))
    }

    fn format_elements(&mut self, cx: &mut Context, list: Obj, length: usize) -> JsResult<(Vec<String>, bool)> {
        let (mut items, maximum) = (Vec::new(), self.options.max_array_length as usize);
        let (mut next, mut all_numbers, mut present) = (0, true, None);
        while next < length && items.len() < maximum {
            cx.poll()?;
            if let Some(own) = list.get_own_property(cx, PropertyKey::from_index(next as u32))? {
                all_numbers &= own.value.is_number() || own.value.as_bigint().is_some();
                items.push(self.format_property_value(cx, own, list, 2)?);
                next += 1;
            } else {
                let present = present.get_or_insert_with(|| list.materialize(cx).get_element_indexes());
                let end = present
                    .get(present.partition_point(|&index| index as usize <= next))
                    .map_or(length, |&index| index as usize);
                items.push(self.apply_style(
                    cx,
                    format!("<{}>", format_count(end - next, "empty item")),
                    "undefined",
                )?);
                (next, all_numbers) = (end, false);
            }
        }
        items.extend(format_remainder(length.saturating_sub(next)));
        Ok((items, all_numbers))
    }
}
