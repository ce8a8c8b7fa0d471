//! The data of a cause that version 1 stored as words, such as `a, b and 2 more (a remark)`.

use crate::model::{Anchor, Cause, Detail, Reason, StoredPath};

/// The words stay as they were: data that would be shown in other words is not taken.
pub(super) fn typed(reason: Reason, text: &str) -> Cause {
    use Reason::*;
    let detail = match reason {
        _ if text.is_empty() => Detail::None,
        InputChanged | WorkspaceChanged | OutputChanged | ChangedDuringRun => paths(text),
        EnvironmentChanged => Detail::Variables(text.split(", ").map(Into::into).collect()),
        ExternalService => Detail::Address(text.into()),
        _ => return reason.because(text),
    };
    if detail.to_string() == text { reason.about(detail) } else { reason.because(text) }
}

fn paths(text: &str) -> Detail {
    let remarked = text.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
    let (list, remark) = remarked.map_or((text, None), |(list, remark)| (list, Some(remark)));
    if let Some(name) = remark.and_then(|remark| remark.strip_prefix("function ")) {
        return Detail::Function { path: path(list), name: name.into() };
    }
    let counted = list.strip_suffix(" more").and_then(|rest| rest.rsplit_once(" and "));
    let (named, more) =
        counted.and_then(|(named, more)| Some((named, more.parse().ok()?))).unwrap_or((list, 0));
    Detail::Paths { first: named.split(", ").map(path).collect(), more, remark: remark.map(Into::into) }
}

fn path(shown: &str) -> StoredPath {
    let (anchor, path) = match shown {
        "." => (Anchor::Workspace, ""),
        _ if let Some(rest) = shown.strip_prefix("~/") => (Anchor::Home, rest),
        _ if let Some(rest) = shown.strip_prefix("$TMPDIR/") => (Anchor::Temp, rest),
        _ if shown.starts_with('/') => (Anchor::Absolute, shown),
        _ => (Anchor::Workspace, shown),
    };
    StoredPath { anchor, path: path.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_give_their_subjects_and_are_shown_as_they_were() {
        for (reason, text, subjects) in [
            (Reason::InputChanged, "", &[][..]),
            (Reason::InputChanged, "b.py, ~/c.py and 2 more", &["b.py", "~/c.py"]),
            (Reason::InputChanged, "b.py (whole files count: a (new) tracer)", &["b.py"]),
            (Reason::InputChanged, "a.py (function Cart.add)", &["a.py"]),
            (Reason::InputChanged, "this and no more", &["this and no more"]),
            (Reason::InputChanged, "a and 0 more", &["a and 0 more"]),
            (Reason::EnvironmentChanged, "CI, TZ", &["CI", "TZ"]),
            (Reason::ExternalService, "127.0.0.1:5432", &["127.0.0.1:5432"]),
        ] {
            let detail = typed(reason, text).detail;
            assert_eq!(detail.to_string(), text);
            assert_eq!(detail.subjects(), subjects);
        }
    }
}
