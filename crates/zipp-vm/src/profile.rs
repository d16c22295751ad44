//! A sampling profiler. A thread raises a flag every millisecond, and functions look at it as they start,
//! loop and return. The time since the last look all belongs to one function, builtins and collections included.

use crate::code::Code;
use crate::*;
use hashbrown::HashMap;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(1);
/// A deeper stack loses its outer calls.
const MAX_DEPTH: usize = 256;

/// A function, as called along one path.
#[derive(Trace)]
pub struct Call {
    pub code: Gc<Code>,
    /// The position of the calling one, if JavaScript made the call.
    pub parent: Option<usize>,
}

#[derive(Default, Trace)]
pub struct Samples {
    pub calls: Vec<Call>,
    /// The innermost call, if any was running, and the time since the profile began.
    pub taken: Vec<(Option<usize>, Duration)>,
    // The code of each key is also in `calls`.
    #[trace(unsafe_skip)]
    positions: HashMap<(Option<usize>, Gc<Code>), usize>,
}

#[derive(Trace)]
pub struct Profile {
    is_due: Arc<AtomicU32>,
    start: Instant,
    pub samples: RefCell<Samples>,
}

impl Default for Profile {
    fn default() -> Self {
        let is_due = Arc::new(AtomicU32::new(0));
        let flag = Arc::downgrade(&is_due);
        std::thread::spawn(move || {
            while flag.upgrade().inspect(|flag| flag.store(1, Relaxed)).is_some() {
                std::thread::sleep(INTERVAL);
            }
        });
        Profile { is_due, start: Instant::now(), samples: Default::default() }
    }
}

impl Profile {
    /// That of a word that is zero unless a sample is due. It lasts as long as the engine.
    pub fn get_flag_address(&self) -> usize {
        self.is_due.as_ptr() as usize
    }
}

/// `skipped` is how many of the innermost calls have only just started.
#[inline(never)]
pub(crate) fn take_sample_if_due(cx: &mut Context, skipped: usize) {
    let profile = cx.get_extension::<Profile>();
    if profile.is_due.load(Relaxed) == 0 {
        return;
    }
    profile.is_due.store(0, Relaxed);
    let mut stack = Vec::new();
    cx.walk_frames(&mut |code, _| {
        stack.push(code);
        stack.len() < MAX_DEPTH
    });
    let Samples { calls, taken, positions } = &mut *profile.samples.borrow_mut();
    let innermost = stack.iter().skip(skipped).rev().fold(None, |parent, &code| {
        Some(*positions.entry((parent, code)).or_insert_with(|| {
            calls.push(Call { code, parent });
            calls.len() - 1
        }))
    });
    taken.push((innermost, profile.start.elapsed()));
}
