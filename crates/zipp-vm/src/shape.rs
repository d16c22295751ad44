//! Shapes: an object's prototype, extensibility, keys and attributes, in a weak transition tree.
//!
//! A shape's id is its offset in the heap divided by eight, so there is no table of shapes. Shapes are allocated old:
//! storing an id needs no barrier, and an id is reused only after a major collection.
//!
//! A dictionary's shape does not describe its keys. The shape is shared unless the dictionary is *watched*, in which
//! case it is unique to that object and watchpoints cover its properties. Prototypes and global objects are always
//! watched.

use crate::cell::{CellKind, cell_layout};
use crate::object::Object;
use crate::watchpoint::Watchpoint;
use crate::{Attributes, Context, Exotic, Obj, PropertyKey, Trace, Value};
use hashbrown::HashMap;
use std::cell::Cell;
use zipp_heap::{Gc, Header, Slot, get_offset_base};

pub const MAX_INLINE_SLOTS: u8 = 30;
/// The maximum number of properties before an object becomes a dictionary.
const MAX_PROPERTIES: u16 = 160;
/// The maximum number of properties for a class instance whose keys are all constants in the source.
const MAX_FIELDS: u16 = 1000;
/// The maximum number of transitions from one shape. More indicate objects that are used as hash tables.
const MAX_TRANSITIONS: u16 = 1024;
/// The maximum number of properties of an object that keeps a shape when one of them, other than the last, is deleted.
const MAX_COMPACTED_PROPERTIES: u16 = 32;
/// The number of misses after which megamorphic feedback slots generate stubs for a shape.
const MIN_MEGAMORPHIC_MISSES: u8 = 4;
/// The number of instances that a constructor allocates before slack tracking fixes their size.
const SLACK_TRACKING_INSTANCES: u8 = 8;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub struct ShapeFlags: u8 {
        const NOT_EXTENSIBLE = 1;
        const DICTIONARY = 2;
        const WATCHED = 4;
        const PROTOTYPE = 8;
        /// Some array has this object on its prototype chain.
        const ARRAY_ANCESTOR = 16;
        /// See [`crate::object::lazy`].
        const LAZY = 32;
    }
}

/// The storage location of a property's value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Location {
    Inline(u8),
    /// An index into the object's backing store. Index zero holds the elements.
    OutOfLine(u16),
    /// The value is computed from the object's internal slots; see [`Attributes::VIRTUAL`].
    Virtual,
}

impl Location {
    /// Returns the byte offset of the slot in the object or in its backing store.
    pub fn get_offset(self) -> usize {
        match self {
            Location::Inline(index) => size_of::<Object>() + 8 * usize::from(index),
            Location::OutOfLine(index) => crate::store::BackingStore::VALUES_OFFSET + 8 * usize::from(index),
            Location::Virtual => 0,
        }
    }

    /// Returns the capacity that the backing store must grow to before a property is added at this location, if it must
    /// grow.
    pub fn get_grown_capacity(self) -> Option<usize> {
        match self {
            Location::OutOfLine(1) => Some(5),
            Location::OutOfLine(5) => Some(15),
            Location::OutOfLine(index @ (15 | 31 | 63 | 127 | 255 | 511)) => Some(usize::from(index) * 2 + 1),
            _ => None,
        }
    }
}

/// The fields that all shapes in one transition tree share.
#[derive(Clone, Copy)]
pub struct ShapeFamily {
    pub prototype: Option<Obj>,
    pub exotic: Option<&'static &'static dyn Exotic>,
    pub kind: CellKind,
    pub flags: ShapeFlags,
    pub inline_slots: u8,
}

impl ShapeFamily {
    pub fn new(kind: CellKind, prototype: Option<Obj>) -> ShapeFamily {
        ShapeFamily { prototype, exotic: None, kind, flags: ShapeFlags::empty(), inline_slots: 0 }
    }
}

