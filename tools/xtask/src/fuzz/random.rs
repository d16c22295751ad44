//! SplitMix64, so that a seed gives the same program everywhere.

pub struct Random {
    state: u64,
}

impl Random {
    pub fn new(seed: u64) -> Random {
        Random { state: seed.wrapping_mul(0xd134_2543_de82_ef95) }
    }

    pub fn generate_below(&mut self, limit: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * u64::from(limit)) >> 32) as u32
    }

    /// Returns true once in `count` calls, on average.
    pub fn is_one_in(&mut self, count: u32) -> bool {
        self.generate_below(count) == 0
    }

    pub fn choose_item<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.generate_below(items.len() as u32) as usize]
    }
}
