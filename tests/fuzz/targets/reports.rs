//! What each runner prints for one test file.

use click::runners::suite::Output;

pub const COMMANDS: [&str; 2] = ["vitest run", "jest"];

#[derive(Clone, Debug)]
pub struct Group {
    pub name: String,
    pub passed: usize,
    pub failed: usize,
    /// A line that is part of each failure's message.
    pub message: String,
}

impl Group {
    pub fn output(&self, command: &str) -> Output {
        let (stdout, stderr) = match command.split(' ').next().unwrap() {
            "vitest" => self.vitest(),
            _ => (String::new(), self.jest()),
        };
        Output { stdout: stdout.into(), stderr: stderr.into(), exit: (self.failed > 0).into() }
    }

    fn total(&self) -> usize {
        self.passed + self.failed
    }

    fn counts(&self, separator: &str) -> String {
        let counts = [(self.failed, "failed"), (self.passed, "passed")].into_iter().filter(|it| it.0 > 0);
        counts.map(|(count, state)| format!("{count} {state}")).collect::<Vec<_>>().join(separator)
    }

    fn state(&self) -> &str {
        if self.failed > 0 { "failed" } else { "passed" }
    }

    /// A heading and a text for each failure, or nothing.
    fn failures(&self, heading: &str, each: impl Fn(usize) -> String) -> String {
        let texts: String = (1..=self.failed).map(each).collect();
        if texts.is_empty() { texts } else { format!("{heading}{texts}") }
    }

    fn vitest(&self) -> (String, String) {
        let Self { name, message, failed, .. } = self;
        let stdout = [
            format!("\n> app@1.0.0 test\n> vitest run\n\n\n RUN  v4.0.0 /app\n\n {name}.test.js 3ms\n\n"),
            format!(
                " Test Files  1 {} (1)\n      Tests  {} ({})\n",
                self.state(),
                self.counts(" | "),
                self.total()
            ),
            "   Start at  10:00:00\n   Duration  120ms\n\n".into(),
        ];
        let each = |at| format!(" FAIL  {name}.test.js > {name}_{at}\n{message}\n\n⎯⎯⎯[{at}/{failed}]⎯\n\n");
        (stdout.concat(), self.failures(&format!("\n⎯⎯⎯ Failed Tests {failed} ⎯⎯⎯\n\n"), each))
    }

    fn jest(&self) -> String {
        let Self { name, message, .. } = self;
        [
            format!("{} ./{name}.test.js\n", self.state()[..4].to_uppercase()),
            self.failures("", |at| format!("  ● {name}_{at}\n\n    {message}\n\n")),
            format!("\nTest Suites: 1 {}, 1 total\n", self.state()),
            format!("Tests:       {}, {} total\n", self.counts(", "), self.total()),
            "Snapshots:   0 total\nTime:        0.12 s\nRan all test suites.\n".into(),
        ]
        .concat()
    }
}
