//! The interpreters that the kernel opens for a program, with no system call to show it.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

use bstr::ByteSlice;

/// The path after a script's `#!`, or an ELF program's dynamic loader.
pub fn interpreter_of(program: &Path) -> Option<Vec<u8>> {
    let mut file = File::open(program).ok()?;
    // The kernel looks at this many bytes.
    let mut head = [0; 256];
    let length = file.read(&mut head).ok()?;
    match head[..length].strip_prefix(b"#!") {
        Some(line) => Some(line.lines().next()?.fields().next()?.to_vec()),
        None if head.starts_with(b"\x7fELF\x02\x01") => elf_loader(&file, &head),
        // A program of another class makes calls of a foreign ABI, which are a gap of their own.
        None => None,
    }
}

fn elf_loader(file: &File, header: &[u8]) -> Option<Vec<u8>> {
    const PT_INTERP: u64 = 3;
    const LONGEST_PATH: u64 = 4096;
    let read_at = |bytes: &mut [u8], offset| {
        let mut file = file;
        file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(bytes))
    };
    let field = |bytes: &[u8], at: usize, size: usize| {
        bytes[at..at + size].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
    };
    let (table, entry_size, entries) = (field(header, 32, 8), field(header, 54, 2), field(header, 56, 2));
    let segment = (0..entries).find_map(|index| {
        let mut segment = [0; 56];
        read_at(&mut segment, table.checked_add(index * entry_size)?).ok()?;
        (field(&segment, 0, 4) == PT_INTERP).then_some(segment)
    })?;
    let mut path = vec![0; field(&segment, 32, 8).min(LONGEST_PATH) as usize];
    read_at(&mut path, field(&segment, 8, 8)).ok()?;
    Some(path.split_str("\0").next()?.to_vec())
}
