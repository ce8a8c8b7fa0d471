//! Programs that gain privileges as they start, which `no_new_privs` forbids.

use std::{os::unix::fs::MetadataExt, path::Path};

use rustix::{
    fs::{StatVfsMountFlags, getxattr, statvfs},
    process::{getegid, geteuid},
};

/// Whether this program would start with another user, group or capability.
pub fn gains_privileges(program: &Path) -> bool {
    const SET_GROUP: u32 = libc::S_ISGID | libc::S_IXGRP;
    let Ok(found) = program.metadata() else { return false };
    let gains = (found.mode() & libc::S_ISUID != 0 && found.uid() != geteuid().as_raw())
        || (found.mode() & SET_GROUP == SET_GROUP && found.gid() != getegid().as_raw())
        || (!geteuid().is_root() && getxattr(program, "security.capability", &mut [0_u8; 0]).is_ok());
    gains && statvfs(program).is_ok_and(|mount| !mount.f_flag.contains(StatVfsMountFlags::NOSUID))
}
