//! The memory limit of the process's control group.

use crate::native::*;
use std::path::Path;

/// The files of one version of cgroups.
struct Layout {
    root: &'static str,
    limit_file: &'static str,
    usage_file: &'static str,
}

const VERSION_1: Layout =
    Layout { root: "memory", limit_file: "memory.limit_in_bytes", usage_file: "memory.usage_in_bytes" };
const VERSION_2: Layout = Layout { root: "", limit_file: "memory.max", usage_file: "memory.current" };
/// Version 1 reports no limit as a number near 2^63.
const MAX_LIMIT: usize = usize::MAX / 4;

fn read_number(path: &Path) -> Option<usize> {
    std::fs::read_to_string(path).ok()?.trim().parse().ok()
}

/// Returns the lowest limit of the group and its ancestors, and the path of that group's usage file.
/// `membership` is the text of `/proc/self/cgroup`.
fn find_limit(membership: &str, mount_point: &Path) -> Option<(usize, std::path::PathBuf)> {
    let find_group = |prefix| membership.lines().find_map(|line| Some(line.split_once(prefix)?.1));
    let (layout, group) = match find_group(":memory:/") {
        Some(group) => (VERSION_1, group),
        None => (VERSION_2, find_group("::/")?),
    };
    let limits = Path::new(group).ancestors().filter_map(|group| {
        let directory = mount_point.join(layout.root).join(group);
        Some((read_number(&directory.join(layout.limit_file))?, directory.join(layout.usage_file)))
    });
    limits.filter(|limit| limit.0 < MAX_LIMIT).min()
}

fn find_own_limit() -> Option<(usize, std::path::PathBuf)> {
    find_limit(&std::fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

pub fn get_memory_limit() -> Option<usize> {
    find_own_limit().map(|limit| limit.0)
}

pub const EXPORTS: &[Prop] = &[
    function!("constrainedMemory", 0, |cx, _| get_memory_limit().unwrap_or(0)),
    function!("getCgroupFreeMemory", 0, |cx, _| find_own_limit()
        .map(|(limit, usage_file)| limit.saturating_sub(read_number(&usage_file).unwrap_or(0)))),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_the_ancestors_applies() {
        let root = std::env::temp_dir().join(format!("zipp-cgroup-{}", std::process::id()));
        for (path, text) in [
            ("a/memory.max", "1000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.max", "2000\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/d/memory.limit_in_bytes", "3000\n"),
        ] {
            std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            std::fs::write(root.join(path), text).unwrap();
        }
        let limits = ["0::/a/b/c\n", "0::/\n", "4:memory:/d\n0::/a\n", "4:memory:/e\n"]
            .map(|membership| find_limit(membership, &root).map(|limit| limit.0));
        std::fs::remove_dir_all(&root).unwrap();
        assert_eq!(limits, [Some(1000), None, Some(3000), None]);
    }
}
