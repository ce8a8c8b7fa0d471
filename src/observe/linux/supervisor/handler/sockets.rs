//! Calls that bind or contact an address.

use std::io;

use bstr::ByteSlice;

use super::Handler;
use crate::observe::linux::{
    Call,
    network::Address,
    syscalls::PLAIN,
    trace::{Found, Sight},
};

impl Handler<'_> {
    fn address(&self, address: u64, length: u64) -> io::Result<Option<Address>> {
        let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
        if address == 0 || bytes.is_empty() {
            return Ok(None);
        }
        self.call.task.read(address, &mut bytes)?;
        Ok(Address::parse(&bytes))
    }

    pub(super) fn bind(&mut self) -> io::Result<()> {
        let Call { task, args, .. } = *self.call;
        self.trace.network.own_socket(task, args[0] as i32);
        match self.address(args[1], args[2])? {
            Some(Address::Internet(address)) => self.trace.network.bind_port(address.port()),
            Some(Address::Named(name)) => self.trace.network.bind_name(name),
            Some(Address::File(path)) => {
                let place = self.place_of(PLAIN, path, false)?;
                self.create(place);
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn contact(&mut self, address: u64, length: u64) -> io::Result<()> {
        match self.address(address, length)? {
            Some(Address::Internet(address)) => self.trace.network.contact(self.call.task, address),
            Some(Address::Named(name)) => self.trace.network.contact_name(name),
            Some(Address::File(path)) => match self.place_of(PLAIN, path, true)? {
                Some((path, Found::Special { .. })) if !self.trace.is_own(&path) => {
                    self.trace.network.contact_name(path.as_bstr().to_string());
                }
                Some((path, found)) => self.see(&path, &found, Sight::Kind),
                None => {}
            },
            None => {}
        }
        Ok(())
    }
}
