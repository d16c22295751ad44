//! A cache with limits on the number and the total size of its entries.
//!
//! Eviction is pseudo-random. A program that cycles through slightly more keys than fit keeps most of its hits, which
//! it would not with least-recently-used eviction.

use hashbrown::HashMap;
use std::hash::Hash;

pub struct BoundedCache<K, V, const MAX_COUNT: usize, const MAX_SIZE: usize> {
    values: HashMap<K, V>,
    /// The key and the size of each entry, in no order.
    sizes: Vec<(K, usize)>,
    total_size: usize,
    random_state: u32,
}

impl<K, V, const MAX_COUNT: usize, const MAX_SIZE: usize> Default for BoundedCache<K, V, MAX_COUNT, MAX_SIZE> {
    fn default() -> Self {
        BoundedCache { values: HashMap::new(), sizes: Vec::new(), total_size: 0, random_state: 0 }
    }
}

impl<K: Copy + Eq + Hash, V, const MAX_COUNT: usize, const MAX_SIZE: usize> BoundedCache<K, V, MAX_COUNT, MAX_SIZE> {
    #[inline]
    pub fn get(&self, key: &K) -> Option<&V> {
        self.values.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.values.iter()
    }

    /// Adds an entry of `size`, and evicts as many others as the limits require. Does nothing if `key` is present or
    /// `size` exceeds `MAX_SIZE`.
    pub fn insert(&mut self, key: K, value: V, size: usize) {
        if size > MAX_SIZE || self.values.contains_key(&key) {
            return;
        }
        while self.sizes.len() >= MAX_COUNT || self.total_size + size > MAX_SIZE {
            self.evict_entry();
        }
        self.values.insert(key, value);
        self.sizes.push((key, size));
        self.total_size += size;
    }

    fn evict_entry(&mut self) {
        self.random_state = self.random_state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let index = (u64::from(self.random_state) * self.sizes.len() as u64) >> 32;
        let (key, size) = self.sizes.swap_remove(index as usize);
        self.values.remove(&key);
        self.total_size -= size;
    }
}

#[cfg(test)]
mod tests {
    use super::BoundedCache;

    #[test]
    fn a_cycle_slightly_larger_than_the_cache_mostly_hits() {
        let mut cache = BoundedCache::<usize, (), 100, 1000>::default();
        let mut hit_count = 0;
        for key in (0..110).cycle().take(11_000) {
            hit_count += usize::from(cache.get(&key).is_some());
            cache.insert(key, (), 1);
        }
        assert_eq!(cache.iter().count(), 100);
        assert!(hit_count > 8000, "{hit_count}");
    }

    #[test]
    fn the_total_size_stays_within_its_limit() {
        let mut cache = BoundedCache::<usize, usize, 100, 1000>::default();
        for key in 0..500 {
            let size = key * 37 % 1100;
            cache.insert(key, size, size);
            assert_eq!(cache.get(&key).is_some(), size <= 1000);
            assert!(cache.iter().map(|(_, size)| size).sum::<usize>() <= 1000);
        }
    }
}
