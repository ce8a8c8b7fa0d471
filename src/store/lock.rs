//! OS file locks, which die with their process.

use std::{
    fs::{File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{Store, folder};
use crate::model::Digest;

/// How long a writer waits for a lock that is only ever held briefly.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

/// Released when dropped.
pub struct Lock(File);

impl Lock {
    /// An exclusive lock on a file of the caller's own.
    pub fn at(path: &Path, patience: Duration) -> io::Result<Self> {
        Self::wait(path, File::try_lock, patience)
    }

    pub(super) fn shared(dir: &Path, name: &str, patience: Duration) -> io::Result<Self> {
        Self::wait(&dir.join(folder::LOCKS).join(name), File::try_lock_shared, patience)
    }

    pub(super) fn exclusive(dir: &Path, name: &str, patience: Duration) -> io::Result<Self> {
        Self::at(&dir.join(folder::LOCKS).join(name), patience)
    }

    /// Polls, because a blocking lock has no time limit and its holder may be suspended.
    fn wait(
        path: &Path,
        take: fn(&File) -> Result<(), TryLockError>,
        patience: Duration,
    ) -> io::Result<Self> {
        let file = folder::open_or_create(path)?;
        let start = Instant::now();
        loop {
            match take(&file) {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(folder::naming(path)(error)),
                Err(TryLockError::WouldBlock) if start.elapsed() >= patience => {
                    let message = format!("another process holds {}", path.display());
                    return Err(io::Error::new(io::ErrorKind::WouldBlock, message));
                }
                Err(TryLockError::WouldBlock) => {
                    let pause = start.elapsed() / 4;
                    std::thread::sleep(pause.clamp(Duration::from_micros(100), Duration::from_millis(4)));
                }
            }
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while a forked child, not yet executed, shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// The right to do a piece of work that two processes should not both do. Ends when dropped.
pub struct Claim {
    path: PathBuf,
    _lock: Lock,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}

impl Store {
    /// Takes the claim without waiting, or says who has it.
    pub fn claim(&self, name: Digest, holder: &str) -> io::Result<Result<Claim, String>> {
        self.ensure()?;
        let path = self.dir.join(folder::LOCKS).join(name.to_string());
        let signed = format!("{}\n{holder}", std::process::id());
        for _ in 0..8 {
            let mut lock = match Lock::at(&path, Duration::ZERO) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                taken => taken?,
            };
            // Truncating even an empty file makes ext4 write it out when it is closed.
            if lock.0.metadata()?.len() > 0 {
                lock.0.set_len(0)?;
            }
            lock.0.write_all(signed.as_bytes())?;
            // The last holder may have removed the file after it was opened here. Windows refuses
            // to read a locked file, which is proof enough that it is still there.
            let in_place = match std::fs::read(&path) {
                Ok(text) => text == signed.as_bytes(),
                Err(error) => !folder::is_absence(&error),
            };
            if in_place {
                return Ok(Ok(Claim { path, _lock: lock }));
            }
        }
        let text = std::fs::read_to_string(&path).unwrap_or_default();
        Ok(Err(text.split_once('\n').map_or("another process", |(_, holder)| holder).to_owned()))
    }
}
