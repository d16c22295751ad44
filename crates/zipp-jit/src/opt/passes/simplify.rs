//! Constant folding and local rewrites, applied as each node is built and again during GVN.

use crate::opt::ir::*;
use zipp_asm::{Alu, Cond, FloatOp};
use zipp_bytecode::{ArithOp, Predicate};
use zipp_vm::{Value, arith, number};

pub enum Simplified {
    /// The node stays, and may have been rewritten in place.
    Kept,
    Replaced(NodeId),
}

pub(super) fn compare_int32(cond: Cond, lhs: i32, rhs: i32) -> bool {
    let signed = lhs.cmp(&rhs);
    let unsigned = lhs.cast_unsigned().cmp(&rhs.cast_unsigned());
    match cond {
        Cond::Eq => signed.is_eq(),
        Cond::Ne => signed.is_ne(),
        Cond::Lt => signed.is_lt(),
        Cond::Ge => signed.is_ge(),
        Cond::Le => signed.is_le(),
        Cond::Gt => signed.is_gt(),
        Cond::Below => unsigned.is_lt(),
        Cond::AboveEq => unsigned.is_ge(),
        Cond::BelowEq => unsigned.is_le(),
        Cond::Above => unsigned.is_gt(),
        Cond::NoBits => lhs & rhs == 0,
        Cond::AnyBits => lhs & rhs != 0,
    }
}

/// Returns the result of `test`, if the types or the constant values of `inputs` determine it.
pub fn fold_test(graph: &Graph, test: Test, inputs: &[NodeId]) -> Option<bool> {
    let subject = inputs[0];
    if let Some(result) = test.get_partition().fold_test(graph[subject].ty) {
        return Some(result);
    }
    match test {
        Test::Int(cond) => Some(compare_int32(cond, graph.as_int32(subject)?, graph.as_int32(inputs[1])?)),
        Test::Identical | Test::EqualsAtom { .. } if graph.get_root(subject) == graph.get_root(inputs[1]) => Some(true),
        Test::Identical => Some(graph.as_bits(subject)? == graph.as_bits(inputs[1])?),
        Test::Predicate(Predicate::Truthy) if graph[subject].ty == Type::BOOLEAN => {
            Some(graph.as_bits(subject)? == Value::TRUE.to_bits())
        }
        Test::Predicate(Predicate::Is(special)) => Some(graph.as_bits(subject)? == Value::from(special).to_bits()),
        _ => None,
    }
}

/// Until `phis_are_final`, a phi that may hold a number may still change its representation.
pub fn simplify_node(graph: &mut Graph, id: NodeId, phis_are_final: bool) -> Simplified {
    let node = &graph[id];
    let Some(&first) = node.inputs.first() else { return Simplified::Kept };
    let may_be_unboxed = !phis_are_final && graph[first].op == Op::Phi && graph[first].ty.intersects(Type::NUMBER);
    let replacement = match node.op {
        Op::ToInt32 | Op::ToFloat64 { .. } | Op::Truncate { .. } | Op::Box { .. } if may_be_unboxed => None,
        Op::Box { .. } => simplify_box(graph, id),
        Op::ToInt32 | Op::ToFloat64 { .. } | Op::Truncate { .. } => simplify_conversion(graph, id),
        Op::Int(alu) => simplify_int(graph, id, alu),
        Op::CheckedInt(op) => simplify_checked_int(graph, id, op),
        Op::Float(op) => simplify_float(graph, id, op),
        Op::Guard(condition) | Op::Pi(condition) => simplify_refinement(graph, id, condition),
        Op::Test(condition) if let Some(result) = fold_test(graph, condition.test, &node.inputs) => {
            Some(graph.make_tagged(Value::from(result == condition.expected)))
        }
        Op::Test(Condition { test: Test::Predicate(Predicate::Truthy), .. })
        | Op::Branch(Test::Predicate(Predicate::Truthy))
            if phis_are_final =>
        {
            simplify_truthiness(graph, id);
            None
        }
        Op::Load(field) if field.aliases == alias::IMMUTABLE => forward_initial_word(graph, id, field),
        _ => None,
    };
    replacement.map_or(Simplified::Kept, Simplified::Replaced)
}

