//! Seeded property tests of allocation and marking, on cells that form a random graph.

use crate::size_class::SIZES;
use crate::*;
use fastrand::Rng;
use std::collections::{BTreeMap, BTreeSet};

#[repr(C)]
struct Node {
    header: Header,
    children: [Slot<Option<Gc<Node>>>; 2],
}

fn create_heap() -> Heap {
    Heap::new(HeapConfig { stress: false, verify: true, major_only: false, uses_threads: false, limit: 256 << 20 })
        .unwrap()
}

/// Allocates a node of `size` bytes whose header holds `id`.
fn allocate_node(heap: &mut Heap, id: usize, size: usize) -> Gc<Node> {
    let address = heap.allocate(size.max(size_of::<Node>()), false).unwrap();
    // SAFETY: the cell was just allocated with space for a node.
    unsafe {
        (address as *mut Node).write(Node { header: Header::new(id as u32, 0, 0, 0), children: Default::default() });
        Gc::from_address(address)
    }
}

/// Traces the nodes on the stack of `marker`, and calls `after_node` after each.
fn drain_marker(marker: &mut Marker, mut after_node: impl FnMut(&mut Marker)) {
    while let Some(cell) = marker.pop_cell() {
        // SAFETY: every cell that these tests root is a node.
        let node = unsafe { cell.cast::<Node>() };
        for child in node.children.iter().filter_map(Slot::get) {
            marker.mark(child);
        }
        after_node(marker);
    }
}

/// Collects with exactly the conservative roots `roots`. A stack end of zero disables the machine stack scan.
fn collect_garbage(heap: &mut Heap, kind: Collection, roots: &[usize]) {
    let mut marker = heap.start_collection(kind, 0, roots);
    drain_marker(&mut marker, |_| {});
    heap.finish_collection(marker);
}

fn find_reachable(roots: &[Gc<Node>]) -> BTreeMap<usize, Gc<Node>> {
    let mut reachable = BTreeMap::new();
    let mut pending = roots.to_vec();
    while let Some(node) = pending.pop() {
        if reachable.insert(node.get_address(), node).is_none() {
            pending.extend(node.children.iter().filter_map(Slot::get));
        }
    }
    reachable
}

#[test]
fn each_size_gets_the_smallest_class_that_fits() {
    for size in 1..=MAX_SMALL_CELL {
        let expected = SIZES.iter().position(|&class_size| usize::from(class_size) >= size).unwrap();
        assert_eq!(get_size_class(size), expected);
        assert_eq!(round_to_size_class(size), usize::from(SIZES[expected]));
    }
}

#[test]
fn allocations_are_aligned_and_never_overlap_live_cells() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let mut heap = create_heap();
        let mut live: BTreeMap<usize, usize> = BTreeMap::new();
        for round in 0..20 {
            for id in 0..200 {
                let size_log2 = rng.u32(1..17);
                let size = size_of::<Node>() + rng.usize(..1 << size_log2);
                let start = allocate_node(&mut heap, id, size).get_address();
                assert!(start.is_multiple_of(CELL_ALIGN));
                let previous = live.range(..start + size).next_back();
                assert!(previous.is_none_or(|(_, &end)| end <= start), "seed {seed}: {start:#x} overlaps a live cell");
                live.insert(start, start + size);
            }
            live.retain(|_, _| rng.bool());
            let interior_roots: Vec<usize> = live.iter().map(|(&start, &end)| rng.usize(start..end)).collect();
            let kind = if round % 4 == 3 { Collection::Major } else { Collection::Minor };
            collect_garbage(&mut heap, kind, &interior_roots);
        }
        collect_garbage(&mut heap, Collection::Major, &[]);
        assert_eq!(heap.get_retained_bytes(), 0, "seed {seed}");
    }
}

#[test]
fn zeroed_allocations_are_zero_in_reused_memory() {
    let mut heap = create_heap();
    for size in [32, 400, MAX_SMALL_CELL, MAX_SMALL_CELL + 1, 100_000] {
        let dead_address = allocate_node(&mut heap, 1, size).get_address();
        // Verification poisons the dead cell.
        collect_garbage(&mut heap, Collection::Major, &[]);
        let address = heap.allocate(size, true).unwrap();
        assert_eq!(address, dead_address);
        // SAFETY: the cell has `size` initialized bytes.
        assert!(unsafe { std::slice::from_raw_parts(address as *const u8, size) }.iter().all(|&byte| byte == 0));
        collect_garbage(&mut heap, Collection::Major, &[]);
    }
}

