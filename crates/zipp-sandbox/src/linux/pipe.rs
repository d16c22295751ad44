//! Messages between the two processes: a kind in one byte, a length in four, and that much text.

use std::io::{self, Read, Write};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// From the child, text for standard output.
    Out,
    /// From the child, text for standard error. From the parent, why an import failed.
    Error,
    /// From the child, a module's name. From the parent, its text, or at first the script's.
    Source,
}

pub fn send(mut pipe: impl Write, kind: Kind, text: &str) -> io::Result<()> {
    let length = u32::try_from(text.len()).map_err(io::Error::other)?;
    pipe.write_all(&[kind as u8])?;
    pipe.write_all(&length.to_le_bytes())?;
    pipe.write_all(text.as_bytes())?;
    pipe.flush()
}

/// The next message's kind and length.
pub fn receive_head(mut pipe: impl Read) -> io::Result<(Kind, u64)> {
    let mut head = [0; 5];
    pipe.read_exact(&mut head)?;
    let [kind, length @ ..] = head;
    let kind = [Kind::Out, Kind::Error, Kind::Source].get(usize::from(kind)).ok_or(io::ErrorKind::InvalidData)?;
    Ok((*kind, u32::from_le_bytes(length).into()))
}

/// Up to `length` bytes, as text.
pub fn receive_text(from: impl Read, length: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    from.take(length).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}
