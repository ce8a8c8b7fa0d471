//! The programs that only read, and the flags and scripts with which they do more.

use super::{Effect, Execution, Reader, words::is_known};
use crate::command::{Arguments, listed};

/// No argument makes these write a file or run a program.
const ALWAYS: &str =
    ": [ [[ (( b2sum basename break cat cd cksum cmp column comm continue cut df diff dirname du echo
    egrep exit expand expr false fgrep fmt fold grep head hexdump id join jq ls md5sum nl nproc od paste pgrep
    popd printenv printf ps pushd pwd read readlink realpath return rev seq set sha1sum sha256sum sha512sum
    shasum shift sleep stat strings tac tail test tr true type uname unset wait wc whereis which whoami";

impl Reader<'_> {
    /// Whether `run` only reads.
    pub(super) fn read(&mut self, run: Execution) -> bool {
        if listed(ALWAYS, run.name()) {
            return true;
        }
        let options = |valued| Arguments::read(run.args, valued);
        let reads = match run.name() {
            "rg" => !options("-e -g -t -T").has("--pre --hostname-bin"),
            "fd" | "fdfind" => !options("-e -t -E").has("-x -X --exec --exec-batch"),
            "tree" => !options("-I -P -L").has("-o -R"),
            "file" => !options("").has("-C --compile"),
            "date" => !options("-d -r").has("-s --set"),
            // Its file is empty, new and temporary.
            "mktemp" => options("").has_only("-d --directory -q -u") && options("").operands.is_empty(),
            "base64" => !options("").has("-o --output"),
            "sort" => !options("-k -t").has("-o --output --compress-program"),
            "uniq" => options("-f -s -w").operands.len() < 2,
            "xxd" => options("-c -g -l -s").operands.len() < 2,
            "sed" => Sed::read(run.args).is_some_and(|sed| !sed.in_place && sed.is_plain),
            "awk" | "gawk" | "mawk" => {
                let options = options("-F -v");
                options.has_only("-F -v") && options.operands.first().is_some_and(|it| awk_only_prints(it))
            }
            _ => false,
        };
        if reads && !run.args.iter().all(|arg| is_known(arg)) {
            self.effects.push(Effect::Watched);
        }
        reads
    }
}

fn awk_only_prints(program: &str) -> bool {
    let redirects = program.split_once("print").is_some_and(|(_, rest)| rest.contains(['>', '|']));
    is_known(program) && !redirects && !["system", "getline", "@"].iter().any(|word| program.contains(word))
}

pub struct Sed<'a> {
    pub in_place: bool,
    /// Its script neither writes a file nor runs a command.
    pub is_plain: bool,
    pub files: Vec<&'a str>,
}

impl<'a> Sed<'a> {
    pub fn read(args: &'a [String]) -> Option<Self> {
        // The letters of the suffix in `-i.safe` are not flags.
        let mut options = Arguments::read(args, "-e --expression -f --file -l -.");
        // BSD sed takes the empty suffix of `-i ''` as an argument.
        options.operands.retain(|operand| !operand.is_empty());
        let mut scripts = options.values("-e --expression");
        let from_file = options.has("-f --file");
        let mut files = &options.operands[..];
        if scripts.is_empty() && !from_file {
            scripts.push(files.split_off_first()?);
        }
        Some(Self {
            in_place: options.has("-i -I --in-place"),
            is_plain: !from_file && scripts.iter().all(|script| scan_sed(script).is_some()),
            files: files.to_vec(),
        })
    }
}

/// `None` at a command that writes or executes, and at anything that is not understood.
fn scan_sed(script: &str) -> Option<()> {
    let mut rest = Some(script).filter(|script| is_known(script))?.chars();
    while let Some(command) = rest.next() {
        match command {
            '/' => skip_past('/', &mut rest)?,
            '\\' => skip_past(rest.next()?, &mut rest)?,
            's' | 'y' => {
                let delimiter = rest.next()?;
                skip_past(delimiter, &mut rest)?;
                skip_past(delimiter, &mut rest)?;
                let mut flags = rest.by_ref().take_while(|c| !";}\n".contains(*c));
                flags.all(|flag| flag.is_ascii_digit() || "gpiImM ".contains(flag)).then_some(())?;
            }
            'a' | 'i' | 'c' | 'r' | 'R' | '#' => drop(rest.find(|&c| c == '\n')),
            'b' | 't' | 'T' | ':' => drop(rest.find(|c| ";\n".contains(*c))),
            _ if command.is_ascii_digit() || "pPdDnNgGhHxqQlzF=IM;{}!,$~+ \t\n".contains(command) => {}
            _ => return None,
        }
    }
    Some(())
}

fn skip_past(delimiter: char, rest: &mut std::str::Chars) -> Option<()> {
    loop {
        match rest.next()? {
            '\\' => drop(rest.next()),
            found if found == delimiter => return Some(()),
            _ => {}
        }
    }
}
