//! Calls that bind or contact an address.

use std::io;

use super::Syscall;
use crate::observe::seccomp::{
    Call,
    network::{Address, HOSTS_REQUEST},
};

impl Syscall<'_> {
    fn address(&self, address: u64, length: u64) -> io::Result<Option<Address>> {
        let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
        if address == 0 || bytes.is_empty() {
            return Ok(None);
        }
        self.call.task.read(address, &mut bytes)?;
        Ok(Address::parse(&bytes))
    }

    pub(super) fn own_socket(&mut self) {
        self.own.sockets.own(self.call.task, self.call.args[0] as i32);
        self.handler.listen();
    }

    pub(super) fn bind(&mut self) -> io::Result<()> {
        let Call { task, args, .. } = *self.call;
        // Looking up a name or the interfaces binds a netlink socket, which is no server.
        let Some(address) = self.address(args[1], args[2])? else { return Ok(()) };
        self.own_socket();
        match address {
            Address::Internet(address) => {
                self.own.sockets.bind(&mut self.handler.tasks.network, task, args[0] as i32, address);
            }
            Address::Named(name) => self.handler.tasks.network.bind_name(name),
            Address::File(path) => self.handler.bind_file(&path),
        }
        Ok(())
    }

    /// nscd also looks up hosts, which is a question to the network.
    pub(super) fn send(&mut self, bytes: u64, length: u64) -> io::Result<()> {
        let mut request = [0; HOSTS_REQUEST.len()];
        if length == request.len() as u64 {
            self.call.task.read(bytes, &mut request)?;
        }
        if request == HOSTS_REQUEST {
            self.handler.contact_name(Some(self.call.args[0] as i32), "the name service cache".into());
        }
        Ok(())
    }

    pub(super) fn contact(&mut self, address: u64, length: u64) -> io::Result<()> {
        let (task, socket) = (self.call.task, self.call.args[0] as i32);
        match self.address(address, length)? {
            Some(Address::Internet(address)) => {
                self.handler.contact(socket, address, || self.own.sockets.holder(task, socket, address));
            }
            Some(Address::Named(name)) => self.handler.contact_name(Some(socket), name),
            Some(Address::File(path)) => self.handler.contact_file(socket, &path),
            None => {}
        }
        Ok(())
    }
}
