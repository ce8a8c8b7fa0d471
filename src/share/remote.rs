//! Receipts on a git remote: `refs/click/<signer>` is a commit, without parents, of one bundle.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io::Seek,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, bail};
use bstr::ByteSlice;

use super::{
    Bundle, Export, Imported, Refusal, Selection, Withheld,
    git::{self, Git},
};
use crate::{
    model::{PublicKey, Receipt, Signed, Time},
    store::Store,
};

const REFS: &str = "refs/click/";
const FILE: &str = "receipts.bundle";
/// Below the size at which hosting services start to warn about a file.
const MAX_PUSHED_BYTES: u64 = 48 << 20;
/// Each lost race is another push that landed, so this is also how many can start at once.
const MAX_ATTEMPTS: u32 = 256;

pub struct Remote {
    root: PathBuf,
    git: Git,
    url: OsString,
}

#[derive(Debug, Default)]
pub struct Pushed {
    pub new: usize,
    /// All of the signer's receipts that the remote now holds.
    pub total: usize,
    pub withheld: Withheld,
    /// Why what the remote held was of no use.
    pub replaced: Option<Refusal>,
}

#[derive(Debug, Default)]
pub struct Pulled {
    pub imported: Imported,
    /// One signer's bad ref does not keep the others out.
    pub refused: Vec<anyhow::Error>,
}

/// The commit under each signer's ref.
type Heads = BTreeMap<PublicKey, String>;

impl Remote {
    pub fn for_pulling(root: &Path, name: &OsStr) -> anyhow::Result<Self> {
        Self::new(root, name, false)
    }

    pub fn for_pushing(root: &Path, name: &OsStr) -> anyhow::Result<Self> {
        Self::new(root, name, true)
    }

    fn new(root: &Path, name: &OsStr, to_push: bool) -> anyhow::Result<Self> {
        let git = Git::new(root)?;
        Ok(Self { root: root.to_owned(), url: git.url(name, to_push), git })
    }

    pub fn pull(&self, wanted: impl Fn(PublicKey) -> bool) -> anyhow::Result<Pulled> {
        let store = Store::open(&self.root);
        let mut pulled = Pulled::default();
        for (signer, commit) in self.fetch(&wanted)? {
            match self.bundle(&commit).and_then(|read| Ok(read?)) {
                Ok(bundle) => {
                    let Imported { new, known, signers } = bundle.import(&store)?;
                    pulled.imported.new += new;
                    pulled.imported.known += known;
                    for (signer, receipts) in signers {
                        *pulled.imported.signers.entry(signer).or_default() += receipts;
                    }
                }
                Err(error) => pulled.refused.push(error.context(format!("{REFS}{signer} was refused"))),
            }
        }
        Ok(pulled)
    }

    /// Merges the signer's selected receipts with those on the remote that started since `kept`.
    pub fn push(&self, signer: PublicKey, selection: &Selection, kept: Time) -> anyhow::Result<Pushed> {
        let _still = Store::open(&self.root).hold_still();
        let head = || Ok::<_, anyhow::Error>(self.fetch(&|key| key == signer)?.remove(&signer));
        let (mut old, mut failures) = (head()?, 0);
        for attempt in 0..MAX_ATTEMPTS {
            let (pushed, commit) = self.merge(signer, old.as_deref(), selection, kept)?;
            let Some(commit) = commit else { return Ok(pushed) };
            let Err(error) = self.replace(signer, old.as_deref(), &commit) else { return Ok(pushed) };
            let jitter = getrandom::u32().unwrap_or_default() % (50 << attempt.min(5));
            std::thread::sleep(Duration::from_millis(50 + u64::from(jitter)));
            let now = head()?;
            // A rival may hold the ref's lock and not have moved it yet.
            failures = if now == old { failures + 1 } else { 0 };
            if failures == 3 {
                return Err(error);
            }
            old = now;
        }
        bail!("other pushes with the same key kept landing first")
    }

