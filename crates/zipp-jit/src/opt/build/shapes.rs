//! Shape tests, and the shapes that objects are known to have at the current point.

use super::*;
use zipp_vm::shape::Shape;

/// How many known shapes are carried past a call.
const MAX_KEPT_SHAPES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub struct KnownShape {
    pub object: NodeId,
    pub shape: Gc<Shape>,
}

/// The shapes that objects are known to have at one point.
pub type KnownShapes = SmallVec<KnownShape, 4>;

impl Builder<'_> {
    /// Depends on objects never leaving `shape` and returns true, unless one already has.
    pub(super) fn try_depend_on_stability(&mut self, shape: Gc<Shape>) -> bool {
        let Some(watchpoint) = self.trusts_layouts.then(|| Shape::get_stability_watchpoint(self.cx, shape)).flatten()
        else {
            return false;
        };
        self.depend_on(watchpoint);
        self.graph.stable_shapes.insert(shape.get_id());
        true
    }

    pub(super) fn get_shape_aliases(&mut self, shape: Gc<Shape>) -> AliasSet {
        self.add_root(shape.into());
        if self.try_depend_on_stability(shape) {
            alias::IMMUTABLE
        } else {
            self.alias_classes.get_shape_class(shape.get_id())
        }
    }

    pub(super) fn make_shape_test(&mut self, shape: Gc<Shape>) -> Test {
        Test::Shape {
            ids: [shape.get_id(); _],
            aliases: self.get_shape_aliases(shape),
            ty: Type::from_kind(shape.kind),
        }
    }

    pub(super) fn guard_shape(&mut self, object: NodeId, shape: Gc<Shape>) -> NodeId {
        let cell = self.guard_cell(object);
        let test = self.make_shape_test(shape);
        self.emit_guard(test.to_passing(), &[cell])
    }

    /// Call this wherever arbitrary code may run.
    pub(super) fn forget_unstable_shapes(&mut self) {
        let mut known_shapes = std::mem::take(&mut self.known_shapes);
        known_shapes.drain(..known_shapes.len().saturating_sub(MAX_KEPT_SHAPES));
        known_shapes.retain(|known| self.try_depend_on_stability(known.shape));
        self.known_shapes = known_shapes;
    }

    /// Returns the shape that `object` is known to have here, and `object` refined by it.
    pub(super) fn find_known_shape(&mut self, object: NodeId, is_store: bool) -> Option<KnownShape> {
        if let Some(constant) = self.as_constant(object).and_then(Value::as_object)
            && self.try_depend_on_stability(constant.get_shape())
        {
            return Some(KnownShape { object, shape: constant.get_shape() });
        }
        let root = self.graph.get_root(object);
        let shape = self.known_shapes.iter().find(|known| known.object == root)?.shape;
        // A store never moves, and allocation sinking looks for stores that use an allocation directly.
        if is_store && self.graph.is_allocation(root) {
            return Some(KnownShape { object: root, shape });
        }
        let aliases = self.alias_classes.get_shape_class(shape.get_id());
        let test = Test::Shape { ids: [shape.get_id(); _], aliases, ty: Type::from_kind(shape.kind) };
        Some(KnownShape { object: self.emit_pi(test.to_passing(), &[object]), shape })
    }

    /// Returns the prototype of `object`. If `rejects_exotic`, an exotic object's is the empty value.
    pub(super) fn load_prototype(&mut self, object: NodeId, rejects_exotic: bool) -> NodeId {
        match self.find_known_shape(object, false).map(|known| known.shape) {
            Some(shape) if !rejects_exotic || shape.exotic.is_none() => {
                self.make_value(shape.prototype.map_or(Value::NULL, Value::from))
            }
            _ => {
                let ty = Type::OBJECT | Type::NULL | if rejects_exotic { Type::EMPTY } else { Type::empty() };
                self.emit_tagged(Op::LoadPrototype { rejects_exotic }, &[object], ty)
            }
        }
    }
}
