//! Restricts the calling process to computation and its two pipes.
//!
//! Each layer alone denies files: Landlock has no rule that allows one, no descriptor is left to open one with, and
//! seccomp rejects the call. The process must have one thread.

use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetStatus, Scope};
use rustix::process::{Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit};
use seccompiler::{BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition};
use seccompiler::{SeccompFilter, SeccompRule};
use std::io;

const LANDLOCK_ABI: ABI = ABI::V10;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// `memory` is how many more bytes may be mapped.
pub fn confine(memory: u64, cpu_seconds: u64) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    let mapped = Memory::for_process("self")?.mapped;
    restrict_files().map_err(|error| format!("Landlock: {error}"))?;
    limit_resources(mapped + memory, cpu_seconds).map_err(|error| format!("resource limits: {error}"))?;
    filter_calls().map_err(|error| format!("seccomp: {error}"))?;
    let is_rejected = |error: Option<io::Error>| error.and_then(|error| error.raw_os_error()) == Some(libc::EPERM);
    match is_rejected(std::fs::File::open("/").err()) && is_rejected(std::os::unix::net::UnixDatagram::unbound().err())
    {
        true => Ok(()),
        false => Err("seccomp: the filter has no effect".into()),
    }
}

/// A process's memory, in bytes.
pub struct Memory {
    mapped: u64,
    pub resident: u64,
}

impl Memory {
    pub fn for_process(process: impl std::fmt::Display) -> io::Result<Memory> {
        let text = std::fs::read_to_string(format!("/proc/{process}/statm"))?;
        let mut pages = text.split(' ').map_while(|field| field.parse::<u64>().ok());
        let mut next = || pages.next().map(|pages| pages * rustix::param::page_size() as u64);
        let (mapped, resident) = next().zip(next()).ok_or(io::ErrorKind::InvalidData)?;
        Ok(Memory { mapped, resident })
    }
}

/// An older kernel supports fewer of these rights, but every one with Landlock denies opening files.
fn restrict_files() -> Result<()> {
    let rules = Ruleset::default().handle_access(AccessFs::from_all(LANDLOCK_ABI))?;
    let rules = rules.handle_access(AccessNet::from_all(LANDLOCK_ABI))?.scope(Scope::from_all(LANDLOCK_ABI))?;
    match rules.create()?.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("unsupported or disabled in this kernel".into()),
        RulesetStatus::PartiallyEnforced | RulesetStatus::FullyEnforced => Ok(()),
    }
}

fn limit_resources(address_space: u64, cpu_seconds: u64) -> io::Result<()> {
    let none = [Resource::Core, Resource::Fsize, Resource::Nofile, Resource::Nproc].map(|resource| (resource, 0));
    for (resource, maximum) in none.into_iter().chain([(Resource::As, address_space), (Resource::Cpu, cpu_seconds)]) {
        let maximum = Some(maximum.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
        setrlimit(resource, Rlimit { current: maximum, maximum })?;
    }
    Ok(())
}

/// Any other call fails with `EPERM`.
fn filter_calls() -> Result<()> {
    let is = |argument, op, value: i32| SeccompCondition::new(argument, SeccompCmpArgLen::Dword, op, value as u64);
    let one_of = |argument, values: &[i32]| {
        let rule = |&value| SeccompRule::new(vec![is(argument, SeccompCmpOp::Eq, value)?]);
        values.iter().map(rule).collect::<std::result::Result<Vec<_>, _>>()
    };
    let plain_memory = SeccompRule::new(vec![
        is(2, SeccompCmpOp::MaskedEq(libc::PROT_EXEC as u64), 0)?,
        is(3, SeccompCmpOp::MaskedEq((libc::MAP_ANONYMOUS | libc::MAP_SHARED) as u64), libc::MAP_ANONYMOUS)?,
    ])?;
    let calls = [
        (libc::SYS_read, one_of(0, &[libc::STDIN_FILENO])?),
        (libc::SYS_write, one_of(0, &[libc::STDOUT_FILENO])?),
        (libc::SYS_mmap, vec![plain_memory]),
        (libc::SYS_madvise, one_of(2, &[libc::MADV_DONTNEED, libc::MADV_HUGEPAGE])?),
    ];
    let always = [
        libc::SYS_brk,
        libc::SYS_clock_gettime,
        libc::SYS_exit_group,
        libc::SYS_getrandom,
        libc::SYS_mremap,
        libc::SYS_munmap,
        libc::SYS_rt_sigreturn,
    ];
    let rules = calls.into_iter().chain(always.map(|call| (call, Vec::new()))).collect();
    let (default_action, processor) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
    let program = BpfProgram::try_from(SeccompFilter::new(rules, default_action, SeccompAction::Allow, processor)?)?;
    Ok(seccompiler::apply_filter(&program)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::net::UnixDatagram;

    /// The error number of `attempt`, or zero, in a new process that has been through `layer`.
    fn get_filtered_errno(layer: fn() -> Result<()>, attempt: fn() -> io::Result<()>) -> i32 {
        // SAFETY: the new process takes no lock but the allocator's, which `fork` resets, and never returns.
        unsafe {
            let (child, mut status) = (libc::fork(), 0);
            if child == 0 {
                libc::_exit(layer().map_or(255, |()| attempt().err().and_then(|e| e.raw_os_error()).unwrap_or(0)));
            }
            assert!(libc::waitpid(child, &mut status, 0) == child && libc::WIFEXITED(status));
            libc::WEXITSTATUS(status)
        }
    }

    fn open_file() -> io::Result<()> {
        std::fs::File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")).map(drop)
    }

    fn map_code() -> io::Result<()> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping overlaps nothing.
        let address = unsafe { libc::mmap(std::ptr::null_mut(), 1, libc::PROT_EXEC, flags, -1, 0) };
        if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    fn fork() -> io::Result<()> {
        // SAFETY: the new process only exits.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: as above.
            0 => unsafe { libc::_exit(0) },
            _ => Ok(()),
        }
    }

    #[test]
    fn a_confined_process_gets_no_file_socket_process_or_code() {
        let (unix, tcp) =
            (|| UnixDatagram::unbound().map(drop), || std::net::TcpListener::bind("127.0.0.1:0").map(drop));
        for attempt in [open_file, unix, tcp, fork, map_code] {
            assert_eq!(get_filtered_errno(|| Ok(()), attempt), 0);
            assert_eq!(get_filtered_errno(|| confine(1 << 20, 10), attempt), libc::EPERM);
        }
    }

    #[test]
    fn each_layer_alone_denies_files() {
        assert_eq!(get_filtered_errno(restrict_files, open_file), libc::EACCES);
        assert_eq!(get_filtered_errno(|| Ok(limit_resources(u64::MAX, 10)?), open_file), libc::EMFILE);
        assert_eq!(get_filtered_errno(filter_calls, open_file), libc::EPERM);
    }
}
