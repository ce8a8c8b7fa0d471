//! Finding the workspace's and the home's own paths in a file, in any spelling that leads there.

use std::{borrow::Cow, path::Path};

use bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::model::{Places, bytes_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum System {
    Linux,
    MacOs,
    Windows,
}

pub struct Mentions {
    system: System,
    workspace: Vec<Finder<'static>>,
    home: Vec<Finder<'static>>,
}

impl Mentions {
    pub fn of(places: &Places) -> Self {
        let system = match std::env::consts::OS {
            "macos" => System::MacOs,
            "windows" => System::Windows,
            _ => System::Linux,
        };
        Self::on(system, &places.workspace, places.home.as_deref())
    }

    fn on(system: System, workspace: &Path, home: Option<&Path>) -> Self {
        let finders =
            |path: &[u8]| spellings(system, path).iter().map(|it| Finder::new(it).into_owned()).collect();
        let home = home.map(|home| finders(&[bytes_of(home), b"/".as_bstr()].map(|it| &**it).concat()));
        Self { system, workspace: finders(bytes_of(workspace)), home: home.unwrap_or_default() }
    }

    /// Whether the bytes name the workspace, and whether they name something in the home.
    pub fn search(&self, bytes: &[u8]) -> (bool, bool) {
        let text: Cow<[u8]> =
            if self.system == System::Linux { bytes.into() } else { bytes.to_ascii_lowercase().into() };
        let is_whole = |finder: &Finder| {
            let next = |at: usize| text.get(at + finder.needle().len());
            finder
                .find_iter(&text)
                .any(|at| !next(at).is_some_and(|next| next.is_ascii_alphanumeric() || b"-_".contains(next)))
        };
        (self.workspace.iter().any(is_whole), self.home.iter().any(|home| home.find(&text).is_some()))
    }
}

/// Texts of which each spelling of a resolved path holds one.
fn spellings(system: System, path: &[u8]) -> Vec<Vec<u8>> {
    let lower = path.to_ascii_lowercase();
    match system {
        System::Linux => vec![path.to_vec()],
        // `/tmp`, `/var` and `/etc` are links into `/private`.
        System::MacOs => vec![lower.strip_prefix(b"/private").unwrap_or(&lower).to_vec()],
        // The drive can be `C:` or Git Bash's `/c`, and a string in a program doubles its backslashes.
        System::Windows => {
            let below_drive = lower.split_once_str(":").map_or(&*lower, |(_, rest)| rest).replace("\\", "/");
            ["/", "\\", "\\\\"].map(|separator| below_drive.replace("/", separator)).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_system_is_found() {
        let windows =
            Mentions::on(System::Windows, r"C:\Users\Al\app".as_ref(), Some(r"C:\Users\Al".as_ref()));
        for text in
            [r"c:\users\al\app\src", r"'C:\\Users\\Al\\app'", "file:///C:/Users/Al/app/", "/c/Users/Al/app"]
        {
            assert_eq!(windows.search(text.as_bytes()), (true, true), "{text}");
        }
        assert_eq!(windows.search(br"C:\Users\Al\app2"), (false, true));
        assert_eq!(windows.search(br"C:\Users\Alma\app"), (false, false));

        let mac = Mentions::on(System::MacOs, "/private/tmp/App".as_ref(), None);
        for text in ["/private/tmp/App/src", "/tmp/app"] {
            assert_eq!(mac.search(text.as_bytes()), (true, false), "{text}");
        }
        let linux = Mentions::on(System::Linux, "/tmp/App".as_ref(), None);
        assert!(linux.search(b"/tmp/App").0 && !linux.search(b"/tmp/app").0);
    }
}
