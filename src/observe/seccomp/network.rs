//! Telling the run's own sockets from outside services.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket},
};

use bstr::ByteSlice;

use super::task::Task;
use crate::{model::Condition, observe::inputs::conclude::Contacts, workspace::sockets::can_bind};

/// What glibc first sends to nscd when it looks a host up: version 2, `GETFDHST`, and the database's name.
pub const HOSTS_REQUEST: &[u8] = b"\x02\0\0\0\x0d\0\0\0\x06\0\0\0hosts\0";

/// Whether the socket at this path tells the C library about users and groups, as `/etc/passwd` does.
pub fn is_user_database(path: &[u8]) -> bool {
    path.ends_with(b"/run/nscd/socket")
        || path.starts_with(b"/run/systemd/userdb/")
        || path == b"/var/lib/sss/pipes/nss"
}

pub enum Address {
    Internet(SocketAddr),
    /// A Unix socket's path, perhaps relative.
    File(Vec<u8>),
    /// An abstract Unix socket, or an address of a family that Click does not know.
    Named(String),
}

impl Address {
    /// Reads a `sockaddr`. There is nothing to note for the kernel's own netlink, or for no address.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let internet =
            |ip: IpAddr| Some(Self::Internet(SocketAddr::new(ip, u16::from_be_bytes(*rest.first_chunk()?))));
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNSPEC | libc::AF_NETLINK | libc::AF_ALG => None,
            libc::AF_INET => internet(Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?).into()),
            libc::AF_INET6 => internet(Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?).to_canonical()),
            libc::AF_UNIX => match rest.split_first()? {
                (0, name) => Some(Self::Named(format!(
                    "@{}",
                    name.trim_end_with(|letter| letter == '\0').escape_bytes()
                ))),
                _ => Some(Self::File(rest.split_str("\0").next()?.to_vec())),
            },
            family => Some(Self::Named(format!("a socket of family {family}"))),
        }
    }
}

#[derive(Clone, Default)]
pub struct Network {
    /// The inodes of the sockets that the run bound or listened on.
    sockets: BTreeSet<u64>,
    /// Those of its sockets that have `SO_REUSEADDR`.
    reusing: BTreeSet<u64>,
    /// The ports that it asked for by number.
    fixed_ports: BTreeSet<u16>,
    /// How its first attempt went at each address, for datagrams or not.
    binds: BTreeMap<(SocketAddr, bool), Condition>,
    is_used: bool,
    /// Local ports at which one of its own sockets was seen to answer.
    answering: BTreeSet<u16>,
    names: BTreeSet<String>,
    /// Local addresses at which nothing answered yet: the run may be waiting for its own server.
    unanswered: BTreeSet<SocketAddr>,
    services: BTreeSet<String>,
}

impl Network {
    pub fn own_socket(&mut self, task: Task, descriptor: i32) {
        self.is_used = true;
        self.sockets.extend(socket_inode(task, descriptor));
    }

    pub fn reuse_address(&mut self, task: Task, descriptor: i32) {
        self.reusing.extend(socket_inode(task, descriptor));
    }

    /// The observer gets no results, so it tries the address itself just before the run does.
    pub fn bind(&mut self, task: Task, descriptor: i32, address: SocketAddr) {
        let port = address.port();
        // A port that the run holds already says nothing of the machine.
        let is_own = || holders(task, port).iter().any(|holder| self.sockets.contains(holder));
        let is_datagram = task.is_datagram_socket(descriptor);
        if !self.binds.contains_key(&(address, is_datagram)) {
            let reuses_address = socket_inode(task, descriptor).is_some_and(|it| self.reusing.contains(&it));
            let was_free = can_bind(address, is_datagram, reuses_address);
            if was_free || !(is_own() || self.fixed_ports.contains(&port) || self.answering.contains(&port)) {
                let bind =
                    Condition::Bind { address: address.to_string(), is_datagram, reuses_address, was_free };
                self.binds.insert((address, is_datagram), bind);
            }
        }
        self.fixed_ports.extend(Some(port).filter(|&port| port != 0));
    }

    pub fn bind_name(&mut self, name: String) {
        self.names.insert(name);
    }

    pub fn contact_name(&mut self, name: String) {
        self.is_used = true;
        if !self.names.contains(&name) {
            self.services.insert(name);
        }
    }

    pub fn contact(&mut self, task: Task, address: SocketAddr) {
        // `getaddrinfo` connects a datagram socket to port 0 to learn a route, and sends nothing.
        if address.port() == 0 || self.services.contains(&address.to_string()) {
            return;
        }
        self.is_used = true;
        if !is_local(address.ip()) {
            self.services.insert(address.to_string());
        } else if !self.answering.contains(&address.port()) {
            let holders = holders(task, address.port());
            if holders.is_empty() {
                self.unanswered.insert(address);
            } else if holders.is_subset(&self.sockets) {
                self.answering.insert(address.port());
            } else {
                self.services.insert(address.to_string());
            }
        }
    }

    pub fn contacts(&self) -> Contacts {
        let is_own = |port| self.fixed_ports.contains(&port) || self.answering.contains(&port);
        let down = self.unanswered.iter().filter(|address| !is_own(address.port()));
        let services: BTreeSet<_> =
            self.services.iter().cloned().chain(down.map(SocketAddr::to_string)).collect();
        Contacts {
            conditions: self
                .is_used
                .then_some(Condition::Sockets)
                .into_iter()
                .chain(self.binds.values().cloned())
                .collect(),
            services,
        }
    }
}

fn socket_inode(task: Task, descriptor: i32) -> Option<u64> {
    let link = task.descriptor(descriptor).ok()?;
    link.strip_prefix(b"socket:[")?.strip_suffix(b"]")?.to_str().ok()?.parse().ok()
}

/// Only an address of this machine can be bound.
fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified() || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}

/// The inodes of the sockets that accept connections or datagrams on a port, where `task` is.
fn holders(task: Task, port: u16) -> BTreeSet<u64> {
    const LISTENING: &str = "0A";
    const UNCONNECTED: &str = "07";
    let (mut holders, suffix) = (BTreeSet::new(), format!(":{port:04X}"));
    for (table, wanted) in
        [("tcp", LISTENING), ("tcp6", LISTENING), ("udp", UNCONNECTED), ("udp6", UNCONNECTED)]
    {
        let text = fs::read_to_string(format!("/proc/{}/net/{table}", task.0)).unwrap_or_default();
        for line in text.lines().skip(1) {
            if let [_, local, _, state, _, _, _, _, _, inode, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
                && local.ends_with(&suffix)
                && state == wanted
            {
                holders.extend(inode.parse::<u64>());
            }
        }
    }
    holders
}
