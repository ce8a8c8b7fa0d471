//! Looking into a thread that waits for the supervisor.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use bstr::{BString, ByteSlice};

use crate::{
    observe::calls::{System, Task},
    workspace::Process,
};

const PAGE: u64 = 4096;
/// Well above the kernel's own limit for a path, since markers can be longer.
const LONGEST_TEXT: usize = 1 << 16;

/// Codex's sandbox denies `process_vm_readv`, which is the quicker way to read.
static USE_PROC_MEM: AtomicBool = AtomicBool::new(false);

/// Tells of the run's processes through `/proc`.
pub struct Kernel;

impl System for Kernel {
    fn own(&self) -> Task {
        Task(std::process::id())
    }

    fn process_of(&self, thread: Task) -> Task {
        thread.status().map_or(thread, |status| status.process)
    }

    fn lineage(&self, process: Task) -> Box<dyn Iterator<Item = Task>> {
        Box::new(Process::lineage(process.0).map(|process| Task(process.id)))
    }

    fn program(&self, task: Task) -> BString {
        task.program()
    }

    fn command_line(&self, process: Task) -> Vec<u8> {
        fs::read(format!("/proc/{}/cmdline", process.0)).unwrap_or_default()
    }

    fn working_folder(&self, task: Task) -> io::Result<Vec<u8>> {
        task.descriptor(libc::AT_FDCWD)
    }

    fn descriptor(&self, task: Task, number: i32) -> Option<Vec<u8>> {
        task.descriptor(number).ok()
    }

    fn process_link(&self, task: Task, name: &str) -> Option<Vec<u8>> {
        task.link(format_args!("{name}")).ok()
    }

    fn exists(&self, task: Task) -> bool {
        use rustix::process::{Pid, test_kill_process};
        Pid::from_raw(task.0 as i32).is_some_and(|id| test_kill_process(id) != Err(rustix::io::Errno::SRCH))
    }

    fn is_running(&self, process: Task) -> bool {
        process.status().is_some()
    }
}

impl Task {
    /// Fills `buffer`, which must not reach across a page that may be unmapped.
    pub fn read(self, address: u64, buffer: &mut [u8]) -> io::Result<()> {
        if !USE_PROC_MEM.load(Relaxed) {
            let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
            let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
            // SAFETY: the kernel writes at most `buffer.len()` bytes to `buffer`. The remote
            // address is only ever read by the kernel, in the other process.
            let read = unsafe { libc::process_vm_readv(self.0 as i32, &local, 1, &remote, 1, 0) };
            let error = io::Error::last_os_error();
            match (read, error.raw_os_error()) {
                (-1, Some(libc::EPERM | libc::ENOSYS | libc::EACCES)) => USE_PROC_MEM.store(true, Relaxed),
                (-1, _) => return Err(error),
                _ if read as usize == buffer.len() => return Ok(()),
                _ => return Err(io::Error::from_raw_os_error(libc::EFAULT)),
            }
        }
        // Opened anew each time: a kept descriptor would outlive an exec or the id's reuse.
        File::open(format!("/proc/{}/mem", self.0))?.read_exact_at(buffer, address)
    }

    pub fn read_u64(self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub fn write_u64(self, address: u64, value: u64) -> io::Result<()> {
        let memory = File::options().write(true).open(format!("/proc/{}/mem", self.0))?;
        memory.write_all_at(&value.to_ne_bytes(), address)
    }

    /// The NUL-terminated text at `address`.
    pub fn read_text(self, mut address: u64) -> io::Result<Vec<u8>> {
        let (mut text, mut chunk) = (Vec::new(), [0; 256]);
        while text.len() < LONGEST_TEXT {
            let length = (PAGE - address % PAGE).min(chunk.len() as u64);
            let chunk = &mut chunk[..length as usize];
            self.read(address, chunk)?;
            let end = memchr::memchr(0, chunk);
            text.extend_from_slice(&chunk[..end.unwrap_or(chunk.len())]);
            if end.is_some() {
                break;
            }
            address += length;
        }
        Ok(text)
    }

    /// The target of `/proc/ID/<name>`.
    pub fn link(self, name: std::fmt::Arguments) -> io::Result<Vec<u8>> {
        Ok(fs::read_link(format!("/proc/{}/{name}", self.0))?.into_os_string().into_encoded_bytes())
    }

    /// What a descriptor is open on: a path, or a text such as `pipe:[12]`.
    pub fn descriptor(self, number: i32) -> io::Result<Vec<u8>> {
        match number {
            libc::AT_FDCWD => self.link(format_args!("cwd")),
            _ => self.link(format_args!("fd/{number}")),
        }
    }

    /// The file name of the program that it runs.
    pub fn program(self) -> BString {
        let path = self.link(format_args!("exe")).unwrap_or_default();
        path.rsplit_str("/").next().unwrap_or_default().into()
    }

    /// Whether it is Node or CMake, or has loaded the event loop that they are built on.
    pub fn runs_libuv(self) -> bool {
        let mapped = || fs::read(format!("/proc/{}/maps", self.0)).unwrap_or_default();
        ["node", "electron", "cmake", "ctest"].iter().any(|name| self.program().starts_with_str(name))
            || ["/libuv.", "/uvloop/"].iter().any(|library| mapped().contains_str(library))
    }

    /// Whether a socket carries datagrams. The kernel gives its protocol as an attribute.
    pub fn is_datagram_socket(self, number: i32) -> bool {
        let (path, mut name) = (format!("/proc/{}/fd/{number}", self.0), [0; 32]);
        rustix::fs::getxattr(path, "system.sockprotoname", &mut name).is_ok() && name.starts_with(b"UDP")
    }

    /// `None` once it has ended.
    pub fn status(self) -> Option<Status> {
        let text = fs::read(format!("/proc/{}/status", self.0)).ok()?;
        let field = |name: &str| {
            text.lines().find_map(|line| line.strip_prefix(name.as_bytes())?.trim().to_str().ok())
        };
        field("State:").filter(|state| !state.starts_with(['Z', 'X']))?;
        Some(Status { process: Task(field("Tgid:")?.parse().ok()?) })
    }
}

pub struct Status {
    pub process: Task,
}

/// Stdin, and the other readable descriptors that a child would inherit, with what each is open on.
pub fn inherited_descriptors() -> Vec<(i32, Vec<u8>)> {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse::<i32>().ok());
    let is_readable_by_child = |&number: &i32| {
        // SAFETY: these requests take no pointer, and fail harmlessly on a closed descriptor.
        let (own, status) =
            unsafe { (libc::fcntl(number, libc::F_GETFD), libc::fcntl(number, libc::F_GETFL)) };
        number == 0 || (number > 2 && own == 0 && status & libc::O_ACCMODE != libc::O_WRONLY)
    };
    let this = Task(std::process::id());
    numbers
        .filter(is_readable_by_child)
        .filter_map(|number| Some((number, this.descriptor(number).ok()?)))
        .collect()
}
