//! Calls that bind or contact an address.

use std::io;

use bstr::ByteSlice;

use super::Handler;
use crate::model::bytes_of;
use crate::observe::inputs::found::{Found, Revealed};
use crate::observe::seccomp::{
    Call,
    network::{Address, HOSTS_REQUEST, is_user_database},
    syscalls::PLAIN,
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

    pub(super) fn own_socket(&mut self) {
        self.tasks.network.own_socket(self.call.task, self.call.args[0] as i32);
        self.trace.segments.note(|segment| segment.uses_sockets = true);
        self.trace.segments.listen();
    }

    pub(super) fn contact_name(&mut self, name: String) {
        self.tasks.network.contact_name(name.clone());
        self.note_contact(name);
    }

    fn note_contact(&mut self, address: String) {
        self.trace.segments.note(|segment| {
            segment.uses_sockets = true;
            segment.addresses.insert(address.clone());
        });
        if !self.trace.segments.current.is_empty() {
            let process = self.identity().process;
            self.tasks.runners.connect(process, self.call.args[0] as i32, address);
        }
    }

    pub(super) fn bind(&mut self) -> io::Result<()> {
        let Call { task, args, .. } = *self.call;
        self.own_socket();
        match self.address(args[1], args[2])? {
            Some(Address::Internet(address)) => self.tasks.network.bind(task, args[0] as i32, address),
            Some(Address::Named(name)) => self.tasks.network.bind_name(name),
            Some(Address::File(path)) => {
                // A socket's path has little room, so a longer workspace can be too long.
                let root = bytes_of(self.trace.context.setup.workspace.root());
                self.trace.needs_this_root |= path.starts_with(root);
                let place = self.place_of(PLAIN, path, false)?;
                self.create(place, u32::MAX);
            }
            None => {}
        }
        Ok(())
    }

    /// Whether or not a daemon answers, the answer follows these files.
    fn read_users(&mut self) -> io::Result<()> {
        for file in ["/etc/passwd", "/etc/group"] {
            if let Some((path, found)) = self.place_of(PLAIN, file.into(), true)? {
                self.see(&path, &found, Revealed::Read);
            }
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
            self.contact_name("the name service cache".into());
        }
        Ok(())
    }

    pub(super) fn contact(&mut self, address: u64, length: u64) -> io::Result<()> {
        match self.address(address, length)? {
            Some(Address::Internet(address)) => {
                self.tasks.network.contact(self.call.task, address);
                self.note_contact(address.to_string());
            }
            Some(Address::Named(name)) => self.contact_name(name),
            Some(Address::File(path)) => match self.place_of(PLAIN, path, true)? {
                Some((path, _)) if is_user_database(&path) => self.read_users()?,
                Some((path, Found::Special { .. })) if !self.trace.is_own(&path) => {
                    self.contact_name(path.as_bstr().to_string());
                }
                Some((path, found)) => self.see(&path, &found, Revealed::Kind),
                None => {}
            },
            None => {}
        }
        Ok(())
    }
}
