//! Telling the run's own sockets from outside services.

use std::{
    collections::{BTreeMap, BTreeSet},
    net::{IpAddr, SocketAddr, UdpSocket},
};

use crate::{model::Condition, observe::inputs::conclude::Contacts};

/// Who accepts connections or datagrams on a local port.
#[derive(PartialEq, Eq)]
pub enum Holder {
    Nobody,
    Run,
    /// The run's own server takes this connection. Others may have the port at another address, or for datagrams.
    RunHere,
    Other,
}

pub struct Binding {
    pub address: SocketAddr,
    pub is_datagram: bool,
    pub reuses_address: bool,
    pub was_free: bool,
}

#[derive(Clone, Default)]
pub struct Network {
    /// The ports that the run asked for by number, and got.
    fixed_ports: BTreeSet<u16>,
    /// How its first attempt went at each address, for datagrams or not.
    binds: BTreeMap<(SocketAddr, bool), Condition>,
    pub(super) is_used: bool,
    /// Local ports at which one of its own sockets was seen to answer.
    answering: BTreeSet<u16>,
    /// Those of them that nobody else held.
    unshared: BTreeSet<u16>,
    names: BTreeSet<String>,
    /// Local addresses at which nothing answered yet: the run may be waiting for its own server.
    unanswered: BTreeSet<SocketAddr>,
    services: BTreeSet<String>,
}

impl Network {
    /// `is_own` says whether the run holds the port already, which says nothing of the machine.
    pub fn bind(&mut self, binding: Binding, is_own: impl FnOnce() -> bool) {
        let Binding { address, is_datagram, reuses_address, was_free } = binding;
        let port = address.port();
        if was_free || !(self.fixed_ports.contains(&port) || self.answering.contains(&port) || is_own()) {
            let bind =
                Condition::Bind { address: address.to_string(), is_datagram, reuses_address, was_free };
            self.binds.entry((address, is_datagram)).or_insert(bind);
        }
        self.fixed_ports.extend(Some(port).filter(|&port| was_free && port != 0));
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

    pub fn contact(&mut self, address: SocketAddr, holder: impl FnOnce() -> Holder) {
        // `getaddrinfo` connects a datagram socket to port 0 to learn a route, and sends nothing.
        if address.port() == 0 || self.services.contains(&address.to_string()) {
            return;
        }
        self.is_used = true;
        if !is_local(address.ip()) {
            self.services.insert(address.to_string());
        } else if !self.unshared.contains(&address.port()) {
            match holder() {
                Holder::Nobody => self.unanswered.insert(address),
                Holder::Run => {
                    self.unshared.insert(address.port());
                    self.answering.insert(address.port())
                }
                Holder::RunHere => self.answering.insert(address.port()),
                Holder::Other => self.services.insert(address.to_string()),
            };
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

/// Only an address of this machine can be bound.
fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified() || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}
