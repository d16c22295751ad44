//! Inline allocation of objects, arrays, scopes and closures.

use super::call::BoundParts;
use super::control::OnFailure;
use super::element::KindRange;
use super::shapes::KnownShape;
use super::*;
use crate::runtime;
use zipp_heap::{Header, round_to_size_class};
use zipp_vm::CellKind;
use zipp_vm::bound::BoundFunction;
use zipp_vm::cache::FeedbackSlot;
use zipp_vm::coroutine::Generator;
use zipp_vm::iterator::{ArrayIterator, IterationKind, StringIterator};
use zipp_vm::object::{self, Array, ElementsKind, Instance, OPEN_SLOTS, Object};
use zipp_vm::shape::Shape;
use zipp_vm::store::BackingStore;

/// Larger cells are allocated by the runtime.
const MAX_INLINE_WORDS: usize = 40;
/// An empty array literal is usually about to be filled.
const EMPTY_ARRAY_CAPACITY: usize = 3;

impl Builder<'_> {
    fn emit_allocation(&mut self, header: Header, size: usize, words: &[NodeId]) -> NodeId {
        let header = header.to_bits();
        let ty = Type::from_header(header);
        let allocation = self.emit_tagged(Op::Allocate { size: size as u32, header }, words, ty);
        let description = match ty {
            Type::PLAIN_OBJECT => "an object",
            Type::ARRAY => "an array",
            Type::CLOSURE => "a closure",
            Type::SCOPE => "a scope",
            _ => return allocation,
        };
        self.record_note(Some(allocation), |_| format!("removed {description}"));
        allocation
    }

    /// `words` start with the pointer to the property store.
    fn allocate_shaped_cell(&mut self, shape: Gc<Shape>, kind: ElementsKind, size: usize, words: &[NodeId]) -> NodeId {
        self.add_root(shape.into());
        let header = Header::new(shape.get_id(), shape.kind as u8, kind as u8, shape.get_inline_slots());
        let object = self.emit_allocation(header, size, words);
        self.known_shapes.push(KnownShape { object, shape });
        object
    }

    /// Allocates an object that has no property store. `fields` follow that null pointer.
    fn allocate_object(&mut self, shape: Gc<Shape>, kind: ElementsKind, size: usize, fields: &[NodeId]) -> NodeId {
        let words = [&[self.make_word(0)], fields].concat();
        self.allocate_shaped_cell(shape, kind, size, &words)
    }

    pub(super) fn allocate_plain_object(&mut self, shape: Gc<Shape>, fields: &[NodeId]) -> NodeId {
        self.allocate_object(
            shape,
            ElementsKind::None,
            size_of::<Object>() + 8 * usize::from(shape.get_inline_slots()),
            fields,
        )
    }

    /// `values` are tagged.
    fn allocate_backing_store(&mut self, min_capacity: usize, values: &[NodeId]) -> NodeId {
        let capacity = BackingStore::round_capacity(min_capacity);
        self.emit_allocation(
            CellKind::BackingStore.create_header(capacity as u32),
            round_to_size_class(BackingStore::VALUES_OFFSET + 8 * capacity),
            values,
        )
    }

    /// `slots` are the instance's element store and out-of-line properties. `data` is its class and its Rust data.
    fn allocate_instance<T>(
        &mut self,
        shape: Gc<Shape>,
        kind: ElementsKind,
        slots: &[NodeId],
        data: &[NodeId],
    ) -> NodeId {
        let words = [&[self.allocate_backing_store(OPEN_SLOTS, slots)], data].concat();
        self.allocate_shaped_cell(shape, kind, size_of::<Instance<T>>(), &words)
    }

    /// Builds `target.bind(...arguments)`, for a constant closure that has only its initial properties.
    pub(super) fn allocate_bound_function(&mut self, target: NodeId, arguments: &[NodeId]) -> Option<NodeId> {
        let closure =
            self.as_constant(target)?.downcast::<Closure>().filter(|closure| closure.code.realm == self.cx.realm)?;
        let object = Value::from(closure).as_object()?;
        let shape = self.cx.get_closure_shape(closure.code);
        let bound_arguments = arguments.get(1..).unwrap_or_default();
        if object.get_shape() != shape || bound_arguments.len() >= MAX_INLINE_WORDS {
            return None;
        }
        let prefix = self.cx.keys.bound.as_atom()?;
        let [length, name] =
            BoundFunction::compute_length_and_name(self.cx, object, prefix, bound_arguments.len()).ok()?;
        let slots = [Value::EMPTY, length, name].map(|value| self.make_value(value));
        self.guard_shape(target, shape);
        let this = arguments.first().copied().unwrap_or_else(|| self.make_undefined());
        let boxed: Vec<NodeId> = bound_arguments.iter().map(|&argument| self.box_value(argument)).collect();
        let data = [
            self.make_word(std::ptr::from_ref(BoundFunction::get_class()) as usize),
            target,
            self.box_value(this),
            if boxed.is_empty() { self.make_word(0) } else { self.allocate_backing_store(boxed.len(), &boxed) },
            self.make_word(closure.code.is_constructor.into()),
        ];
        let bound_shape = self.cx.get_bound_shape(shape.prototype);
        Some(self.allocate_instance::<BoundFunction>(bound_shape, ElementsKind::None, &slots, &data))
    }

    /// Returns the contents of `function`, if it is the result of [`Builder::allocate_bound_function`].
    pub(super) fn find_bound_allocation(&self, function: NodeId) -> Option<BoundParts> {
        let node = self.graph.get_root_node(function);
        let get_word = |offset: usize| node.inputs[offset / 8 - 1];
        (self.graph.is_allocation(function) && node.ty == Type::CALLABLE_INSTANCE).then(|| BoundParts {
            target: get_word(BoundFunction::TARGET_OFFSET),
            this: get_word(BoundFunction::THIS_OFFSET),
            arguments: self.graph[get_word(BoundFunction::ARGUMENTS_OFFSET)].inputs.to_vec(),
        })
    }

    pub(super) fn allocate_regexp(&mut self, literal_index: u32) -> Option<NodeId> {
        type Words = [usize; zipp_vm::REGEXP_WORDS];
        let sample = (self.cx.library.new_regexp)(
            self.cx,
            self.get_frame().code.get_constant(literal_index).as_backing_store()?,
        );
        let sample = self.cx.catch_completion(sample).ok()?.ok()?.as_object()?;
        self.add_root(sample.into());
        // SAFETY: the library guarantees data of this size. The sample keeps alive whatever that points to.
        let words = unsafe { *((sample.0.get_address() + Instance::<Words>::DATA_OFFSET) as *const Words) };
        let class = std::ptr::from_ref(sample.get_class()?) as usize;
        let data: Vec<NodeId> = [class].into_iter().chain(words).map(|word| self.make_word(word)).collect();
        let last_index = Value::from_int32(0);
        let slots = [Value::EMPTY, last_index].map(|value| self.make_value(value));
        Some(self.allocate_instance::<Words>(sample.get_shape(), ElementsKind::None, &slots, &data))
    }

    /// Allocates an unmapped `arguments` object, which takes over the backing store of the new array `list`.
    pub(super) fn allocate_arguments_object(&mut self, list: NodeId, callee: NodeId) -> NodeId {
        let hides_callee = self.as_constant(callee) == Some(Value::UNDEFINED);
        let callee = if hides_callee {
            let accessor = object::Arguments::create_thrower_accessor(self.cx);
            self.make_value(accessor)
        } else {
            self.box_value(callee)
        };
        let list = self.box_value(list);
        let list = self.emit_pi(KindRange::WRITABLE_ARRAYS.to_condition(), &[list]);
        let length = self.load_array_length(list);
        let iterator_method = self.cx.get_intrinsic(zipp_vm::Intrinsic::ArrayValues);
        let slots =
            [self.load_element_store(list), self.box_value(length), callee, self.make_value(iterator_method.into())];
        let shape = self.cx.get_arguments_shape(false, hides_callee);
        let class = self.make_word(std::ptr::from_ref(object::Arguments::get_class()) as usize);
        self.allocate_instance::<object::Arguments>(shape, ElementsKind::Dense, &slots, &[class])
    }

    pub(super) fn allocate_array(&mut self, elements: &[NodeId]) -> NodeId {
        let elements: Vec<NodeId> = elements.iter().map(|&element| self.box_value(element)).collect();
        let capacity = if elements.is_empty() { EMPTY_ARRAY_CAPACITY } else { elements.len() };
        let store = self.allocate_backing_store(capacity, &elements);
        let may_all_be = |ty| elements.iter().all(|&element| self.graph[element].ty.intersects(ty));
        let kind = if may_all_be(Type::INT32) {
            ElementsKind::Int32
        } else if may_all_be(Type::NUMBER) {
            ElementsKind::Number
        } else {
            ElementsKind::Any
        };
        let shape = self.cx.get_array_shape();
        let length = self.make_word(elements.len());
        let array = self.allocate_object(shape, kind, size_of::<Array>(), &[store, length]);
        if kind != ElementsKind::Any {
            for &element in &elements {
                self.widen_elements(array, element, true);
            }
        }
        array
    }

    /// Allocates a copy of the array literal at `constant_index`, if it is short and has no holes.
    pub(super) fn allocate_constant_array(&mut self, constant_index: u32) -> Option<NodeId> {
        let code = self.get_frame().code;
        let zipp_bytecode::Constant::List(items) = &code.get_linked().bytecode.constants[constant_index as usize]
        else {
            return None;
        };
        let store =
            code.get_constant(constant_index).as_backing_store().filter(|_| items.len() < MAX_INLINE_WORDS / 2)?;
        let elements =
            (0..items.len()).map(|index| store.get(index).to_option().map(|element| self.make_value(element)));
        let elements: Vec<NodeId> = elements.collect::<Option<_>>()?;
        Some(self.allocate_array(&elements))
    }

    /// Builds `new Array(length)`, for an int32 `length`.
    pub(super) fn allocate_array_of_length(&mut self, shape: Gc<Shape>, length: NodeId) -> NodeId {
        if let Some(count) =
            self.graph.as_int32(length).map(|count| count as usize).filter(|&count| count <= MAX_INLINE_WORDS)
        {
            let store = self.allocate_backing_store(count.max(EMPTY_ARRAY_CAPACITY), &[]);
            let length = self.make_word(count);
            return self.allocate_object(shape, ElementsKind::Int32, size_of::<Array>(), &[store, length]);
        }
        let operands = [
            self.convert_to_int32(length),
            self.make_word(self.get_frame().code.get_address()),
            self.make_value(shape.into()),
        ];
        self.emit_runtime_call(
            runtime::new_array_with_length as *const () as usize,
            &operands,
            alias::IMMUTABLE,
            Type::ARRAY,
        )
    }

    pub(super) fn allocate_array_iterator(&mut self, array: NodeId, kind: IterationKind) -> Option<NodeId> {
        let array = self.guard_writable_array(array)?;
        let shape = ArrayIterator::get_shape(self.cx);
        let class = self.make_word(std::ptr::from_ref(ArrayIterator::get_class()) as usize);
        let fields = [class, array, self.make_value(Value::from_int32(0)), self.make_value(kind.to_value())];
        Some(self.allocate_object(shape, ElementsKind::None, size_of::<Instance<ArrayIterator>>(), &fields))
    }

    pub(super) fn allocate_string_iterator(&mut self, string: NodeId) -> NodeId {
        let shape = StringIterator::get_shape(self.cx);
        let class = self.make_word(std::ptr::from_ref(StringIterator::get_class()) as usize);
        let fields = [class, self.guard_string(string), self.make_value(Value::from_int32(0))];
        self.allocate_object(shape, ElementsKind::None, size_of::<Instance<StringIterator>>(), &fields)
    }

    /// Allocates the generator object for the suspended call `call`, if its `function` is a constant.
    pub(super) fn allocate_generator(&mut self, function: NodeId, call: NodeId) -> Option<NodeId> {
        (!self.get_frame().code.shared.info.signature.is_async).then_some(())?;
        let prototype = self.find_constant_prototype(function)?.as_object()?;
        let shape = Generator::get_shape(self.cx, prototype);
        let fields =
            [self.make_word(std::ptr::from_ref(Generator::get_class()) as usize), self.declare_type(call, Type::SCOPE)];
        Some(self.allocate_object(shape, ElementsKind::None, size_of::<Instance<Generator>>(), &fields))
    }

    /// Returns the length that `array` was allocated with, if it is an array that was allocated in this graph.
    pub(super) fn get_initial_length(&self, array: NodeId) -> Option<i32> {
        let node = self.graph.get_root_node(array);
        let is_new_array = self.graph.is_allocation(array) && node.ty == Type::ARRAY;
        let length = node.inputs[Field::ARRAY_LENGTH.get_word_index().filter(|_| is_new_array)?];
        self.graph.as_bits(length).map(|length| length as i32)
    }

    /// Allocates an array of the current function's arguments from `first_index` on.
    pub(super) fn collect_arguments(&mut self, first_index: u32) -> NodeId {
        if self.get_type_feedback() == 0 && self.prune_unreached_path() {
            return NO_NODE;
        }
        match self.get_frame().arguments.clone() {
            Arguments::Inlined(arguments) => {
                self.allocate_array(arguments.get(first_index as usize..).unwrap_or_default())
            }
            Arguments::Passed { address, count } => {
                let code = self.make_word(self.get_frame().code.get_address());
                let operands = [address, count, self.make_word(first_index as usize), code];
                self.emit_runtime_call(
                    runtime::new_array as *const () as usize,
                    &operands,
                    alias::IMMUTABLE,
                    Type::ARRAY,
                )
            }
        }
    }

    /// `words` are the parent and the slots.
    fn emit_scope_allocation(&mut self, words: &[NodeId]) -> NodeId {
        self.emit_allocation(CellKind::Scope.create_header(words.len() as u32 - 1), 8 + 8 * words.len(), words)
    }

    /// Allocates a scope whose first `uninitialized_count` slots are empty.
    pub(super) fn allocate_scope(&mut self, parent: Reg, slot_count: u32, uninitialized_count: u32) -> Option<NodeId> {
        (slot_count as usize <= MAX_INLINE_WORDS).then(|| {
            let parent = self.get_optional_register(parent);
            let mut words = vec![self.box_value(parent)];
            let get_initial_value = |slot| if slot < uninitialized_count { Value::EMPTY } else { Value::UNDEFINED };
            words.extend((0..slot_count).map(|slot| self.make_value(get_initial_value(slot))));
            self.emit_scope_allocation(&words)
        })
    }

    pub(super) fn clone_scope(&mut self, scope: NodeId, slot_count: u32) -> Option<NodeId> {
        (slot_count as usize <= MAX_INLINE_WORDS).then(|| {
            let scope = self.declare_type(scope, Type::SCOPE);
            let mut words = vec![self.emit_load(Field::SCOPE_PARENT, scope, Type::SCOPE | Type::UNDEFINED)];
            words.extend((0..slot_count).map(|slot| self.emit_load(Field::from_scope_slot(slot), scope, Type::ANY)));
            self.emit_scope_allocation(&words)
        })
    }

    pub(super) fn allocate_closure(&mut self, scope: Reg, child_index: u32) -> Option<NodeId> {
        let parent = self.get_frame().code;
        let code = (self.get_type_feedback() != 0).then(|| Code::get_child(self.cx, parent, child_index))?;
        // Until a function has two closures, the runtime must count them.
        code.has_many_closures().then(|| {
            let scope = self.get_optional_register(scope);
            let shape = self.cx.get_closure_shape(code);
            let fields = [self.make_value(code.into()), self.box_value(scope)];
            let prototype_size = if code.has_prototype { size_of::<zipp_vm::function::PrototypeState>() } else { 0 };
            self.allocate_object(shape, ElementsKind::None, size_of::<Closure>() + prototype_size, &fields)
        })
    }

    pub(super) fn build_create_this(&mut self, callee: Reg, new_target: Reg, site: &FeedbackSlot) -> NodeId {
        let observed = site.key_or_target.get();
        if observed.is_empty() && self.prune_unreached_path() {
            return NO_NODE;
        }
        let mut constructor = self.get_register(callee);
        if self.as_constant(constructor).is_none()
            && self.find_code(constructor).is_none()
            && self.may_speculate_on(&[DeoptReason::Identity, DeoptReason::Type])
        {
            if observed.is_callable() {
                constructor = self.guard_value(constructor, observed);
            } else if let Some(code) = observed.downcast::<Code>() {
                // The register keeps the refinement, so that the call that follows can be inlined.
                constructor = self.guard_code(constructor, code);
                self.set_register(callee, constructor);
            }
        }
        // In a derived constructor, `new.target` is most often that constructor itself.
        if self.find_code(constructor).is_some_and(|code| !is_derived_constructor(code))
            && self.as_constant(self.get_register(new_target)).is_none()
            && self.get_frame().code.kind.is_class_constructor()
            && new_target != callee
            && !self.has_failed(DeoptReason::Identity)
            && let Some(current) = self.as_constant(self.get_register(Reg::CALLEE))
        {
            self.guard_value(self.get_register(new_target), current);
        }
        self.create_receiver(constructor, self.get_register(new_target), Self::emit_slow_path)
    }

    /// Returns the `this` for a construction, which is `undefined` if `constructor` creates its own.
    pub(super) fn create_receiver(
        &mut self,
        constructor: NodeId,
        new_target: NodeId,
        fallback: impl FnOnce(&mut Self) -> NodeId,
    ) -> NodeId {
        let code = self.find_code(constructor);
        if code.map_or_else(|| self.as_constant(constructor).is_some_and(Value::is_constructor), is_derived_constructor)
        {
            return self.make_undefined();
        }
        code.filter(|code| code.is_constructor).and_then(|_| self.allocate_receiver(new_target)).unwrap_or_else(|| {
            let mut on_failure = OnFailure::new(code.is_some() && !self.has_failed(DeoptReason::Missing));
            let receiver =
                self.emit_typed_call(&zipp_vm::exec::call::CREATE_THIS, &[constructor, new_target], &mut on_failure);
            self.join_with_failures(receiver, on_failure, fallback)
        })
    }

    /// Allocates the `this` of a base constructor, if `new_target` is a constant.
    fn allocate_receiver(&mut self, new_target: NodeId) -> Option<NodeId> {
        let watchpoint = Closure::get_initial_shape(self.cx, self.as_constant(new_target)?.downcast()?)?;
        let shape = watchpoint.value.get().downcast::<Shape>().filter(|shape| shape.is_slack_tracking_complete())?;
        self.depend_on(watchpoint);
        Some(self.allocate_plain_object(shape, &[]))
    }
}

fn is_derived_constructor(code: Gc<Code>) -> bool {
    code.kind == zipp_syntax::ast::FunctionKind::DerivedConstructor
}
