//! Sockets and pipes, for `js/socket.js` and `js/net.js`, which own the descriptors and validate the arguments.

use crate::descriptor::{self, borrow_fd};
use crate::event_loop::{ResourceType, thread_pool};
use crate::native::errors::System;
use crate::native::*;
use crate::output;
use rustix::fs::FileType;
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use socket2::{Domain, SockAddr, SockRef, Socket, TcpKeepalive, Type};
use std::cell::RefCell;
use std::io::{self, ErrorKind, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::{IpAddr, Ipv6Addr, Shutdown, SocketAddr, SocketAddrV6, ToSocketAddrs};
use std::os::fd::{IntoRawFd, RawFd};
use std::time::Duration;

const READ_SIZE: usize = 64 << 10;

pub const EXPORTS: &[Prop] = &[
    function!("getDescriptorType", 1, |cx, args| get_descriptor_type(args.get(0).to_int32(cx)?)),
    function!("getIpVersion", 1, |cx, args| match parse_ip(&args.get(0).coerce_to_string(cx)?) {
        Some(IpAddr::V4(_)) => 4,
        Some(IpAddr::V6(_)) => 6,
        None => 0,
    }),
    // Like `writeSome`, but the first byte carries the descriptor in the third argument.
    function!("sendDescriptor", 3, |cx, args| {
        let passed_fd = args.get(2).to_int32(cx)?;
        let bytes = View::require(cx, args.get(1), "chunk")?;
        with_socket(cx, args, |socket| send_with_descriptor(socket, &bytes, passed_fd))?.or_throw(cx, "write", &[])?
    }),
    function!("readSome", 3, |cx, args| read_some(cx, args)?),
    function!("writeSome", 2, |cx, args| {
        let fd = args.get(0).to_int32(cx)?;
        let bytes = View::require(cx, args.get(1), "chunk")?;
        output::flush();
        descriptor::write_nonblocking(fd, &bytes).or_throw(cx, "write", &[])?
    }),
    // A pipe has no such operation, and a socket whose peer has closed needs none.
    function!("shutdownWrite", 1, |cx, args| with_socket(cx, args, |socket| _ = socket.shutdown(Shutdown::Write))?),
    // As in Node, an option that a socket's protocol does not have is ignored.
    function!("setNoDelay", 2, |cx, args| with_socket(cx, args, |socket| _ =
        socket.set_tcp_nodelay(args.get(1).to_boolean()))?),
    function!("setKeepAlive", 3, |cx, args| {
        let idle_seconds = args.get(2).to_uint32(cx)?;
        with_socket(cx, args, |socket| {
            _ = match (args.get(1).to_boolean(), idle_seconds) {
                (true, 1..) => {
                    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(idle_seconds.into())))
                }
                (is_enabled, _) => socket.set_keepalive(is_enabled),
            }
        })?
    }),
    function!("resetOnClose", 1, |cx, args| with_socket(cx, args, |socket| socket.set_linger(Some(Duration::ZERO)))?
        .or_throw(cx, "reset", &[])?),
    function!("getSocketAddress", 2, |cx, args| {
        let address =
            with_socket(
                cx,
                args,
                |socket| if args.get(1).to_boolean() { socket.peer_addr() } else { socket.local_addr() },
            )?;
        address.ok().and_then(|address| address.as_socket()).map(|address| {
            let family = if address.is_ipv4() { "IPv4" } else { "IPv6" };
            object!(cx, "address" => address.ip().to_string(), "family" => family, "port" => u32::from(address.port()))
        })
    }),
    function!("connectSocket", 4, |cx, args| connect(cx, args)?),
    function!("isConnected", 1, |cx, args| {
        let status = with_socket(cx, args, |socket| socket.take_error()?.map_or(Ok(socket.peer_addr().is_ok()), Err))?;
        status.or_throw(cx, "connect", &[])?
    }),
    function!("createListener", 5, |cx, args| create_listener(cx, args)?),
    function!("listenOnDescriptor", 2, |cx, args| {
        let backlog = args.get(1).to_int32(cx)?;
        with_socket(cx, args, |socket| socket.listen(backlog).and_then(|()| socket.set_nonblocking(true)))?.or_throw(
            cx,
            "listen",
            &[],
        )?;
        args.get(0)
    }),
    function!("acceptConnection", 1, |cx, args| with_socket(cx, args, accept)?.or_throw(cx, "accept", &[])?),
    function!("lookupHost", 2, |cx, args| lookup_host(cx, args)?),
];

