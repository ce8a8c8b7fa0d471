//! What a helper inside a runner tells the observer.
//!
//! A marker is a verb and its fields, each after a newline. Markers keep their place among a thread's
//! other calls, and they can only excuse events that the observer saw: a helper that fails to load
//! costs reuse and nothing else.

use bstr::{BString, ByteSlice};

use crate::{model::Filter, observe::Disturbance};

/// What a thread's calls stand for, until the matching [`Marker::End`].
#[derive(Clone, Debug)]
pub enum Scope {
    /// A runner is looking for files. A listing counts through the filter, and so does a stat,
    /// by existence alone. A file that is opened is an input all the same.
    Discovery(Filter),
    /// The import system is loading a module of the project's, which the helper follows by itself.
    Import,
    /// The project's own code runs within another scope.
    Strict,
}

#[derive(Debug)]
pub enum Marker {
    Hello,
    /// The helper has loaded. What the process listed before then, it listed for these names.
    Started(Filter),
    Begin(Scope),
    End,
    /// An earlier listing of this folder has been searched again, for these names.
    Seek(BString, Filter),
    /// The process is a test runner, and all that it has touched is its segment 0.
    Runner,
    /// From now on the runner's calls, and those of all below it, belong to this segment.
    Segment(u32),
    /// This process and all below it belong to this segment alone, beside whatever else the runner does.
    /// It says so again at its end.
    Lane(u32),
    /// From now on this thread works for this segment, beside what the runner's other workers do.
    Work(u32),
    /// The same for a copy of the runner, which has its memory and keeps its order.
    Copy(u32),
    /// This thread's own calls belong to another segment, until the matching [`Marker::Back`].
    Aside(u32),
    Back,
    /// The runner keeps files of its own at this path or below it, and no test depends on them.
    Scratch(BString),
    /// This file holds a question for the engine, and the call waits until it holds the answer.
    Ask(BString),
    /// The process used a time of the file or folder with this inode.
    Time(u64),
    /// The helper itself may have changed an outcome.
    Disturbed(Disturbance),
}

impl Marker {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut fields = text.split_str("\n");
        Some(match fields.next()? {
            b"hello" => Self::Hello,
            b"started" => Self::Started(filter(fields)?),
            b"discover" => Self::Begin(Scope::Discovery(filter(fields)?)),
            b"import" => Self::Begin(Scope::Import),
            b"strict" => Self::Begin(Scope::Strict),
            b"end" => Self::End,
            b"seek" => Self::Seek(fields.next()?.into(), filter(fields)?),
            b"runner" => Self::Runner,
            b"segment" => Self::Segment(fields.next()?.to_str().ok()?.parse().ok()?),
            b"lane" => Self::Lane(fields.next()?.to_str().ok()?.parse().ok()?),
            b"work" => Self::Work(fields.next()?.to_str().ok()?.parse().ok()?),
            b"copy" => Self::Copy(fields.next()?.to_str().ok()?.parse().ok()?),
            b"aside" => Self::Aside(fields.next()?.to_str().ok()?.parse().ok()?),
            b"back" => Self::Back,
            b"scratch" => Self::Scratch(fields.next()?.into()),
            b"ask" => Self::Ask(fields.next()?.into()),
            b"time" => Self::Time(fields.next()?.to_str().ok()?.parse().ok()?),
            b"disturbed" => {
                let (kind, what) = (fields.next()?, fields.next()?.to_str_lossy().into());
                Self::Disturbed(Disturbance {
                    what,
                    recurs: kind == b"always",
                    wants_every_test: kind == b"whole",
                })
            }
            _ => return None,
        })
    }
}

/// Each field is a letter and a pattern: `n` for a name, `m` for a module with any ending, `b` for
/// a name below, and `p` for a pruned folder.
fn filter<'a>(fields: impl Iterator<Item = &'a [u8]>) -> Option<Filter> {
    let mut filter = Filter::default();
    for field in fields {
        match field.split_first()? {
            (b'n', name) => filter.names.push(name.into()),
            (b'm', name) => filter.names.extend([name.into(), [name, b".*"].concat().into()]),
            (b'b', name) => filter.below.push(name.into()),
            (b'p', name) => filter.pruned.push(name.into()),
            _ => return None,
        }
    }
    Some(filter)
}
