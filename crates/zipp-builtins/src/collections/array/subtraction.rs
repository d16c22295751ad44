//! Sorts without calling a comparator that only subtracts, such as `(a, b) => a - b` or `(a, b) => b.size - a.size`.
//!
//! If each operand is a finite number that is read without running user code, the calls have no effect and their order
//! is consistent, so every stable sort has the same result.

use smallvec::SmallVec;
use zipp_bytecode::{ArithOp, FeedbackSlotKind, Instr, Reg};
use zipp_vm::code::Linked;
use zipp_vm::*;

/// What a comparator reads from each of its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Projection {
    Identity,
    Property(PropertyKey),
    Element(usize),
}

impl Projection {
    /// Returns the projection of `item`, if it is a finite number that is read without running user code.
    #[inline(always)]
    fn read_number(self, item: Value) -> Option<f64> {
        let value = match self {
            Projection::Identity => item,
            Projection::Property(key) => item.as_object()?.try_get_plain(key)?,
            Projection::Element(index) => item.as_object()?.get_dense_element(index)?,
        };
        value.as_number().filter(|number| number.is_finite())
    }
}

/// The instructions that load the projection of `source` into `dst`.
struct Load {
    projection: Projection,
    source: Reg,
    dst: Reg,
    /// The register that they use for a key, or else `dst`.
    temporary: Reg,
}

/// Matches a load at the start of `instructions`, and returns it with the instructions after it.
fn match_load<'i>(linked: &Linked, instructions: &'i [Instr]) -> Option<(Load, &'i [Instr])> {
    let get_slot =
        |site: u32| Some(&linked.feedback_slots[site as usize]).filter(|slot| slot.kind == FeedbackSlotKind::Get);
    match *instructions {
        [Instr::GetNamed { dst, object, site }, ref rest @ ..] => {
            let key = Some(get_slot(site)?.get_key()).filter(|key| key.as_atom().is_some())?;
            Some((Load { projection: Projection::Property(key), source: object, dst, temporary: dst }, rest))
        }
        [Instr::LoadInt { dst: temporary, value }, Instr::GetKeyed { dst, object, key, site }, ref rest @ ..]
            if key == temporary && get_slot(site).is_some() =>
        {
            let projection = Projection::Element(usize::try_from(value).ok()?);
            Some((Load { projection, source: object, dst, temporary }, rest))
        }
        _ => None,
    }
}

/// If `comparator` only subtracts the same projection of its two arguments, returns that projection and whether the
/// order is descending.
fn match_subtraction(cx: &mut Context, comparator: Value) -> Option<(Projection, bool)> {
    let code = comparator.downcast::<function::Closure>()?.code;
    if code.try_get_linked().is_none() {
        cx.get_bytecode(code)?;
    }
    let linked = code.get_linked();
    let parameters = [Reg::FIRST_PARAMETER, Reg(Reg::FIRST_PARAMETER.0 + 1)];
    let mut body = match &linked.bytecode.instructions[..] {
        [Instr::ClosureScope { .. }, rest @ ..] => rest,
        all => all,
    };
    let mut loads = None;
    if let Some((left, rest)) = match_load(linked, body) {
        let (right, rest) = match_load(linked, rest)?;
        let written = [left.dst, left.temporary, right.dst, right.temporary];
        let overwrites_operand = written.iter().any(|reg| parameters.contains(reg)) || written[2..].contains(&left.dst);
        if overwrites_operand || left.projection != right.projection {
            return None;
        }
        loads = Some((left, right));
        body = rest;
    }
    let [Instr::Arith { op: ArithOp::Sub, dst, lhs, rhs }, Instr::Return { src }, ..] = *body else { return None };
    let (projection, operands) = match loads {
        None => (Projection::Identity, [lhs, rhs]),
        Some((left, right)) if (left.dst, right.dst) == (lhs, rhs) => (left.projection, [left.source, right.source]),
        Some(_) => return None,
    };
    let is_descending = operands == [parameters[1], parameters[0]];
    let is_match = dst == src && linked.bytecode.parameter_count >= 2 && (is_descending || operands == parameters);
    is_match.then_some((projection, is_descending))
}

/// Returns an integer that orders as `number` does. The two zeros are equal.
#[inline(always)]
fn to_sort_key(number: f64) -> i64 {
    let magnitude = number.abs().to_bits() as i64;
    if number < 0.0 { -magnitude } else { magnitude }
}

/// Sorts `items` if `comparator` only subtracts, and returns whether it did.
pub(super) fn try_sort(cx: &mut Context, items: &mut [Value], comparator: Value) -> bool {
    let Some((projection, is_descending)) = match_subtraction(cx, comparator) else { return false };
    if projection == Projection::Identity && items.iter().all(|item| item.is_int()) {
        items.sort_unstable_by_key(|item| item.to_bits() as i32 ^ -i32::from(is_descending));
        return true;
    }
    let mut keyed = SmallVec::<(i64, Value), 32>::new();
    for &item in items.iter() {
        let Some(key) = projection.read_number(item).map(to_sort_key) else { return false };
        keyed.push((if is_descending { -key } else { key }, item));
    }
    keyed.sort_by_key(|entry| entry.0);
    for (item, entry) in items.iter_mut().zip(&keyed) {
        *item = entry.1;
    }
    true
}
