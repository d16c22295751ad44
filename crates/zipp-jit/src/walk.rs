//! The frame walker, which serves stack traces, invalidation and the collector.

use crate::compiled::{CodeOrigin, CompiledRef};
use crate::stubs::SAVED_LINK;
use crate::tiering::Jit;
use zipp_vm::Context;
use zipp_vm::activation::Activation;
use zipp_vm::exec::frame::{Frame, FramePointer};

/// A frame of compiled code, seen from the frame that it called.
#[derive(Clone, Copy)]
pub struct MachineFrame {
    pub compiled: CompiledRef,
    callee: *mut usize,
}

impl MachineFrame {
    pub fn get_return_address(self) -> usize {
        // SAFETY: every frame starts with its caller's frame pointer and the return address.
        unsafe { *self.callee.add(1) }
    }

    pub fn get_frame_pointer(self) -> usize {
        // SAFETY: as above.
        unsafe { *self.callee }
    }

    /// Returns the activations in this frame, including inlined ones, innermost first.
    pub fn get_activations(self) -> Vec<Activation> {
        match self.compiled.find_call_site(self.get_return_address()).map_or(CodeOrigin::Hidden, |site| site.origin) {
            CodeOrigin::Hidden => Vec::new(),
            CodeOrigin::Pc(pc) => {
                let size = crate::baseline::compute_frame_size(&self.compiled.code.get_linked().bytecode);
                // SAFETY: a baseline frame has the interpreter's layout, and ends at its frame pointer. Its code is
                // written only when something needs it.
                let frame = unsafe {
                    let address = self.get_frame_pointer() - size;
                    (&raw mut (*(address as *mut Frame)).code).write(self.compiled.code);
                    FramePointer::from_address(address)
                };
                frame.set_pc(pc);
                vec![Activation::from_frame(frame)]
            }
            CodeOrigin::Exit(exit) => crate::deopt::get_activations(self, &self.compiled.exits[exit as usize]),
        }
    }

    pub fn redirect(self, address: usize) {
        // SAFETY: as above.
        unsafe { *self.callee.add(1) = address };
    }
}

impl Jit {
    /// Visits the compiled frames above the frame at `callee` until `visit` returns false. Returns the
    /// link to the frames before them, or zero.
    pub fn walk_run(&self, mut callee: usize, mut visit: impl FnMut(MachineFrame) -> bool) -> usize {
        loop {
            // SAFETY: a link names a live frame, and so does each saved frame pointer up to the trampoline's.
            let (caller, address) = unsafe { (*(callee as *const usize), *(callee as *const usize).add(1)) };
            if address == self.get_entry_return_address() {
                // SAFETY: the caller is the trampoline.
                return unsafe { *(caller.wrapping_add_signed(SAVED_LINK) as *const usize) };
            }
            let found = self.code_map.borrow().range(..=address).next_back().map(|entry| *entry.1);
            // A stub's own frame belongs to no function.
            let frame = found
                .filter(|compiled| compiled.block.get_range().contains(&address))
                .map(|compiled| MachineFrame { compiled, callee: callee as *mut usize });
            if frame.is_some_and(|frame| !visit(frame)) {
                return 0;
            }
            callee = caller;
        }
    }

    pub fn for_each_frame(&self, cx: &Context, mut visit: impl FnMut(MachineFrame)) {
        let mut link = cx.frames.top;
        while link != 0 {
            link = match link & 1 {
                0 => self.walk_run(link, |frame| {
                    visit(frame);
                    true
                }),
                // SAFETY: an odd link names a live interpreter frame.
                _ => unsafe { FramePointer::from_address(link - 1) }.caller,
            };
        }
    }
}