/// A node of a transition tree. The header holds its id.
#[derive(Trace)]
#[repr(C)]
pub struct Shape {
    header: Header,
    pub prototype: Option<Obj>,
    pub exotic: Option<&'static &'static dyn Exotic>,
    pub parent: Option<Gc<Shape>>,
    // It is reachable through `parent`.
    #[trace(unsafe_skip)]
    root: Option<Gc<Shape>>,
    /// The key of the property that this shape adds to `parent`.
    pub key: PropertyKey,
    pub field: Option<Gc<Watchpoint>>,
    /// A Bloom filter of the keys, with one bit for each.
    key_filter: u64,
    /// The most recently used transition.
    // The reference is weak: `ShapeTable::sweep` clears it.
    #[trace(unsafe_skip)]
    last_child: Cell<Option<Gc<Shape>>>,
    stability_watchpoint: Cell<Option<Gc<Watchpoint>>>,
    /// The enumeration cache or, in a watched shape, the absence watchpoints.
    pub(crate) cache: Slot<Value>,
    pub property_count: u16,
    child_count: Cell<u16>,
    pub location: Location,
    pub attributes: Attributes,
    pub kind: CellKind,
    flags: Cell<ShapeFlags>,
    /// The numbers of inline and of out-of-line slots in use.
    slots: [u16; 2],
    /// Whether the object is plain and extensible, and each property is a public data property with default attributes.
    pub is_record: bool,
    /// In a watched shape, whether the object is known to have no enumerable named property.
    pub(crate) has_no_enumerable_keys: Cell<bool>,
    /// In a watched shape, whether the object is known to have no accessor or read-only property.
    pub(crate) has_no_store_interceptors: Cell<bool>,
    /// Whether any object has transitioned away from this shape.
    has_transitioned: Cell<bool>,
    /// How often megamorphic feedback slots have had no stub for this shape, up to `MIN_MEGAMORPHIC_MISSES`.
    miss_count: Cell<u8>,
    /// In a root shape, the inline capacity of new objects. It shrinks to `used_slots` when `slack_tracking_count`
    /// reaches zero.
    inline_slots: Cell<u8>,
    used_slots: Cell<u8>,
    slack_tracking_count: Cell<u8>,
}
cell_layout!(Shape, Shape);

fn get_filter_bit(key: PropertyKey) -> u64 {
    1 << (key.get_hash() % 64)
}

impl Shape {
    /// # Safety
    /// `id` belongs to a live shape in the same heap as `cell`.
    #[inline(always)]
    pub unsafe fn from_id<T>(cell: Gc<T>, id: u32) -> Gc<Shape> {
        // SAFETY: the caller vouches for the id.
        unsafe { Gc::from_address(get_offset_base(cell.get_address()) + 8 * id as usize) }
    }

    #[inline(always)]
    pub fn get_id(&self) -> u32 {
        self.header.shape_id_or_length.get()
    }

    #[inline(always)]
    pub fn has_flags(&self, flags: ShapeFlags) -> bool {
        self.flags.get().intersects(flags)
    }

    pub(crate) fn add_flags(&self, flags: ShapeFlags) {
        debug_assert!(self.has_flags(ShapeFlags::WATCHED), "other objects may share the shape");
        self.flags.update(|old| old | flags);
    }

    /// Clears the cached summaries. It must be called when a watched object gains a property or a property's attributes
    /// change.
    pub(crate) fn invalidate_summaries(&self) {
        self.has_no_enumerable_keys.set(false);
        self.has_no_store_interceptors.set(false);
    }

    fn get_root(&self) -> &Shape {
        self.root.as_deref().unwrap_or(self)
    }

    /// Returns the inline capacity of a new object of this shape.
    pub fn get_inline_slots(&self) -> u8 {
        self.get_root().inline_slots.get()
    }

    /// Returns the number of properties in inline slots.
    pub(crate) fn get_inline_count(&self) -> u16 {
        self.slots[0]
    }

