//! Blocking and non-blocking calls on file descriptors that the program names by number.
//!
//! No function here changes `O_NONBLOCK`, because other processes may share the open file description.

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;
use rustix::io::{Errno, Result, retry_on_intr};
use rustix::net::SendFlags;
use std::os::fd::{BorrowedFd, RawFd};

/// Borrows a descriptor that the program names. If it is not open, calls fail with `EBADF`.
pub fn borrow_fd(fd: RawFd) -> BorrowedFd<'static> {
    // SAFETY: it is only passed to system calls, which check it. No descriptor has the largest number.
    unsafe { BorrowedFd::borrow_raw(if fd < 0 { RawFd::MAX } else { fd }) }
}

pub fn get_file_type(fd: RawFd) -> Result<FileType> {
    rustix::fs::fstat(borrow_fd(fd)).map(|stat| FileType::from_raw_mode(stat.st_mode))
}

/// Waits until `fd` has one of `events`, for at most `timeout`, and returns whether it does.
pub fn wait_until_ready(fd: RawFd, events: PollFlags, timeout: Option<&Timespec>) -> bool {
    let mut poll_fds = [PollFd::from_borrowed_fd(borrow_fd(fd), events)];
    retry_on_intr(|| rustix::event::poll(&mut poll_fds, timeout)) != Ok(0)
}

/// Repeats a call that a signal interrupts, or that finds a non-blocking descriptor not ready.
pub fn retry_blocking<T>(fd: RawFd, events: PollFlags, mut call: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match retry_on_intr(&mut call) {
            Err(Errno::AGAIN) => _ = wait_until_ready(fd, events, None),
            result => return result,
        }
    }
}

/// Reads at `position`, or at the file's own position if that is `None`.
pub fn read(fd: RawFd, buffer: &mut [u8], position: Option<u64>) -> Result<usize> {
    retry_on_intr(|| match position {
        Some(position) => rustix::io::pread(borrow_fd(fd), &mut *buffer, position),
        None => rustix::io::read(borrow_fd(fd), &mut *buffer),
    })
}

pub fn write(fd: RawFd, bytes: &[u8], position: Option<u64>) -> Result<usize> {
    retry_on_intr(|| match position {
        Some(position) => rustix::io::pwrite(borrow_fd(fd), bytes, position),
        None => rustix::io::write(borrow_fd(fd), bytes),
    })
}

pub fn write_all(fd: RawFd, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        bytes = &bytes[retry_blocking(fd, PollFlags::OUT, || write(fd, bytes, None))?..];
    }
    Ok(())
}

/// Whether an error means that the kernel or the file does not implement `RWF_NOWAIT`.
#[cfg(target_os = "linux")]
fn is_nowait_unsupported(result: Result<usize>) -> bool {
    matches!(result, Err(Errno::OPNOTSUPP | Errno::NOSYS | Errno::INVAL | Errno::PERM))
}

/// Like [`read`], but fails with `EAGAIN` instead of waiting for a peer or, on Linux, for a disk.
/// It may return fewer bytes than a regular file has.
pub fn read_nonblocking(fd: RawFd, buffer: &mut [u8], position: Option<u64>) -> Result<usize> {
    #[cfg(target_os = "linux")]
    {
        let buffers = &mut [std::io::IoSliceMut::new(buffer)];
        let flags = rustix::io::ReadWriteFlags::NOWAIT;
        let result = retry_on_intr(|| rustix::io::preadv2(borrow_fd(fd), buffers, position.unwrap_or(u64::MAX), flags));
        if !is_nowait_unsupported(result) {
            return result;
        }
    }
    if wait_until_ready(fd, PollFlags::IN, Some(&Timespec::default())) {
        read(fd, buffer, position)
    } else {
        Err(Errno::AGAIN)
    }
}

/// Writes as much as a pipe, a socket or a terminal accepts without blocking, and returns the byte count.
pub fn write_nonblocking(fd: RawFd, bytes: &[u8]) -> Result<usize> {
    let mut written_count = 0;
    while written_count < bytes.len() {
        match retry_on_intr(|| write_once_nonblocking(fd, &bytes[written_count..])) {
            Ok(0) | Err(Errno::AGAIN) => break,
            result => written_count += result?,
        }
    }
    Ok(written_count)
}

fn write_once_nonblocking(fd: RawFd, bytes: &[u8]) -> Result<usize> {
    #[cfg(target_os = "linux")]
    {
        let flags = rustix::io::ReadWriteFlags::NOWAIT;
        let result = rustix::io::pwritev2(borrow_fd(fd), &[std::io::IoSlice::new(bytes)], u64::MAX, flags);
        if !is_nowait_unsupported(result) {
            return result;
        }
    }
    match rustix::net::send(borrow_fd(fd), bytes, SendFlags::DONTWAIT) {
        // A pipe that polls as writable accepts PIPE_BUF bytes.
        Err(Errno::NOTSOCK) if wait_until_ready(fd, PollFlags::OUT, Some(&Timespec::default())) => {
            write(fd, &bytes[..bytes.len().min(rustix::pipe::PIPE_BUF)], None)
        }
        Err(Errno::NOTSOCK) => Err(Errno::AGAIN),
        result => result,
    }
}

/// Raises the soft limit on open descriptors to the hard limit, as Node does.
pub fn raise_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    if limit.current != limit.maximum {
        // Some systems reject an unlimited value, and the program can run without it.
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    }
}

/// Marks every descriptor above 2 as close-on-exec, so that a child inherits only those that `stdio` lists.
pub fn disable_inheritance() {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for fd in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&fd| fd > 2) {
        // Another thread may have closed it.
        let _ = rustix::io::fcntl_setfd(borrow_fd(fd), rustix::io::FdFlags::CLOEXEC);
    }
}
