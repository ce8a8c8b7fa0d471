//! Confines a checker, which is project code that runs outside the host's sandbox.
//!
//! Landlock forbids writes outside a scratch folder. Seccomp forbids sockets, and the changes to
//! files and processes that Landlock does not cover. Reading stays free.

use std::{
    collections::BTreeMap,
    path::Path,
    process::{Child, Command},
    sync::LazyLock,
    thread,
};

use anyhow::{anyhow, ensure};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// These have one number on every architecture, and are too new for the `libc` crate to name on all:
/// `fchmodat2`, `setxattrat`, `removexattrat` and `file_setattr`.
const NEWER_CALLS: [i64; 4] = [452, 463, 466, 469];

pub fn is_available() -> bool {
    static WORKS: LazyLock<bool> = LazyLock::new(|| confined(Path::new("/dev/null"), || Ok(())).is_ok());
    *WORKS
}

pub fn spawn(mut command: Command, scratch: &Path) -> anyhow::Result<Child> {
    if is_available() { confined(scratch, || Ok(command.spawn()?)) } else { Ok(command.spawn()?) }
}

/// Both restrictions bind one thread and what it starts, so the worker itself stays free.
fn confined<T: Send>(scratch: &Path, work: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    let restricted = || {
        restrict_writes(scratch)?;
        seccompiler::apply_filter(&filter()?)?;
        work()
    };
    thread::scope(|scope| scope.spawn(restricted).join()).map_err(|_| anyhow!("confinement failed"))?
}

fn restrict_writes(scratch: &Path) -> anyhow::Result<()> {
    let writes = AccessFs::from_write(ABI::V5);
    let status = Ruleset::default()
        .handle_access(writes)?
        .scope(Scope::from_all(ABI::V6))?
        .create()?
        .add_rules(path_beneath_rules([scratch, Path::new("/dev/null")], writes))?
        .restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced, "the kernel has no Landlock");
    Ok(())
}

fn filter() -> anyhow::Result<BpfProgram> {
    let mut forbidden = vec![
        libc::SYS_socket,
        libc::SYS_connect,
        libc::SYS_bind,
        libc::SYS_io_uring_setup,
        libc::SYS_ptrace,
        libc::SYS_process_vm_writev,
        libc::SYS_truncate,
        libc::SYS_fchmod,
        libc::SYS_fchmodat,
        libc::SYS_fchown,
        libc::SYS_fchownat,
        libc::SYS_utimensat,
        libc::SYS_setxattr,
        libc::SYS_lsetxattr,
        libc::SYS_fsetxattr,
        libc::SYS_removexattr,
        libc::SYS_lremovexattr,
        libc::SYS_fremovexattr,
    ];
    #[cfg(target_arch = "x86_64")]
    forbidden.extend([
        libc::SYS_chmod,
        libc::SYS_chown,
        libc::SYS_lchown,
        libc::SYS_utime,
        libc::SYS_utimes,
        libc::SYS_futimesat,
    ]);
    forbidden.extend(NEWER_CALLS);
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> =
        forbidden.into_iter().map(|call| (call, vec![])).collect();
    // Node.js talks to its children over stream pairs. A datagram pair could reach other sockets.
    let is_type = |kind: i32| {
        let condition =
            SeccompCondition::new(1, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(0xf), kind as u64)?;
        SeccompRule::new(vec![condition])
    };
    rules.insert(libc::SYS_socketpair, vec![is_type(libc::SOCK_DGRAM)?, is_type(libc::SOCK_RAW)?]);
    if cfg!(target_arch = "x86_64") {
        const X32: i64 = 0x4000_0000;
        rules.extend(rules.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    Ok(SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?
        .try_into()?)
}