    /// Makes the commit that should replace `old`, unless that would change nothing.
    fn merge(
        &self,
        signer: PublicKey,
        old: Option<&str>,
        selection: &Selection,
        kept: Time,
    ) -> anyhow::Result<(Pushed, Option<String>)> {
        let scratch = tempfile::Builder::new().prefix("click-push-").tempdir()?;
        let store = Store::open(scratch.path()).with_siblings(vec![self.root.clone()]);
        let unusable =
            || format!("cannot add to {REFS}{signer}; `git push REMOTE :{REFS}{signer}` deletes it");
        let (theirs, replaced) = match old.map(|old| self.bundle(old)).transpose().with_context(unusable)? {
            None => (Default::default(), None),
            Some(Ok(bundle)) => (bundle.import(&store).map(|_| bundle.signers)?, None),
            Some(Err(refusal @ (Refusal::Future | Refusal::Io(_)))) => {
                return Err(refusal).with_context(unusable);
            }
            Some(Err(refusal)) => (Default::default(), Some(refusal)),
        };
        let admits = |id, receipt: &Signed<Receipt>| {
            receipt.signer == signer
                && receipt.body.started >= kept
                && (theirs.contains_key(&id) || selection.admits(&receipt.body))
        };
        let export = Export::within(&self.root, &store, admits, selection.with_output, MAX_PUSHED_BYTES)?;
        let new = export.receipts.iter().filter(|id| !theirs.contains_key(id)).count();
        let total = export.receipts.len();
        let pushed = Pushed { new, total, withheld: export.withheld, replaced };

        let bundle = git::input(|file| export.write(file))?;
        let blob = self.git.make(&["hash-object", "-w", "--no-filters", "--stdin"], bundle)?;
        let unchanged = match old {
            Some(old) => {
                git::run(&mut self.git.command(&["rev-parse", &format!("{old}:{FILE}")]))? == blob.as_bytes()
            }
            None => total == 0,
        };
        if unchanged {
            return Ok((pushed, None));
        }
        let tree = self.git.make(&["mktree"], git::text_input(&format!("100644 blob {blob}\t{FILE}\n"))?)?;
        let commit =
            self.git.make(&["commit-tree", "--no-gpg-sign", &tree], git::text_input("Click receipts\n")?)?;
        Ok((pushed, Some(commit)))
    }

    /// Moves the signer's ref only if it is still at `old`.
    fn replace(&self, signer: PublicKey, old: Option<&str>, commit: &str) -> anyhow::Result<()> {
        let mut push =
            self.git.command(&["push", "--quiet", "--no-verify", "--no-follow-tags", "--no-signed"]);
        push.arg("--recurse-submodules=no");
        push.arg(format!("--force-with-lease={REFS}{signer}:{}", old.unwrap_or_default()));
        git::run(push.arg("--").arg(&self.url).arg(format!("{commit}:{REFS}{signer}"))).map(drop)
    }

    fn heads(&self, wanted: &dyn Fn(PublicKey) -> bool) -> anyhow::Result<Heads> {
        let mut list = self.git.command(&["ls-remote", "--refs", "--"]);
        let listed = git::run(list.arg(&self.url).arg(format!("{REFS}*")))?;
        let parse = |line: &[u8]| {
            let (commit, name) = line.to_str().ok()?.split_once('\t')?;
            let signer: PublicKey = name.strip_prefix(REFS)?.parse().ok()?;
            (wanted(signer) && name.ends_with(&signer.to_string())).then(|| (signer, commit.to_owned()))
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// Brings in the wanted refs' commits. As no local ref records what came, a push that lands
    /// between the listing and the fetch means another round.
    fn fetch(&self, wanted: &dyn Fn(PublicKey) -> bool) -> anyhow::Result<Heads> {
        let mut heads = self.heads(wanted)?;
        for _ in 0..MAX_ATTEMPTS {
            if heads.is_empty() {
                return Ok(heads);
            }
            let names: String = heads.keys().map(|signer| format!("{REFS}{signer}\n")).collect();
            let mut fetch = self.git.command(&["fetch", "--quiet", "--stdin", "--no-tags", "--no-prune"]);
            fetch.args(["--no-write-fetch-head", "--no-write-commit-graph", "--no-auto-gc"]);
            fetch.args(["--recurse-submodules=no", "--"]).arg(&self.url).stdin(git::text_input(&names)?);
            let fetched = git::run(&mut fetch);
            let arrived =
                |commit: &String| git::run(&mut self.git.command(&["cat-file", "-e", commit])).is_ok();
            if fetched.is_ok() && heads.values().all(arrived) {
                return Ok(heads);
            }
            if std::mem::replace(&mut heads, self.heads(wanted)?) == heads {
                fetched?;
                bail!("git did not fetch what the remote lists");
            }
        }
        bail!("the remote's receipts kept changing while they were fetched")
    }

    /// The outer error is git's, and says nothing of the bundle.
    fn bundle(&self, commit: &str) -> anyhow::Result<Result<Bundle, Refusal>> {
        let mut file = tempfile::tempfile()?;
        git::run(
            self.git.command(&["cat-file", "blob", &format!("{commit}:{FILE}")]).stdout(file.try_clone()?),
        )?;
        file.rewind()?;
        Ok(Bundle::read(file))
    }
}
