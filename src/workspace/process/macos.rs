//! Processes from libproc and `sysctl`.

use std::{ffi::OsString, ptr::null_mut};

use bstr::ByteSlice;

use super::Process;
use crate::model::os_string_of;

impl Process {
    /// `None` once it has ended, and for another user's.
    pub fn read(id: u32) -> Option<Self> {
        let size = size_of::<libc::proc_bsdinfo>() as i32;
        // SAFETY: a zeroed `proc_bsdinfo` is valid, and the call fills in no more than its size.
        let (filled, info) = unsafe {
            let mut info: libc::proc_bsdinfo = std::mem::zeroed();
            (
                libc::proc_pidinfo(id.cast_signed(), libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size),
                info,
            )
        };
        let name: Vec<_> =
            info.pbi_comm.iter().map(|it| it.cast_unsigned()).take_while(|&it| it != 0).collect();
        (filled == size && info.pbi_status != libc::SZOMB).then(|| Self {
            id,
            parent: info.pbi_ppid,
            program: name.to_str_lossy().into_owned(),
            started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        /// Ids end at 99,999.
        const MOST: usize = 100_000;
        let mut ids = vec![0_u32; MOST];
        // SAFETY: the call fills in no more bytes than it is told that the buffer has.
        let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), size_of_val(&*ids) as i32) };
        ids.truncate(usize::try_from(count).unwrap_or(0));
        ids.into_iter().filter(|&id| id != 0).filter_map(Self::read)
    }

    /// The variables follow them.
    pub fn arguments(&self) -> Option<Vec<String>> {
        Some(self.start_texts()?.to_str_lossy().split('\0').map(str::to_owned).collect())
    }

    /// The value with which it was started. The system's own programs do not tell.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        let texts = self.start_texts()?;
        let value =
            texts.rsplit_str("\0").find_map(|text| text.strip_prefix(name.as_bytes())?.strip_prefix(b"="));
        value.map(os_string_of)
    }

    /// The program, the arguments and the variables, each ended by a NUL.
    fn start_texts(&self) -> Option<Vec<u8>> {
        /// The system's limit for arguments and variables together.
        const MOST_BYTES: usize = 1 << 20;
        let mut request = [libc::CTL_KERN, libc::KERN_PROCARGS2, self.id.cast_signed()];
        let (mut bytes, mut length) = (vec![0_u8; MOST_BYTES], MOST_BYTES);
        // SAFETY: the call reads three numbers, and fills in no more than `length` bytes.
        let status = unsafe {
            libc::sysctl(request.as_mut_ptr(), 3, bytes.as_mut_ptr().cast(), &raw mut length, null_mut(), 0)
        };
        // The count of arguments comes first.
        bytes.get(size_of::<i32>()..length).filter(|_| status == 0).map(<[u8]>::to_vec)
    }
}
