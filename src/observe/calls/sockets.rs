//! Calls that listen at an address or contact one. `socket` is a descriptor.

use std::net::SocketAddr;

use bstr::ByteSlice;

use super::{Handler, network::Holder};
use crate::{
    model::bytes_of,
    observe::inputs::found::{Found, Revealed},
};

impl Handler<'_> {
    pub fn listen(&mut self) {
        self.tasks.network.is_used = true;
        self.trace.segments.note(|segment| segment.uses_sockets = true);
        self.trace.segments.listen();
    }

    pub fn bind_file(&mut self, path: &[u8]) {
        // A socket's path has little room, so a longer workspace can be too long.
        let root = bytes_of(self.trace.context.setup.workspace.root());
        self.trace.needs_this_root |= path.starts_with(root);
        let place = self.place(path, false);
        self.create(place, u32::MAX);
    }

    pub fn contact(&mut self, socket: i32, address: SocketAddr, holder: impl FnOnce() -> Holder) {
        self.tasks.network.contact(address, holder);
        self.note_contact(Some(socket), address.to_string());
    }

    pub fn contact_name(&mut self, socket: Option<i32>, name: String) {
        self.tasks.network.contact_name(name.clone());
        self.note_contact(socket, name);
    }

    pub fn contact_file(&mut self, socket: i32, path: &[u8]) {
        match self.place(path, true) {
            Some((path, _)) if is_user_database(&path) => self.read_users(),
            Some((path, Found::Special { .. })) if !self.trace.is_own(&path) => {
                self.contact_name(Some(socket), path.as_bstr().to_string());
            }
            Some((path, found)) => self.see(&path, &found, Revealed::Kind),
            None => {}
        }
    }

    fn note_contact(&mut self, socket: Option<i32>, address: String) {
        self.trace.segments.note(|segment| {
            segment.uses_sockets = true;
            segment.addresses.insert(address.clone());
        });
        if let Some(socket) = socket.filter(|_| !self.trace.segments.current.is_empty()) {
            let process = self.identity().process;
            self.tasks.runners.connect(self.system, process, socket, address);
        }
    }

    /// Whether or not a daemon answers, the answer follows these files.
    fn read_users(&mut self) {
        for file in ["/etc/passwd", "/etc/group"] {
            if let Some((path, found)) = self.place(file.as_bytes(), true) {
                self.see(&path, &found, Revealed::Read);
            }
        }
    }
}

/// Whether the socket at this path tells the C library about users and groups, as `/etc/passwd` does.
fn is_user_database(path: &[u8]) -> bool {
    path.ends_with(b"/run/nscd/socket")
        || path.starts_with(b"/run/systemd/userdb/")
        || path == b"/var/lib/sss/pipes/nss"
}