    pub fn get_family(&self) -> ShapeFamily {
        let Shape { prototype, exotic, kind, .. } = *self;
        ShapeFamily { prototype, exotic, kind, flags: self.flags.get(), inline_slots: self.get_inline_slots() }
    }

    fn allocate(cx: &mut Context, shape: Shape) -> Gc<Shape> {
        let shape = cx.new_old_cell(shape);
        shape.header.shape_id_or_length.set(((shape.get_address() - cx.heap.get_base()) / 8) as u32);
        shape
    }

    fn new_empty(family: ShapeFamily) -> Shape {
        Shape {
            header: CellKind::Shape.create_header(0),
            prototype: family.prototype,
            exotic: family.exotic,
            parent: None,
            root: None,
            key: PropertyKey::NONE,
            field: None,
            key_filter: 0,
            last_child: Cell::new(None),
            stability_watchpoint: Cell::new(None),
            cache: Slot::new(Value::EMPTY),
            property_count: 0,
            child_count: Cell::new(0),
            location: Location::Virtual,
            attributes: Attributes::empty(),
            kind: family.kind,
            flags: Cell::new(family.flags),
            slots: [0; 2],
            is_record: family.kind == CellKind::Object && family.flags.is_empty() && family.exotic.is_none(),
            has_no_enumerable_keys: Cell::new(false),
            has_no_store_interceptors: Cell::new(false),
            has_transitioned: Cell::new(false),
            miss_count: Cell::new(0),
            inline_slots: Cell::new(family.inline_slots),
            used_slots: Cell::new(0),
            slack_tracking_count: Cell::new(0),
        }
    }

    /// Allocates a root shape of `family` that is not shared.
    pub(crate) fn new_unique_root(cx: &mut Context, family: ShapeFamily) -> Gc<Shape> {
        let has_arrays = family.kind == CellKind::Array || family.flags.contains(ShapeFlags::ARRAY_ANCESTOR);
        if let Some(prototype) = family.prototype {
            prototype.convert_to_prototype(cx, has_arrays);
        }
        Shape::allocate(cx, Shape::new_empty(family))
    }

    /// Returns the root shape that all objects of `family` share.
    #[inline(always)]
    pub fn get_shared_root(cx: &mut Context, family: ShapeFamily) -> Gc<Shape> {
        let exotic = family.exotic.map_or(0, |exotic| std::ptr::from_ref(exotic) as usize);
        let key = (family.prototype, exotic, family.kind, family.flags, family.inline_slots);
        let hash = family.prototype.map_or(0, |prototype| prototype.0.get_address() >> 4) ^ exotic >> 3;
        let slot = ((hash as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - RECENT_ROOT_SETS.ilog2())) as usize;
        match &cx.shapes.recent_roots[slot] {
            [Some((recent_key, shape)), _] | [_, Some((recent_key, shape))] if *recent_key == key => *shape,
            _ => Shape::find_shared_root(cx, family, key, slot),
        }
    }

    #[cold]
    fn find_shared_root(cx: &mut Context, family: ShapeFamily, key: RootKey, slot: usize) -> Gc<Shape> {
        let shape = cx.shapes.roots.get(&key).copied().unwrap_or_else(|| {
            let shape = Shape::new_unique_root(cx, family);
            cx.shapes.roots.insert(key, shape);
            shape
        });
        cx.shapes.recent_roots[slot] = [Some((key, shape)), cx.shapes.recent_roots[slot][0]];
        shape
    }

    /// Allocates the root shape for one constructor's instances, with slack tracking enabled.
    pub(crate) fn new_instance_root(cx: &mut Context, prototype: Obj) -> Gc<Shape> {
        let family =
            ShapeFamily { inline_slots: MAX_INLINE_SLOTS, ..ShapeFamily::new(CellKind::Object, Some(prototype)) };
        let shape = Shape::new_unique_root(cx, family);
        shape.slack_tracking_count.set(SLACK_TRACKING_INSTANCES);
        shape
    }

