//! Deoptimization: rebuilds the interpreter frames that an exit describes, and has the interpreter finish the call.

use crate::compiled::{CodeOrigin, TieringState};
use crate::exit::{Exit, ExitKind, FrameLayout, Location, Repr, iter_frame_chain};
use crate::stubs::SavedRegisters;
use crate::tiering::Jit;
use zipp_asm::abi;
use zipp_bytecode::Reg;
use zipp_vm::activation::Activation;
use zipp_vm::exec::interpreter;
use zipp_vm::exec::tiers::{from_raw, to_raw};
use zipp_vm::store::BackingStore;
use zipp_vm::{Context, Gc, Value, ValueList};

/// Reads and boxes a value. A virtual object that is not in `objects` yet reads as the empty value.
fn read_location(
    saved: &SavedRegisters,
    frame_pointer: usize,
    objects: &[Value],
    (location, repr): (Location, Repr),
) -> Value {
    let bits = match location {
        Location::Constant(bits) => bits,
        Location::VirtualObject(index) => objects.get(index as usize).map_or(0, |object| object.to_bits()),
        Location::Register(number) => {
            (if repr == Repr::Float64 { &saved.float } else { &saved.general })[usize::from(number)]
        }
        // SAFETY: the slot is in the optimized frame, which is still on the stack.
        Location::Stack(offset) => unsafe { *(frame_pointer.wrapping_add_signed(offset as isize) as *const u64) },
    };
    match repr {
        Repr::Int32 => Value::from_int32(bits as i32),
        Repr::Float64 => Value::from_number(f64::from_bits(bits)),
        // SAFETY: the register allocator kept the value there.
        Repr::Tagged | Repr::Word | Repr::None => unsafe { Value::from_bits(bits) },
    }
}

/// Returns the activations of an optimized frame that is waiting for a callee, and so has nothing in registers.
pub fn get_activations(machine: crate::walk::MachineFrame, exit: &Exit) -> Vec<Activation> {
    let layouts: Vec<&FrameLayout> = iter_frame_chain(&machine.compiled.frames, exit.frame).collect();
    let saved = SavedRegisters { general: [0; _], float: [0; _] };
    let mut values = exit.values.iter().map(|&value| read_location(&saved, machine.get_frame_pointer(), &[], value));
    let calls = layouts.iter().rev().map(|layout| {
        let values: Vec<Value> = values.by_ref().take(layout.registers.len() + layout.arguments as usize).collect();
        let arguments = match (layout.parent, &values[layout.registers.len()..]) {
            _ if !layout.get_code().get_linked().bytecode.is_inspectable => {
                return Activation::new_opaque(layout.get_code());
            }
            // SAFETY: these are the address and the count of the arguments, which outlive the call.
            (None, [address, count]) if count.to_bits() as u32 > 0 => unsafe {
                std::slice::from_raw_parts(address.to_bits() as *const Value, count.to_bits() as u32 as usize)
            },
            (None, _) => &[],
            (Some(_), arguments) => arguments,
        };
        let callee =
            layout.registers.iter().position(|&reg| reg == Reg::CALLEE).map_or(Value::EMPTY, |index| values[index]);
        Activation { code: layout.get_code(), callee, arguments: arguments.to_vec(), frame: None }
    });
    calls.collect::<Vec<_>>().into_iter().rev().collect()
}

/// Allocates the virtual objects of `exit`, and then fills them in again, since they may refer to each other.
fn materialize_objects(cx: &mut Context, saved: &SavedRegisters, frame_pointer: usize, exit: &Exit) -> ValueList {
    let mut objects = ValueList::new();
    for is_first_pass in [true, false] {
        let mut words =
            exit.values[exit.values.len() - exit.objects.iter().map(|object| object.1).sum::<usize>()..].iter();
        for (index, &(header, count)) in exit.objects.iter().enumerate() {
            let cell = if is_first_pass {
                // SAFETY: the block below initializes the cell.
                unsafe { cx.allocate(8 + 8 * count) }
            } else {
                objects[index].to_bits() as usize
            } as *mut u64;
            // SAFETY: the cell is large enough for its header and words, and is initialized before anything else allocates.
            let object = unsafe {
                for (&word, word_index) in words.by_ref().take(count).zip(1..) {
                    cell.add(word_index).write(read_location(saved, frame_pointer, &objects, word).to_bits());
                }
                if is_first_pass {
                    cell.write(header);
                }
                Gc::<zipp_heap::Header>::from_address(cell as usize)
            };
            if is_first_pass { objects.push(cx, object) } else { object.write_barrier() }
        }
    }
    for object in objects.iter().filter_map(|object| object.as_object()) {
        object.narrow_elements_kind();
    }
    objects
}