fn get_descriptor_type(fd: RawFd) -> &'static str {
    match descriptor::get_file_type(fd) {
        Err(_) => "INVALID",
        Ok(FileType::Fifo | FileType::Socket) => "PIPE",
        Ok(FileType::CharacterDevice) if rustix::termios::isatty(borrow_fd(fd)) => "TTY",
        Ok(_) => "FILE",
    }
}

/// Calls `operation` with the socket whose descriptor is the first argument.
fn with_socket<T>(cx: &mut Context, args: Args, operation: impl FnOnce(&Socket) -> T) -> JsResult<T> {
    let fd = borrow_fd(args.get(0).to_int32(cx)?);
    Ok(operation(&SockRef::from(&fd)))
}

fn send_with_descriptor(socket: &Socket, bytes: &[u8], passed_fd: RawFd) -> rustix::io::Result<usize> {
    let passed_fds = [borrow_fd(passed_fd)];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&passed_fds));
    match retry_on_intr(|| rustix::net::sendmsg(socket, &[IoSlice::new(bytes)], &mut control, SendFlags::DONTWAIT)) {
        Err(Errno::AGAIN) => Ok(0),
        result => result,
    }
}

/// Like [`descriptor::read_nonblocking`], but appends the descriptors that arrive to `received_fds`.
fn receive_with_descriptors(fd: RawFd, buffer: &mut [u8], received_fds: &mut Vec<RawFd>) -> rustix::io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let buffers = &mut [IoSliceMut::new(buffer)];
    let message = retry_on_intr(|| rustix::net::recvmsg(borrow_fd(fd), buffers, &mut control, RecvFlags::DONTWAIT))?;
    for ancillary in control.drain() {
        let RecvAncillaryMessage::ScmRights(passed_fds) = ancillary else { continue };
        for passed_fd in passed_fds {
            rustix::io::fcntl_setfd(&passed_fd, rustix::io::FdFlags::CLOEXEC)?;
            received_fds.push(passed_fd.into_raw_fd());
        }
    }
    Ok(message.bytes)
}

/// Returns a `Buffer`, `null` at the end of input, or `undefined` if the read would block.
/// The arguments are the descriptor, the maximum size, and an optional array that receives passed descriptors.
fn read_some(cx: &mut Context, args: Args) -> JsResult<Value> {
    thread_local! {
        static READ_BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_SIZE]);
    }
    let fd = args.get(0).to_int32(cx)?;
    let max_size = args.get(1).as_int().map_or(READ_SIZE, |size| (size as usize).clamp(1, READ_SIZE));
    let mut received_fds = Vec::new();
    let mut read = |buffer: &mut [u8]| match args.get(2).as_object() {
        Some(_) => receive_with_descriptors(fd, buffer, &mut received_fds),
        None => descriptor::read_nonblocking(fd, buffer, None),
    };
    let chunk = READ_BUFFER.with_borrow_mut(|buffer| match read(&mut buffer[..max_size]) {
        Ok(0) => Ok(Value::NULL),
        Err(Errno::AGAIN) => Ok(Value::UNDEFINED),
        result => result.or_throw(cx, "read", &[]).and_then(|count| super::buffer::from_bytes(cx, &buffer[..count])),
    });
    for received_fd in received_fds {
        args.get(2).to_object(cx)?.push(cx, received_fd.into())?;
    }
    chunk
}

/// Parses an IP address, ignoring the zone of an IPv6 address.
fn parse_ip(text: &str) -> Option<IpAddr> {
    let is_zone_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-.:".contains(&byte);
    match text.split_once('%') {
        Some((address, zone)) if !zone.is_empty() && zone.bytes().all(is_zone_byte) => {
            address.parse::<Ipv6Addr>().ok().map(Into::into)
        }
        _ => text.parse().ok(),
    }
}