    /// Counts an instance for slack tracking. Shrinking is safe because no shape in the tree uses the removed slots.
    #[inline]
    pub(crate) fn record_instance(&self) {
        match self.slack_tracking_count.get() {
            0 => {}
            1 => self.finish_slack_tracking(),
            left => self.slack_tracking_count.set(left - 1),
        }
    }

    /// Returns whether [`Shape::get_inline_slots`] is final.
    pub fn is_slack_tracking_complete(&self) -> bool {
        self.slack_tracking_count.get() == 0
    }

    fn finish_slack_tracking(&self) {
        if self.slack_tracking_count.replace(0) > 0 {
            self.inline_slots.set(self.used_slots.get().max(1).next_multiple_of(2));
        }
    }

    /// Returns the ancestor of `shape` that added `key`, which describes that property.
    #[inline]
    pub fn find(mut shape: Gc<Shape>, key: PropertyKey) -> Option<Gc<Shape>> {
        let bit = get_filter_bit(key);
        while shape.key_filter & bit != 0 {
            if shape.key == key {
                return Some(shape);
            }
            shape = shape.parent?;
        }
        None
    }

    /// Returns the shapes that describe each property, in the order of their addition. `shape` keeps them alive.
    #[inline]
    pub fn get_properties(shape: Gc<Shape>) -> smallvec::SmallVec<Gc<Shape>, 16> {
        let mut properties = smallvec::from_elem(shape, shape.property_count.into());
        let mut next = shape;
        for property in properties.iter_mut().rev() {
            (*property, next) = (next, next.parent.unwrap_or(next));
        }
        properties
    }

    #[inline]
    pub(crate) fn find_transition(
        cx: &Context,
        shape: Gc<Shape>,
        key: PropertyKey,
        attributes: Attributes,
    ) -> Option<Gc<Shape>> {
        let recent = shape.last_child.get().filter(|child| child.key == key && child.attributes == attributes);
        if recent.is_some() {
            return recent;
        }
        let child = *cx.shapes.transitions.get(&(shape, key, attributes))?;
        shape.last_child.set(Some(child));
        Some(child)
    }

    pub(crate) fn is_full(&self) -> bool {
        self.property_count >= MAX_PROPERTIES || self.child_count.get() >= MAX_TRANSITIONS
    }

    /// Returns whether the shape is full, but may still gain a property whose key is a constant in the source.
    pub(crate) fn accepts_only_named_fields(&self) -> bool {
        (MAX_PROPERTIES..MAX_FIELDS).contains(&self.property_count) && self.child_count.get() < 4
    }

    /// Returns the child of `shape` for `key` and `attributes`. A new child takes its field representation from
    /// `sample`.
    pub fn get_or_add_transition(
        cx: &mut Context,
        shape: Gc<Shape>,
        key: PropertyKey,
        attributes: Attributes,
        sample: Value,
    ) -> Gc<Shape> {
        if let Some(child) = Shape::find_transition(cx, shape, key, attributes) {
            return child;
        }
        let [inline, out_of_line] = shape.slots;
        let (location, slots) = match () {
            () if attributes.contains(Attributes::VIRTUAL) => (Location::Virtual, shape.slots),
            () if inline < shape.get_inline_slots().into() => {
                (Location::Inline(inline as u8), [inline + 1, out_of_line])
            }
            () => (Location::OutOfLine(out_of_line + 1), [inline, out_of_line + 1]),
        };
        shape.get_root().used_slots.update(|used| used.max(slots[0] as u8));
        let child = Shape {
            parent: Some(shape),
            root: shape.root.or(Some(shape)),
            key,
            field: (location != Location::Virtual).then(|| Watchpoint::new_field(cx, sample)),
            key_filter: shape.key_filter | get_filter_bit(key),
            property_count: shape.property_count + 1,
            is_record: shape.is_record && attributes == Attributes::DEFAULT && !key.is_private(),
            location,
            attributes,
            slots,
            ..Shape::new_empty(shape.get_family())
        };
        let child = Shape::allocate(cx, child);
        shape.last_child.set(Some(child));
        shape.child_count.update(|children| children.saturating_add(1));
        cx.shapes.transitions.insert((shape, key, attributes), child);
        child
    }

