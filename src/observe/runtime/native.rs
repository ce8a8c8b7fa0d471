//! Whether a native module can reach a file, a program or the network, by what it imports.

use std::{path::Path, sync::LazyLock};

use bstr::ByteSlice;
use object::{
    Object,
    read::{
        NameOrOrdinal,
        macho::{FatArch, MachOFatFile32},
    },
};
use regex::bytes::Regex;

/// The libraries whose functions are known by their names: the system's basic ones, and the interpreter.
const KNOWN_LIBRARIES: &str = r"(?ix-u) (^|/) (
    lib(c|m|dl|rt|pthread|util|gcc_s|stdc\+\+|c\+\+(abi)?|System|python[\d.]+t?) [.-] | ld-(linux|musl) | Python$
    | (kernel32|ucrtbase|msvcrt|(vcruntime|msvcp)\d+(_\d)?|python\d+t?|api-ms-win-(crt|core-synch)-.*)\.dll$
    | node\.exe$ )";

/// Functions that take a path or an address, start a program, or can find another function.
const REACHING: &str = r"(?x-u)
    ^_*(w|f|fre|p|s|ws|wf|l|dl|shm_|sem_|fts_|cat)?open(at|dir)?(64)?(_2|_s)?(\$|$)
    | ^_*(w|l|x|lx|fx)?stat(x|fs|vfs)?(32|64)?(i32|i64)?(\$|$) | ^_*fx?statat | ^_*(w|f|e|euid)?access
    | ^_*w?(readlink|realpath|canonicalize_file|scandir|glob|n?ftw|mkdir|mknod|mkfifo|rmdir|unlink|remove|rename
        |(sym)?link|creat(64)?$|truncate|l?chmod|l?chown|l?utime|mk[sdo]s*temp|tmpfile|l?[gs]etxattr|l?getattrlist
        |clonefile|copyfile|findfirst|exec[lv]|fexecve|posix_spawn|spawn[lv]|system(\$|$)|v?fork|clone|syscall|dlv?sym
        |socket|connect|getaddrinfo|gethostby|uv_(fs|spawn|tcp|udp|pipe|getaddr|dl))
    | fstream | filebuf | filesystem | _Fiopen | ^_*std_fs_
    | ^(Nt)?(Create(File|Process|Directory)|FindFirstFile|GetFileAttributes|(Delete|Move|Copy|Open)File
        |LoadLibrary|GetProcAddress|WinExec)";

/// Says how it can, as in `imports open64`. What cannot be judged can.
pub fn way_to_files(module: &Path) -> Option<String> {
    let judged = std::fs::read(module).ok().and_then(|bytes| judge(&bytes).ok());
    judged.unwrap_or_else(|| Some("cannot be read".into()))
}

fn judge(bytes: &[u8]) -> object::Result<Option<String>> {
    static PATTERNS: LazyLock<[Regex; 2]> =
        LazyLock::new(|| [KNOWN_LIBRARIES, REACHING].map(|it| Regex::new(it).expect("the pattern is valid")));
    let [known_libraries, reaching] = &*PATTERNS;
    if let Ok(universal) = MachOFatFile32::parse(bytes) {
        let parts = universal.arches().iter().map(|part| judge(part.data(bytes)?));
        return parts.filter_map(Result::transpose).next().transpose();
    }
    let file = object::File::parse(bytes)?;
    for import in file.imports()? {
        if let NameOrOrdinal::Name(name) = import?.name()
            && reaching.is_match(name)
        {
            return Ok(Some(format!("imports {}", name.as_bstr())));
        }
    }
    for library in file.import_libraries()? {
        let name = library?.name();
        if !known_libraries.is_match(name) {
            return Ok(Some(format!("needs {}", name.as_bstr())));
        }
    }
    Ok(bytes.contains_str(b"\xff Go buildinf:").then(|| "calls the system directly".into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_on_every_system() {
        let [known, reaching] = [KNOWN_LIBRARIES, REACHING].map(|it| Regex::new(it).unwrap());
        for name in "open64 __open_2 _fopen$DARWIN_EXTSN _wfopen __xstat64 _stat$INODE64 opendir dlsym statx \
            CreateFileW uv_fs_open connect _ZNSt14basic_ifstreamIcE execvp"
            .split(' ')
        {
            assert!(reaching.is_match(name.as_bytes()), "{name}");
        }
        for name in "pthread_create fwrite fstat PyModule_Create2 PyGILState_Ensure napi_open_handle_scope \
            GetSystemTimeAsFileTime _execute_onexit_table dyld_stub_binder trunc"
            .split(' ')
        {
            assert!(!reaching.is_match(name.as_bytes()), "{name}");
        }
        for name in ["libc.so.6", "/usr/lib/libSystem.B.dylib", "KERNEL32.dll", "python313.dll"] {
            assert!(known.is_match(name.as_bytes()), "{name}");
        }
        for name in ["libcurl.so.4", "libpq-1a2b.so.5", "WS2_32.dll", "@rpath/libmagic.dylib"] {
            assert!(!known.is_match(name.as_bytes()), "{name}");
        }
    }

    #[test]
    fn this_program_can_open_files() {
        assert!(way_to_files(&std::env::current_exe().unwrap()).is_some() || cfg!(target_env = "musl"));
        assert_eq!(way_to_files("Cargo.toml".as_ref()).unwrap(), "cannot be read");
    }
}
