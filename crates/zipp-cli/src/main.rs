//! The `zipp` command.

mod flags;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// mimalloc is built to avoid huge pages, since clearing its first would take a quarter of start-up.
/// It turns them off for the whole process, but a growing JavaScript heap benefits from them.
fn allow_huge_pages() {
    #[cfg(target_os = "linux")]
    // SAFETY: this only clears a flag of the process.
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 0usize, 0usize, 0usize, 0usize)
    };
}

fn main() {
    allow_huge_pages();
    let node_options = std::env::var("NODE_OPTIONS").unwrap_or_default();
    let run = flags::parse(std::env::args_os().skip(1).collect(), &node_options).unwrap_or_else(|error| error.exit());
    std::process::exit(zipp_host::run(&run, flags::parse_for_worker));
}