pub extern "C" fn deoptimize(cx: &mut Context, saved: &SavedRegisters) -> Value {
    let jit = Jit::from_context(cx);
    let mut innermost = None;
    jit.walk_run(cx.frames.top, |frame| innermost.replace(frame).is_some());
    let machine = innermost.expect("optimized code called the stub");
    let compiled = machine.compiled;
    let Some(CodeOrigin::Exit(exit)) = compiled.find_call_site(machine.get_return_address()).map(|site| site.origin)
    else {
        unreachable!("only exits call the stub")
    };
    let exit = &compiled.exits[exit as usize];
    let layouts: Vec<&FrameLayout> = iter_frame_chain(&compiled.frames, exit.frame).collect();
    let code = layouts[0].get_code();
    let pc = layouts[0].pc;
    if cx.options.print_ir {
        eprintln!(
            "deopt of {}: {:?} in {} at {pc}: {}",
            compiled.code.get_name(),
            exit.kind,
            code.get_name(),
            code.get_linked().bytecode.instructions[pc as usize]
        );
    }
    if let Some(report) = &jit.report
        && !exit.is_reported.replace(true)
    {
        let cause = match exit.kind {
            ExitKind::Eager(reason) => reason.get_description(),
            ExitKind::Poll => "interrupt",
            ExitKind::Lazy { .. } => "watchpoint fired",
        };
        let text = format!("deopt: {cause} on {}", crate::explain::describe_instruction(code, pc));
        report.record_deopt(compiled.code, crate::explain::Note::new(code, pc, text));
    }
    cx.stats.deopts += 1;
    cx.stats.inlined_deopts += u64::from(layouts.len() > 1);
    let was_in_use = jit.retire(cx, compiled);
    if let ExitKind::Eager(reason) = exit.kind
        && was_in_use
    {
        // The first deopt in a self-hosted builtin is recorded at the call that it was specialized for.
        let caller = layouts.get(1).filter(|_| code.is_self_hosted()).filter(|caller| {
            TieringState::get_or_create(cx, caller.get_code()).get_deopt_history(caller.pc).is_empty()
        });
        let responsible = caller.unwrap_or(&layouts[0]);
        TieringState::get_or_create(cx, responsible.get_code()).record_deopt(responsible.pc, reason);
        jit.retire_same_speculation(cx, compiled.code, (layouts[0].code, pc));
    }

    // From here on, the optimized frame only passes the result back.
    cx.frames.top = machine.get_frame_pointer();
    let objects = materialize_objects(cx, saved, machine.get_frame_pointer(), exit);
    let mut values =
        exit.values.iter().map(|&value| read_location(saved, machine.get_frame_pointer(), &objects, value));
    let mut frames = Vec::new();
    for layout in layouts.iter().rev() {
        let mut arguments = values.clone().skip(layout.registers.len()).take(layout.arguments as usize);
        let (argv, argc) = match layout.parent {
            _ if layout.arguments == 0 => (std::ptr::dangling(), 0),
            None => (
                arguments.next().unwrap_or_default().to_bits() as *const Value,
                arguments.next().unwrap_or_default().to_bits() as u32,
            ),
            Some(_) => {
                let store = BackingStore::new(cx, layout.arguments as usize);
                for (index, value) in arguments.enumerate() {
                    store.set(index, value);
                }
                (store.as_ptr().cast_const(), layout.arguments)
            }
        };
        // SAFETY: the arguments are in the caller's frame, or in a store that this frame keeps alive.
        let frame = unsafe { cx.frames.push(layout.get_code(), argv, argc as usize, layout.pc) };
        for reg in 0..layout.get_code().get_linked().bytecode.register_count {
            frame.set(Reg(reg), Value::UNDEFINED);
        }
        for (&reg, value) in layout.registers.iter().zip(&mut values) {
            frame.set(reg, value);
        }
        for _ in 0..layout.arguments {
            values.next();
        }
        frames.push(frame);
    }
    let frame = frames[frames.len() - 1];
    let state = match exit.kind {
        ExitKind::Eager(_) | ExitKind::Poll => Ok(()),
        ExitKind::Lazy { after_step } => {
            from_raw(read_location(saved, 0, &[], (Location::Register(abi::RESULT.0), Repr::Tagged))).map(|result| {
                interpreter::finish_instruction(frame, if after_step { cx.create_step_result(result) } else { result })
            })
        }
    };
    to_raw(interpreter::run(cx, frame, frames[0], state))
}