/// A refinement is replaced with its subject only if the subject's own type proves it. One that holds for any other
/// reason becomes a `Pi`, so that its users stay below the values that the reasoning used.
fn simplify_refinement(graph: &mut Graph, id: NodeId, condition: Condition) -> Option<NodeId> {
    let subject = graph[id].inputs[0];
    if condition.is_proven_by(graph[subject].ty) && graph[subject].repr == graph[id].repr {
        return Some(subject);
    }
    graph[id].ty = graph[id].ty & condition.refine_type(graph[subject].ty);
    if fold_test(graph, condition.test, &graph[id].inputs) == Some(condition.expected) {
        graph[id].make_infallible(Op::Pi(condition));
    }
    None
}

/// Replaces a load of an immutable field with the word that the allocation was initialized with.
fn forward_initial_word(graph: &Graph, id: NodeId, field: Field) -> Option<NodeId> {
    let load = &graph[id];
    // An engine pointer has the expected layout only if the guards on its holder pass.
    let holder =
        if load.ty.is_derived_pointer() { &graph[load.inputs[0]] } else { graph.get_root_node(load.inputs[0]) };
    let Op::Allocate { .. } = holder.op else { return None };
    let word = *holder.inputs.get(field.get_word_index()?)?;
    (graph[word].repr == load.repr && graph[word].ty.is_subtype_of(load.ty)).then_some(word)
}

fn simplify_box(graph: &mut Graph, id: NodeId) -> Option<NodeId> {
    let input = graph[id].inputs[0];
    if matches!(graph[input].repr, Repr::Tagged | Repr::Word) {
        return Some(input);
    }
    graph[id].ty = graph[input].ty;
    Some(graph.make_tagged(Value::from_number(graph.as_number(input)?)))
}

fn simplify_conversion(graph: &mut Graph, id: NodeId) -> Option<NodeId> {
    let Node { op, repr, .. } = graph[id];
    let mut input = graph[id].inputs[0];
    // Look through boxing and through conversions that lose nothing. A conversion that has no frame state may rely on a
    // refinement of the boxed value, and so moves only to a source whose own type makes it infallible.
    while let root = graph.get_root_node(input)
        && matches!(root.op, Op::Box { .. } | Op::ToFloat64 { .. })
        && root.repr != repr
        && graph[root.inputs[0]].repr <= Repr::Float64
        && (graph[id].state.is_some() || graph[root.inputs[0]].ty.is_subtype_of(op.get_infallible_input_type()))
    {
        input = root.inputs[0];
    }
    graph[id].inputs[0] = input;
    match (op, graph.as_number(input), graph[input].op) {
        _ if graph[input].repr == repr => return Some(input),
        (Op::ToFloat64 { .. }, Some(number), _) => return Some(graph.make_float64(number)),
        (Op::Truncate { .. }, Some(number), _) => return Some(graph.make_int32(number::to_int32(number))),
        (Op::ToInt32, ..) if let Some(integer) = graph.as_int32(input) => return Some(graph.make_int32(integer)),
        (Op::Truncate { .. }, _, Op::UnsignedToFloat64) => return Some(graph[input].inputs[0]),
        (Op::ToInt32, _, Op::UnsignedToFloat64) if graph[id].state.is_some() => {
            let inputs = [graph[input].inputs[0], graph.make_int32(0)];
            graph[id].op = Op::CheckedInt(ArithOp::Shr);
            graph[id].inputs = inputs[..].into();
        }
        _ if graph[input].ty.is_subtype_of(op.get_infallible_input_type()) => graph[id].make_infallible(op),
        _ => {}
    }
    None
}

