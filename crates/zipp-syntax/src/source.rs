//! Source text, and positions in it.

use crate::name::Names;
use crate::text;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// Both count from one; columns count UTF-16 code units.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Location {
    pub line: u32,
    pub column: u32,
}

pub struct Source {
    /// The path or label that errors show.
    pub name: String,
    text: Box<[u8]>,
    /// Shared with direct evals, whose names must match those of the scopes around them.
    pub names: Rc<RefCell<Names>>,
    /// Whether the source was parsed as a module.
    pub(crate) is_module: Cell<bool>,
    /// Whether sloppy code in the source accesses a property named `caller`.
    pub reads_caller: Cell<bool>,
    line_starts: OnceCell<Vec<u32>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: String) -> Rc<Source> {
        Source::from_wtf8(name, text.into_bytes(), Rc::default())
    }

    pub fn from_wtf8(name: impl Into<String>, text: Vec<u8>, names: Rc<RefCell<Names>>) -> Rc<Source> {
        Rc::new(Source {
            name: name.into(),
            text: text.into(),
            names,
            is_module: Cell::new(false),
            reads_caller: Cell::new(false),
            line_starts: OnceCell::new(),
        })
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn slice(&self, span: Span) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    fn get_line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr3_iter(b'\n', b'\r', 0xe2, &self.text).filter_map(|at| match self.text[at..] {
                [b'\r', b'\n', ..] => None,
                [b'\n' | b'\r', ..] => Some(at as u32 + 1),
                [_, 0x80, 0xa8 | 0xa9, ..] => Some(at as u32 + 3),
                _ => None,
            });
            std::iter::once(0).chain(ends).collect()
        })
    }

    pub fn get_location(&self, position: u32) -> Location {
        let line = self.get_line_starts().partition_point(|&start| start <= position);
        let before = self.slice(Span { start: self.get_line_starts()[line - 1], end: position });
        let units = if before.is_ascii() { before.len() } else { text::to_utf16(before).len() };
        Location { line: line as u32, column: units as u32 + 1 }
    }

    /// The text of a line, without its terminator.
    pub fn get_line_text(&self, line: u32) -> String {
        let start = self.get_line_starts()[line as usize - 1];
        let end = self.get_line_starts().get(line as usize).map_or(self.text.len() as u32, |&end| end);
        let text = String::from_utf8_lossy(self.slice(Span { start, end }));
        text.trim_end_matches(|c| text::is_line_terminator(c as u32)).to_owned()
    }
}