/// `address` is the path of a Unix socket if `port` is `None`.
fn parse_address(address: &str, port: Option<i32>) -> io::Result<SockAddr> {
    let Some(port) = port.map(|port| port as u16) else { return SockAddr::unix(address) };
    match (parse_ip(address).ok_or(Errno::INVAL)?, address.split_once('%')) {
        (IpAddr::V6(ip), Some((_, zone))) => {
            let name = std::ffi::CString::new(zone)?;
            // SAFETY: `name` is a valid C string.
            let scope_id = zone.parse().unwrap_or_else(|_| unsafe { libc::if_nametoindex(name.as_ptr()) });
            Ok(SocketAddrV6::new(ip, port, 0, scope_id).into())
        }
        (ip, _) => Ok(SocketAddr::new(ip, port).into()),
    }
}

fn create_socket(domain: Domain) -> io::Result<Socket> {
    let socket = Socket::new(domain, Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Starts connecting. The arguments are the address, the port, the local address and the local port.
fn connect(cx: &mut Context, args: Args) -> JsResult<RawFd> {
    let address = args.get(0).coerce_to_string(cx)?;
    let local_address = args.get(2).as_string().filter(|text| !text.is_empty()).map(|text| text.to_utf8(cx));
    let local_port = args.get(3).to_int32(cx)?;
    let address =
        parse_address(&address, args.get(1).as_number().map(|port| port as i32)).or_throw(cx, "connect", &[])?;
    let socket = create_socket(address.domain()).or_throw(cx, "connect", &[])?;
    if local_address.is_some() || local_port != 0 {
        let local_address = local_address.as_deref().unwrap_or(if address.is_ipv4() { "0.0.0.0" } else { "::" });
        parse_address(local_address, Some(local_port)).and_then(|address| socket.bind(&address)).or_throw(
            cx,
            "bind",
            &[],
        )?;
    }
    match socket.connect(&address) {
        Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => {}
        result => result.or_throw(cx, "connect", &[])?,
    }
    Ok(socket.into_raw_fd())
}

/// The arguments are the address, the port, the backlog, `ipv6Only` and `reusePort`.
fn create_listener(cx: &mut Context, args: Args) -> JsResult<RawFd> {
    let address = args.get(0).coerce_to_string(cx)?;
    let backlog = args.get(2).to_int32(cx)?;
    let listen = || -> io::Result<Socket> {
        let address = parse_address(&address, args.get(1).as_number().map(|port| port as i32))?;
        let socket = create_socket(address.domain())?;
        if !address.is_unix() {
            socket.set_reuse_address(true)?;
            socket.set_reuse_port(args.get(4).to_boolean())?;
        }
        if address.is_ipv6() {
            socket.set_only_v6(args.get(3).to_boolean())?;
        }
        socket.bind(&address)?;
        socket.listen(backlog)?;
        Ok(socket)
    };
    listen().or_throw(cx, "listen", &[]).map(IntoRawFd::into_raw_fd)
}

fn accept(listener: &Socket) -> io::Result<Option<RawFd>> {
    loop {
        match listener.accept() {
            Ok((socket, _)) => return Ok(Some(socket.into_raw_fd())),
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::Interrupted) => {}
            Err(error) => return Err(error),
        }
    }
}

/// Calls back with the addresses of a host, which are none if the lookup fails.
fn lookup_host(cx: &mut Context, args: Args) -> JsResult<()> {
    let host = args.get(0).coerce_to_string(cx)?;
    let resolve = move || -> Vec<String> {
        (host, 0).to_socket_addrs().into_iter().flatten().map(|address| address.ip().to_string()).collect()
    };
    let resource_type = ResourceType { name: "GetAddrInfoReqWrap", provider: "GETADDRINFOREQWRAP" };
    thread_pool::submit(cx, resource_type, args.get(1), resolve, |cx, callback, addresses| {
        let addresses = create_array(cx, addresses);
        callback.call(cx, Value::UNDEFINED, &[addresses]).map(drop)
    })
}
