//! The exits of optimized code. An exit is data: the location of each live register of each inlined frame.

use crate::deopt_history::DeoptReason;
use zipp_bytecode::Reg;
use zipp_vm::Gc;
use zipp_vm::code::Code;

/// The machine representation of a value. A phi takes the greatest representation of its inputs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Repr {
    /// The node defines no value.
    None,
    /// A 32-bit integer, with the upper half of its register clear.
    Int32,
    Float64,
    /// A NaN-boxed value.
    Tagged,
    /// A raw address or count.
    Word,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ExitKind {
    /// A speculation failed, and the instruction has yet to run.
    Eager(DeoptReason),
    /// An interrupt is pending, and the instruction has yet to run. No speculation has failed.
    Poll,
    /// The code became invalid during a call, whose result is in the result register.
    Lazy { after_step: bool },
}

#[derive(Clone, Copy)]
pub enum Location {
    Constant(u64),
    Register(u8),
    /// An offset from the frame pointer.
    Stack(i32),
    /// An index into [`Exit::objects`].
    VirtualObject(u32),
}

/// The layout of one interpreter frame. Its values are those of `registers`, and then those of its arguments.
pub struct FrameLayout {
    pub code: usize,
    pub pc: u32,
    pub parent: Option<u32>,
    pub registers: Box<[Reg]>,
    /// The number of argument values, or zero if the function does not read its arguments. An inlined frame has the
    /// arguments themselves, and the outermost frame has their address and count.
    pub arguments: u32,
}

impl FrameLayout {
    pub fn get_code(&self) -> Gc<Code> {
        // SAFETY: the compiled code that this describes keeps it alive.
        unsafe { Gc::from_address(self.code) }
    }
}

pub struct Exit {
    pub kind: ExitKind,
    /// The index of the innermost frame's layout.
    pub frame: u32,
    /// The values of the frames, outermost first, and then the words of each of `objects`.
    pub values: Box<[(Location, Repr)]>,
    /// The header and the number of further words of each allocation that the optimizer removed.
    pub objects: Box<[(u64, usize)]>,
    /// Many active frames may take one exit, and `--explain` reports it only once.
    pub is_reported: std::cell::Cell<bool>,
}

/// Identifies an instruction by the address of its `Code` cell and its pc.
pub type ExitSite = (usize, u32);

/// Whether the optimized code with these `exits` and `frames` speculates at the instruction `site`.
pub fn speculates_at(site: ExitSite, exits: &[Exit], frames: &[FrameLayout]) -> bool {
    let mut speculating_frames =
        exits.iter().filter(|exit| matches!(exit.kind, ExitKind::Eager(_))).map(|exit| &frames[exit.frame as usize]);
    speculating_frames.any(|frame| (frame.code, frame.pc) == site)
}

/// Returns the frame at index `innermost`, and then those that it is inlined in.
pub fn iter_frame_chain(frames: &[FrameLayout], innermost: u32) -> impl Iterator<Item = &FrameLayout> {
    std::iter::successors(Some(&frames[innermost as usize]), |frame| {
        frame.parent.map(|parent| &frames[parent as usize])
    })
}
