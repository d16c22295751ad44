//! The size classes of small cells.

pub const CELL_ALIGN: usize = 16;
pub(crate) const BLOCK_SIZE: usize = 16 * 1024;
/// The maximum size of a small cell. A larger cell occupies whole blocks.
pub const MAX_SMALL_CELL: usize = BLOCK_SIZE / 2;

/// The cell size of each class. Above 256 bytes, the sizes are chosen to waste little of a block.
pub(crate) const SIZES: [u16; 31] = [
    16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 320, 400, 496, 624, 816, 1088, 1360,
    1632, 2048, 2336, 2720, 3264, 4096, 5456, 8192,
];

static CLASS_BY_GRANULES: [u8; MAX_SMALL_CELL / CELL_ALIGN + 1] = {
    let mut table = [0; MAX_SMALL_CELL / CELL_ALIGN + 1];
    let mut granules = 0;
    let mut class = 0;
    while granules < table.len() {
        if granules * CELL_ALIGN > SIZES[class] as usize {
            class += 1;
        }
        table[granules] = class as u8;
        granules += 1;
    }
    table
};

/// Returns the class that serves a request of `1..=MAX_SMALL_CELL` bytes.
#[inline(always)]
pub fn get_size_class(size: usize) -> usize {
    if size <= 256 { (size - 1) / CELL_ALIGN } else { CLASS_BY_GRANULES[size.div_ceil(CELL_ALIGN)] as usize }
}

/// Returns the number of bytes that a request for `size` bytes allocates.
#[inline(always)]
pub fn round_to_size_class(size: usize) -> usize {
    match size {
        ..=256 => size.next_multiple_of(CELL_ALIGN),
        257..=MAX_SMALL_CELL => SIZES[get_size_class(size)] as usize,
        _ => size.next_multiple_of(BLOCK_SIZE),
    }
}
