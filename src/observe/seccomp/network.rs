//! Addresses and sockets, as the kernel shows them.

use std::{
    collections::{BTreeSet, VecDeque},
    fs,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
};

use bstr::ByteSlice;
use rustix::{
    net::{getsockname, sockopt},
    process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open},
};

use crate::{
    observe::calls::{
        Task,
        network::{Binding, Holder, Network},
    },
    workspace::sockets::can_bind,
};

/// What glibc first sends to nscd when it looks a host up: version 2, `GETFDHST`, and the database's name.
pub const HOSTS_REQUEST: &[u8] = b"\x02\0\0\0\x0d\0\0\0\x06\0\0\0hosts\0";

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

#[derive(Default)]
pub struct Sockets {
    /// The inodes of the sockets that the run bound or listened on.
    own: BTreeSet<u64>,
    /// Those of its sockets that have `SO_REUSEADDR`.
    reusing: BTreeSet<u64>,
    /// The descriptors of the last few of its own, the newest first.
    recent: VecDeque<(Task, i32)>,
}

impl Sockets {
    pub fn own(&mut self, task: Task, descriptor: i32) {
        const RECENT: usize = 4;
        if socket_inode(task, descriptor).is_some_and(|inode| self.own.insert(inode)) {
            self.recent.truncate(RECENT - 1);
            self.recent.push_front((task, descriptor));
        }
    }

    pub fn reuse_address(&mut self, task: Task, descriptor: i32) {
        self.reusing.extend(socket_inode(task, descriptor));
    }

    /// The observer gets no results, so it tries the address itself just before the run does.
    pub fn bind(&self, network: &mut Network, task: Task, descriptor: i32, address: SocketAddr) {
        let is_datagram = task.is_datagram_socket(descriptor);
        let reuses_address = socket_inode(task, descriptor).is_some_and(|it| self.reusing.contains(&it));
        let was_free = can_bind(address, is_datagram, reuses_address);
        let is_own = || !holders(task, address.port()).is_disjoint(&self.own);
        network.bind(Binding { address, is_datagram, reuses_address, was_free }, is_own);
    }

    pub fn holder(&self, task: Task, descriptor: i32, address: SocketAddr) -> Holder {
        // The kernel takes milliseconds to list its sockets, and a suite may start a server for each test.
        let network_of = |task: Task| fs::read_link(format!("/proc/{}/ns/net", task.0)).ok();
        let is_its_server = |&(owner, listener): &(Task, i32)| {
            self.alone_accepts(owner, listener, address) == Some(true)
                && network_of(owner) == network_of(task)
        };
        if !task.is_datagram_socket(descriptor) && self.recent.iter().any(is_its_server) {
            return Holder::RunHere;
        }
        match holders(task, address.port()) {
            holders if holders.is_empty() => Holder::Nobody,
            holders if holders.is_subset(&self.own) => Holder::Run,
            _ => Holder::Other,
        }
    }

    /// Whether this descriptor is the run's own listener, and every connection to the address goes to it.
    fn alone_accepts(&self, owner: Task, descriptor: i32, address: SocketAddr) -> Option<bool> {
        let process = Pid::from_raw(owner.status()?.process.0.try_into().ok()?)?;
        let process = pidfd_open(process, PidfdFlags::empty()).ok()?;
        let socket = pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty()).ok()?;
        let bound = SocketAddr::try_from(getsockname(&socket).ok()?).ok()?;
        let covers = match bound.ip() {
            ip if !ip.is_unspecified() => ip == address.ip(),
            IpAddr::V4(_) => address.is_ipv4(),
            IpAddr::V6(_) => address.is_ipv6() || !sockopt::ipv6_v6only(&socket).ok()?,
        };
        Some(
            covers
                && bound.port() == address.port()
                && self.own.contains(&rustix::fs::fstat(&socket).ok()?.st_ino)
                && sockopt::socket_acceptconn(&socket).ok()?
                && !sockopt::socket_reuseport(&socket).ok()?,
        )
    }
}

fn socket_inode(task: Task, descriptor: i32) -> Option<u64> {
    let link = task.descriptor(descriptor).ok()?;
    link.strip_prefix(b"socket:[")?.strip_suffix(b"]")?.to_str().ok()?.parse().ok()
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
