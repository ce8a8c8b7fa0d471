//! What a probe's record says of a socket.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use bstr::ByteSlice;
use rustc_hash::FxHashSet;

use super::log::number;
use crate::{
    observe::calls::{
        Handler,
        network::{Binding, Holder},
    },
    workspace::sockets::can_bind,
};

/// Those that the run's probes saw bound. Whoever answers at another is taken for an outside service.
pub type Ports = FxHashSet<u16>;

/// `None` for a record that makes no sense.
pub fn handle(handler: &mut Handler, ports: &mut Ports, verb: &[u8], fields: &[&[u8]]) -> Option<()> {
    match (verb, fields) {
        (b"bind", [host, port, how]) => {
            handler.listen();
            let port = number(port)?;
            let address = SocketAddr::new(ip_of(host).unwrap_or(Ipv4Addr::UNSPECIFIED.into()), port);
            let (is_datagram, reuses_address) = (how.contains(&b'd'), how.contains(&b'r'));
            let was_free = can_bind(address, is_datagram, reuses_address);
            let binding = Binding { address, is_datagram, reuses_address, was_free };
            handler.tasks.network.bind(binding, || ports.contains(&port));
        }
        (b"bound", [port]) => _ = ports.insert(number(port)?),
        (b"bind-file", [path]) => {
            handler.listen();
            handler.bind_file(path);
        }
        (b"bind-name", [name]) => {
            handler.listen();
            handler.tasks.network.bind_name(name.to_str_lossy().into());
        }
        (b"connect", [socket, host, port]) => match (number(socket)?, ip_of(host), number(port)?) {
            (socket, Some(ip), port) => {
                let holder = || if ports.contains(&port) { Holder::Run } else { Holder::Nobody };
                handler.contact(socket, SocketAddr::new(ip, port), holder);
            }
            (socket, None, port) => handler.contact_name(Some(socket), format!("{}:{port}", host.as_bstr())),
        },
        (b"connect-file", [socket, path]) => handler.contact_file(number(socket)?, path),
        (b"connect-name", [socket, name]) => {
            handler.contact_name(Some(number(socket)?), name.to_str_lossy().into());
        }
        (b"lookup", [host]) if ip_of(host).is_some() => {}
        (b"lookup", [host]) => handler.contact_name(None, format!("the address of {}", host.as_bstr())),
        _ => return None,
    }
    Some(())
}

/// `None` for a name that only the network knows.
fn ip_of(host: &[u8]) -> Option<IpAddr> {
    match host {
        b"" => Some(Ipv4Addr::UNSPECIFIED.into()),
        b"localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        host => number(host).map(|ip: IpAddr| ip.to_canonical()),
    }
}
