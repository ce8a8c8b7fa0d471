//! What the network allows at this moment.

use std::net::SocketAddr;

/// Whether a sandbox's filter refuses the calls that use a socket. No observer sees them then.
#[cfg(target_os = "linux")]
pub fn are_blocked() -> bool {
    use rustix::{
        io::Errno,
        net::{AddressFamily, SocketType, connect_unspec, socket},
    };
    // Dissolving an association that does not exist sends nothing.
    let tried = socket(AddressFamily::INET, SocketType::DGRAM, None).and_then(connect_unspec);
    matches!(tried, Err(Errno::PERM | Errno::ACCESS | Errno::NOSYS | Errno::AFNOSUPPORT))
}

#[cfg(not(target_os = "linux"))]
pub fn are_blocked() -> bool {
    false
}

/// Whether a socket with these properties could be bound to the address now.
#[cfg(unix)]
pub fn can_bind(address: SocketAddr, is_datagram: bool, reuses_address: bool) -> bool {
    use rustix::net::{AddressFamily, SocketType, bind, socket, sockopt};
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let tried = socket(family, if is_datagram { SocketType::DGRAM } else { SocketType::STREAM }, None);
    let tried = tried.and_then(|socket| {
        sockopt::set_socket_reuseaddr(&socket, reuses_address)?;
        bind(&socket, &address)
    });
    tried.is_ok()
}

#[cfg(not(unix))]
pub fn can_bind(address: SocketAddr, is_datagram: bool, _reuses_address: bool) -> bool {
    match is_datagram {
        true => std::net::UdpSocket::bind(address).is_ok(),
        false => std::net::TcpListener::bind(address).is_ok(),
    }
}