fn simplify_checked_int(graph: &mut Graph, id: NodeId, op: ArithOp) -> Option<NodeId> {
    let lhs = graph.as_int32(graph[id].inputs[0])?;
    if let Some(result) = graph.as_int32(graph[id].inputs[1]).and_then(|rhs| arith::try_int32_binary(op, lhs, rhs)) {
        return Some(graph.make_int32(result));
    }
    // Only the second operand can be an immediate.
    if matches!(op, ArithOp::Add | ArithOp::Mul) {
        graph[id].inputs.swap(0, 1);
    }
    None
}

/// Computes a wrapping 32-bit operation.
pub(super) fn evaluate_alu(alu: Alu, lhs: i32, rhs: i32) -> i32 {
    match alu {
        Alu::Add => lhs.wrapping_add(rhs),
        Alu::Sub => lhs.wrapping_sub(rhs),
        Alu::Mul => lhs.wrapping_mul(rhs),
        Alu::And => lhs & rhs,
        Alu::Or => lhs | rhs,
        Alu::Xor => lhs ^ rhs,
        Alu::Shl => lhs.wrapping_shl(rhs.cast_unsigned()),
        Alu::Sar => lhs.wrapping_shr(rhs.cast_unsigned()),
        Alu::Shr => lhs.cast_unsigned().wrapping_shr(rhs.cast_unsigned()).cast_signed(),
    }
}

fn simplify_int(graph: &mut Graph, id: NodeId, alu: Alu) -> Option<NodeId> {
    let is_commutative = matches!(alu, Alu::Add | Alu::Mul | Alu::And | Alu::Or | Alu::Xor);
    if is_commutative && graph.as_bits(graph[id].inputs[0]).is_some() {
        graph[id].inputs.swap(0, 1);
    }
    let lhs = graph[id].inputs[0];
    let rhs = graph.as_int32(graph[id].inputs[1])?;
    let identity = match alu {
        Alu::And => -1,
        Alu::Mul => 1,
        _ => 0,
    };
    match graph.as_int32(lhs) {
        Some(lhs) => Some(graph.make_int32(evaluate_alu(alu, lhs, rhs))),
        None => (rhs == identity).then_some(lhs),
    }
}

fn simplify_float(graph: &mut Graph, id: NodeId, op: FloatOp) -> Option<NodeId> {
    let lhs = graph[id].inputs[0];
    let rhs = graph[id].inputs[1];
    match (op, graph.as_number(lhs), graph.as_number(rhs)) {
        (_, Some(lhs), Some(rhs)) => Some(graph.make_float64(match op {
            FloatOp::Add => lhs + rhs,
            FloatOp::Sub => lhs - rhs,
            FloatOp::Mul => lhs * rhs,
            FloatOp::Div => lhs / rhs,
        })),
        (FloatOp::Mul, Some(1.0), _) => Some(rhs),
        (FloatOp::Mul | FloatOp::Div, _, Some(1.0)) => Some(lhs),
        _ => None,
    }
}

/// Tests an int32's truthiness without boxing it, and branches on a comparison without materializing a boolean.
fn simplify_truthiness(graph: &mut Graph, id: NodeId) {
    let subject = graph.get_root_node(graph[id].inputs[0]);
    let (test, inputs): (Test, Inputs) = match subject.op {
        Op::Test(Condition { test, expected: true }) if test.get_reads() == alias::IMMUTABLE => {
            (test, subject.inputs.clone())
        }
        Op::Box { .. } if graph[subject.inputs[0]].repr == Repr::Int32 => {
            (Test::Int(Cond::Ne), [subject.inputs[0], graph.make_int32(0)][..].into())
        }
        _ => return,
    };
    graph[id].inputs = inputs;
    if let Op::Test(Condition { test: replaced, .. }) | Op::Branch(replaced) = &mut graph[id].op {
        *replaced = test;
    }
}
