//! Following a script's operators to each command's folder, input and output.

use super::{
    Command, Output, Word,
    folders::Folders,
    syntax::{Body, Construct, Operator, Script, Step},
};

pub fn commands(script: Script) -> Vec<Command> {
    let mut walk = Walk { commands: Vec::new() };
    let around = Around {
        piped_in: false,
        output: Output::Caller,
        background: false,
        conditional: false,
        negated: false,
    };
    walk.script(&script, Folders::start(), &around);
    walk.commands
}

/// What a command inherits from the constructs that enclose it.
#[derive(Clone, Copy)]
struct Around {
    piped_in: bool,
    output: Output,
    background: bool,
    conditional: bool,
    negated: bool,
}

/// The folders after success and after failure.
type Ends = (Folders, Folders);

fn either_way(folders: Folders) -> Ends {
    (folders.clone(), folders)
}

struct Walk {
    commands: Vec<Command>,
}

impl Walk {
    fn script(&mut self, script: &[Step], folders: Folders, around: &Around) -> Ends {
        let mut ends = either_way(folders);
        for list in script.split_inclusive(|step| matches!(step.then, Operator::Next | Operator::Background))
        {
            let folders = ends.0.or(ends.1);
            ends = if list.last().is_some_and(|step| step.then == Operator::Background) {
                self.list(list, folders.clone(), Around { background: true, ..*around });
                either_way(folders)
            } else {
                self.list(list, folders, *around)
            };
        }
        ends
    }

    /// Pipelines joined by `&&` and `||`.
    fn list(&mut self, list: &[Step], folders: Folders, mut around: Around) -> Ends {
        let (mut passed, mut failed) = (folders, Folders::default());
        let mut operator = Operator::And;
        for pipeline in list.split_inclusive(|step| step.then != Operator::Pipe) {
            let reached = std::mem::take(if operator == Operator::And { &mut passed } else { &mut failed });
            let ends = self.pipeline(pipeline, reached, &around);
            (passed, failed) = (passed.or(ends.0), failed.or(ends.1));
            operator = pipeline.last().map_or(operator, |step| step.then);
            around.conditional = true;
        }
        (passed, failed)
    }

    fn pipeline(&mut self, pipeline: &[Step], folders: Folders, around: &Around) -> Ends {
        if let [step] = pipeline {
            let (passed, failed) = self.step(step, folders, *around);
            return if step.negated { (failed, passed) } else { (passed, failed) };
        }
        for (index, step) in pipeline.iter().enumerate() {
            let output = if index + 1 < pipeline.len() { Output::Pipe } else { around.output };
            let piped_in = around.piped_in || index > 0;
            self.step(step, folders.clone(), Around { output, piped_in, ..*around });
        }
        either_way(folders)
    }

    fn step(&mut self, step: &Step, folders: Folders, mut around: Around) -> Ends {
        around.negated |= step.negated;
        for substitution in &step.substitutions {
            self.script(substitution, folders.clone(), &Around { output: Output::Substitution, ..around });
        }
        if !step.redirections.is_empty() && !matches!(step.body, Body::Simple { .. }) {
            // A group's files are opened before any `cd` inside it, so they get a command of their own.
            self.record(&[], &[], step, &folders, &around);
            around.piped_in |= step.redirections.iter().any(|it| it.covers(0));
            if step.redirections.iter().any(|it| it.covers(1)) {
                around.output = Output::Redirected;
            }
        }
        match &step.body {
            Body::Simple { assignments, words } => {
                self.record(assignments, words, step, &folders, &around);
                folders.after(words)
            }
            Body::Group(script) => self.script(script, folders, &around),
            Body::Subshell(script) => {
                self.script(script, folders.clone(), &around);
                either_way(folders)
            }
            Body::Control(construct, parts) => {
                let first = self.commands.len();
                let ends = self.control(parts, folders, &Around { conditional: true, ..around });
                enclose(&mut self.commands[first..], construct);
                ends
            }
        }
    }

    /// Parts that run in any order, any number of times: if one moves, no folder is known.
    fn control(&mut self, parts: &[Script], folders: Folders, around: &Around) -> Ends {
        let first = self.commands.len();
        let mut reached = folders.clone();
        for part in parts {
            let (passed, failed) = self.script(part, folders.clone(), around);
            reached = reached.or(passed).or(failed);
        }
        if reached == folders {
            return either_way(folders);
        }
        for command in &mut self.commands[first..] {
            (command.folder, command.fallback_folders) = (None, Vec::new());
        }
        either_way(Folders::unknown())
    }

    fn record(
        &mut self,
        assignments: &[(String, Word)],
        words: &[Word],
        step: &Step,
        folders: &Folders,
        around: &Around,
    ) {
        let (folder, fallback_folders) = folders.resolve();
        let &Around { piped_in, output, background, conditional, negated } = around;
        self.commands.push(Command {
            assignments: assignments.to_vec(),
            loop_values: step.loop_values.clone(),
            words: words.to_vec(),
            redirections: step.redirections.clone(),
            folder,
            fallback_folders,
            piped_in,
            output,
            background,
            conditional,
            looped: false,
            function: None,
            negated,
        });
    }
}

fn enclose(commands: &mut [Command], construct: &Construct) {
    let moves = commands.iter().any(|command| matches!(command.program(), Some("cd" | "pushd")));
    for command in commands {
        match construct {
            Construct::Branch => {}
            Construct::Loop => command.looped |= !moves || command.folder.is_some(),
            Construct::Function(name) => _ = command.function.get_or_insert_with(|| name.clone()),
        }
    }
}
