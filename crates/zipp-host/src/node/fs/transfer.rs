//! `fs.read`, `fs.write` and their vectored forms.

use super::{Arguments, MAX_INLINE_SIZE};
use crate::descriptor::{self, get_file_type, retry_blocking};
use crate::native::errors::System;
use crate::native::*;
use crate::node::encoding::with_data;
use crate::output;
use rustix::event::PollFlags;
use rustix::fs::FileType;
use rustix::io::Errno;
use std::ops::Range;
use std::os::fd::RawFd;

/// Returns `None` for the file's own position.
fn parse_write_position(value: Value) -> Option<u64> {
    let from_number = || value.as_number().filter(|&position| position >= 0.0).map(|position| position as u64);
    value.as_bigint().map_or_else(from_number, |big| u64::try_from(&big.value).ok())
}

fn parse_read_position(cx: &mut Context, value: Value, length: usize) -> JsResult<Option<u64>> {
    if let Some(big) = value.as_bigint() {
        let max_position = i64::MAX - length as i64;
        if !i64::try_from(&big.value).is_ok_and(|position| (-1..=max_position).contains(&position)) {
            return Err(throw_out_of_range(cx, "position", &format!(">= -1 && <= {max_position}"), value));
        }
    } else if value.as_number().is_some() {
        value.require_integer(cx, "position", -1..=MAX_SAFE_INTEGER)?;
    } else if !value.is_nullish() {
        return Err(throw_invalid_type(cx, "position", "of type bigint or integer", value));
    }
    Ok(parse_write_position(value))
}

/// Parses the offset, the length and the position that follow a buffer, or an options object that has them.
fn parse_range(cx: &mut Context, arguments: Arguments, size: usize) -> JsResult<(Range<usize>, Value)> {
    let options = arguments.get(2);
    let mut get_parameter =
        |index, name| if options.is_object() { options.get(cx, name) } else { Ok(arguments.get(index)) };
    let offset = get_parameter(2, "offset")?;
    let length = get_parameter(3, "length")?;
    let position = get_parameter(4, "position")?;
    let start = offset
        .get_optional()
        .map_or(Ok(0), |offset| offset.require_integer(cx, "offset", 0..=MAX_SAFE_INTEGER))? as usize;
    let Some(available) = size.checked_sub(start) else {
        return Err(throw_out_of_range(cx, "offset", &format!("<= {size}"), offset));
    };
    match length.as_number().unwrap_or(available as f64) {
        ..0.0 => Err(throw_out_of_range(cx, "length", ">= 0", length)),
        count if count > available as f64 => Err(throw_out_of_range(cx, "length", &format!("<= {available}"), length)),

        count => Ok((start..start + count as usize, position)),
    }
}

/// Reads what is available without blocking. A regular file is read up to its end, since callers rely on that.
fn read_available(fd: RawFd, buffer: &mut [u8], position: Option<u64>) -> Result<usize, Errno> {
    let count = descriptor::read_nonblocking(fd, buffer, position)?;
    if count == 0 || count == buffer.len() || get_file_type(fd) != Ok(FileType::RegularFile) {
        return Ok(count);
    }
    Ok(count + descriptor::read(fd, &mut buffer[count..], position.map(|start| start + count as u64)).unwrap_or(0))
}

/// Reads `length` bytes into a new vector, which `copy_out` distributes to the operation's buffers.
fn read_and_copy(
    cx: &mut Context,
    arguments: Arguments,
    length: usize,
    position: Option<u64>,
    copy_out: impl FnOnce(&mut Context, Value, &[u8]) -> JsResult<()> + Send + 'static,
) -> JsResult<Value> {
    let fd = arguments.get_fd(cx)?;
    let read = move || {
        let mut bytes = vec![0; length];
        let count = descriptor::read(fd, &mut bytes, position)?;
        bytes.truncate(count);
        Ok::<_, Errno>(bytes)
    };
    arguments.run_work(cx, true, read, |cx, arguments, result| {
        let bytes = result.or_throw(cx, "read", &[])?;
        copy_out(cx, arguments.get(1), &bytes).map(|()| bytes.len().into())
    })
}

/// Copies as much of `bytes` as fits, since a buffer may shrink during a read. Returns the byte count.
fn copy_prefix(bytes: &[u8], destination: &mut [u8]) -> usize {
    let count = bytes.len().min(destination.len());
    destination[..count].copy_from_slice(&bytes[..count]);
    count
}