    /// Whether deleting `property` from an object of this shape can be a transition.
    pub(crate) fn can_remove_slot(&self, property: &Shape) -> bool {
        self.kind == CellKind::Object
            && self.exotic.is_none()
            && self.property_count <= MAX_COMPACTED_PROPERTIES
            && property.attributes.contains(Attributes::CONFIGURABLE)
    }

    /// Returns the shape without `property`, if moving an object there from `shape` would fire no watchpoint.
    pub(crate) fn find_removal_target(cx: &Context, shape: Gc<Shape>, property: Gc<Shape>) -> Option<Gc<Shape>> {
        let is_prepared =
            shape.can_remove_slot(&property) && shape.has_transitioned() && !property.field?.is_constant();
        let mut target = property.parent.filter(|_| is_prepared)?;
        for moved in Shape::get_properties(shape).iter().skip(property.property_count.into()) {
            target = Shape::find_transition(cx, target, moved.key, moved.attributes)?;
            let (old, new) = moved.field.zip(target.field)?;
            let accepts_all = new.get_representation().join(old.get_representation()) == new.get_representation();
            (accepts_all && !old.is_constant() && !new.is_constant()).then_some(())?;
        }
        Some(target)
    }

    /// Counts a miss at a megamorphic feedback slot, and returns whether the shape is common enough for a stub.
    pub(crate) fn record_megamorphic_miss(&self) -> bool {
        self.miss_count.replace((self.miss_count.get() + 1).min(MIN_MEGAMORPHIC_MISSES)) == MIN_MEGAMORPHIC_MISSES
    }

    pub(crate) fn has_transitioned(&self) -> bool {
        self.has_transitioned.get()
    }

    /// Returns the exotic behaviour that applies to `key`, if any.
    #[inline(always)]
    pub fn get_exotic_for_key(&self, key: PropertyKey) -> Option<&'static dyn Exotic> {
        self.exotic.copied().filter(|exotic| !key.is_private() && !exotic.is_ordinary_key(key))
    }

    /// Returns the watchpoint that fires when an object leaves `shape`, or `None` if one already has.
    pub fn get_stability_watchpoint(cx: &mut Context, shape: Gc<Shape>) -> Option<Gc<Watchpoint>> {
        if !shape.has_transitioned.get() && shape.stability_watchpoint.get().is_none() {
            shape.stability_watchpoint.set(Some(Watchpoint::new(cx)));
        }
        shape.stability_watchpoint.get()
    }

    /// Records that an object is leaving this shape, and fires the stability watchpoint.
    #[inline]
    pub(crate) fn record_transition(&self, cx: &mut Context) {
        if !self.has_transitioned.replace(true)
            && let Some(stability) = self.stability_watchpoint.take()
        {
            cx.fire_watchpoint(stability);
        }
    }
}

const RECENT_ROOT_SETS: usize = 32;

type RootKey = (Option<Obj>, usize, CellKind, ShapeFlags, u8);
type RecentRoot = Option<(RootKey, Gc<Shape>)>;

/// The edges of the transition trees, held weakly.
#[derive(Default)]
pub(crate) struct ShapeTable {
    roots: HashMap<RootKey, Gc<Shape>>,
    /// A two-way set-associative cache in front of `roots`.
    recent_roots: [[RecentRoot; 2]; RECENT_ROOT_SETS],
    transitions: HashMap<(Gc<Shape>, PropertyKey, Attributes), Gc<Shape>>,
}

impl ShapeTable {
    pub fn sweep(&mut self) {
        self.recent_roots = Default::default();
        self.roots.retain(|_, shape| shape.is_marked());
        self.transitions.retain(|(parent, ..), child| {
            if !child.is_marked() {
                parent.last_child.set(None);
                parent.child_count.update(|children| children.saturating_sub(1));
            }
            child.is_marked()
        });
    }
}