#[test]
fn collections_keep_the_reachable_nodes_of_a_mutating_graph() {
    for seed in 0..16 {
        let mut rng = Rng::with_seed(seed);
        let mut heap = create_heap();
        let mut roots = vec![allocate_node(&mut heap, 0, 0)];
        collect_garbage(&mut heap, Collection::Minor, &[roots[0].get_address()]);
        for round in 0..30 {
            let mut nodes: Vec<Gc<Node>> = find_reachable(&roots).into_values().collect();
            let old_count = nodes.len();
            for id in 0..100 {
                nodes.push(allocate_node(&mut heap, id, rng.usize(..300)));
            }
            for _ in 0..nodes.len() {
                let owner = nodes[rng.usize(..nodes.len())];
                owner.children[rng.usize(..2)].set(owner, Some(nodes[rng.usize(..nodes.len())]));
            }
            roots = (0..5).map(|_| nodes[rng.usize(..nodes.len())]).collect();
            let reachable = find_reachable(&roots);
            let kind = if round % 5 == 4 { Collection::Major } else { Collection::Minor };
            let root_addresses: Vec<usize> = roots.iter().map(|root| root.get_address()).collect();
            collect_garbage(&mut heap, kind, &root_addresses);
            for (index, node) in nodes.iter().enumerate() {
                let is_reachable = reachable.contains_key(&node.get_address());
                match kind {
                    Collection::Major => assert_eq!(node.is_marked(), is_reachable, "seed {seed}, round {round}"),
                    // Mark bits are sticky, and an old node that is dead can still promote its children.
                    Collection::Minor if is_reachable || index < old_count => assert!(node.is_marked(), "seed {seed}"),
                    Collection::Minor => {}
                }
            }
        }
    }
}

#[test]
fn a_minor_collection_frees_only_young_garbage() {
    let mut heap = create_heap();
    let old = allocate_node(&mut heap, 0, 0);
    collect_garbage(&mut heap, Collection::Minor, &[old.get_address()]);
    let [child, garbage] = [1, 2].map(|id| allocate_node(&mut heap, id, 0));
    old.children[0].set(old, Some(child));
    collect_garbage(&mut heap, Collection::Minor, &[]);
    assert_eq!([old, child, garbage].map(Gc::is_marked), [true, true, false]);
}

#[test]
fn parallel_marking_marks_exactly_the_reachable_nodes() {
    let mut rng = Rng::with_seed(1);
    let mut heap = create_heap();
    let nodes: Vec<Gc<Node>> = (0..50_000).map(|id| allocate_node(&mut heap, id, 0)).collect();
    for &node in &nodes {
        for child in &node.children {
            child.set(node, Some(nodes[rng.usize(..nodes.len())]));
        }
    }
    let expected: BTreeSet<usize> = find_reachable(&nodes[..1]).into_keys().collect();
    let mut marker = heap.start_collection(Collection::Major, 0, &[nodes[0].get_address()]);
    if let Some(parallel) = ParallelMarker::try_new(&mut marker) {
        let mark_until_idle = |marker: &mut Marker, role| loop {
            drain_marker(marker, |marker| parallel.share_work(marker, &mut Vec::new()));
            if !parallel.wait_for_work(role, marker, &mut Vec::new()) {
                break;
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(|| mark_until_idle(&mut parallel.create_helper_marker(), Role::Helper));
            mark_until_idle(&mut marker, Role::Owner);
        });
        parallel.finish_marking(&mut marker);
    } else {
        drain_marker(&mut marker, |_| {});
    }
    let marked: BTreeSet<usize> = nodes.iter().filter(|node| node.is_marked()).map(|node| node.get_address()).collect();
    assert!(expected.len() > 1000 && marked == expected);
}

#[test]
fn a_pointer_into_an_external_range_keeps_its_owner_alive() {
    let mut heap = create_heap();
    let owner = allocate_node(&mut heap, 0, 0);
    heap.set_external_range(owner, 0x1000..0x2000, 1 << 20);
    collect_garbage(&mut heap, Collection::Major, &[0x1800]);
    assert!(owner.is_marked() && heap.get_retained_bytes() > 1 << 20);
    collect_garbage(&mut heap, Collection::Major, &[0xfff, 0x2001]);
    assert!(!owner.is_marked());
    assert_eq!(heap.get_retained_bytes(), 0);
}