pub(super) fn read(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let fd = arguments.get_fd(cx)?;
    let mut view = View::require(cx, arguments.get(1), "buffer")?;
    if view.is_empty() && arguments.get(3).as_number().is_some_and(|length| length > 0.0) {
        return Err(throw_invalid_value(cx, "buffer", "is empty and cannot be written", arguments.get(1)));
    }
    let (range, position) = parse_range(cx, arguments, view.len())?;
    let position = parse_read_position(cx, position, range.len())?;
    output::flush();
    let read = if arguments.is_async() { read_available } else { descriptor::read };
    match if range.is_empty() { Ok(0) } else { read(fd, &mut view[range.clone()], position) } {
        Err(Errno::AGAIN) if arguments.is_async() => {
            read_and_copy(cx, arguments, range.len(), position, move |cx, buffer, bytes| {
                copy_prefix(bytes, View::require(cx, buffer, "buffer")?.get_mut(range.start..).unwrap_or_default());
                Ok(())
            })
        }
        result => result.or_throw(cx, "read", &[]).map(Value::from),
    }
}

fn for_each_view(cx: &mut Context, buffers: Value, mut visit: impl FnMut(&mut [u8])) -> JsResult<()> {
    let list = if buffers.is_array(cx)? { buffers.to_list(cx)? } else { ValueList::from_slice(cx, &[Value::NULL]) };
    for &buffer in list.iter() {
        let view = View::from_value(buffer);
        visit(&mut view.ok_or_else(|| throw_invalid_type(cx, "buffers", "an ArrayBufferView[]", buffers))?);
    }
    Ok(())
}

pub(super) fn read_vectored(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    let mut length = 0;
    for_each_view(cx, arguments.get(1), |view| length += view.len())?;
    read_and_copy(cx, arguments, length, parse_write_position(arguments.get(2)), |cx, buffers, mut bytes| {
        for_each_view(cx, buffers, |view| bytes = &bytes[copy_prefix(bytes, view)..])
    })
}

/// Writes until every byte is written or a call fails. A failure after some progress returns the byte count.
fn write_until_error(bytes: &[u8], write: impl Fn(&[u8], u64) -> Result<usize, Errno>) -> Result<usize, Errno> {
    let mut total = write(bytes, 0)?;
    while total < bytes.len()
        && let Ok(count @ 1..) = write(&bytes[total..], total as u64)
    {
        total += count;
    }
    Ok(total)
}

fn write_bytes(cx: &mut Context, arguments: Arguments, bytes: &[u8], position: Option<u64>) -> JsResult<Value> {
    let fd = arguments.get_fd(cx)?;
    output::flush_before_using(fd);
    if !arguments.is_async() || position.is_some() || get_file_type(fd).is_ok_and(|kind| kind == FileType::RegularFile)
    {
        let write_all = move |bytes: &[u8]| {
            write_until_error(bytes, |rest, offset| {
                let write = || descriptor::write(fd, rest, position.map(|start| start + offset));
                // Another process may have made a standard stream non-blocking.
                if fd <= 2 { retry_blocking(fd, PollFlags::OUT, write) } else { write() }
            })
        };
        let finish = |cx: &mut Context, _: Arguments, result: Result<usize, Errno>| {
            result.or_throw(cx, "write", &[]).map(Value::from)
        };
        if !arguments.is_async() || bytes.len() <= MAX_INLINE_SIZE {
            return finish(cx, arguments, write_all(bytes));
        }
        let copy = bytes.to_vec();
        return arguments.run_work(cx, true, move || write_all(&copy), finish);
    }
    let written_count = descriptor::write_nonblocking(fd, bytes).or_throw(cx, "write", &[])?;
    let rest = bytes[written_count..].to_vec();
    let total = bytes.len();
    let may_block = !rest.is_empty();
    let write_rest = move || descriptor::write_all(fd, &rest);
    arguments.run_work(cx, may_block, write_rest, move |cx, _, result| {
        result.or_throw(cx, "write", &[]).map(|()| total.into())
    })
}

pub(super) fn write(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    arguments.get_fd(cx)?;
    let data = arguments.get(1);
    with_data(cx, data, arguments.get(3), "buffer", |cx, bytes| {
        let (range, position) = if data.is_string() {
            (0..bytes.len(), arguments.get(2))
        } else {
            parse_range(cx, arguments, bytes.len())?
        };
        if range.len() > i32::MAX as usize {
            return Err(throw_out_of_range(cx, "length", &format!(">= 0 && <= {}", i32::MAX), range.len().into()));
        }
        write_bytes(cx, arguments, &bytes[range], parse_write_position(position))
    })
}

pub(super) fn write_vectored(cx: &mut Context, arguments: Arguments) -> JsResult<Value> {
    arguments.get_fd(cx)?;
    let mut bytes = Vec::new();
    for_each_view(cx, arguments.get(1), |view| bytes.extend_from_slice(view))?;
    write_bytes(cx, arguments, &bytes, parse_write_position(arguments.get(2)))
}
