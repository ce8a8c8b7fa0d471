//! The settings file: flat TOML, which the user and `click config` both edit.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use toml_edit::{Document, DocumentMut, Item, Value};

use super::{Home, Mode, Setting, Settings, files};

impl Home {
    pub fn config_file(&self) -> PathBuf {
        self.config_dir().join("config.toml")
    }

    /// The user's settings. A mistake costs only its own line, and is listed in `problems`.
    pub fn settings(&self) -> Settings {
        match files::read_text(&self.config_file()) {
            Ok(text) => {
                let Reading { mut settings, mistakes } = Reading::of(&text.unwrap_or_default());
                settings.problems = mistakes.iter().map(|mistake| self.describe(mistake)).collect();
                settings
            }
            Err(error) => Settings { problems: vec![error.to_string()], ..Settings::default() },
        }
    }

    /// The mode of workspaces that have none of their own; an error if that very line is wrong.
    pub fn default_mode(&self) -> anyhow::Result<Mode> {
        let text = files::read_text(&self.config_file())?.unwrap_or_default();
        let reading = Reading::of(&text);
        let sets_mode = |mistake: &&Mistake| {
            let line = text.lines().nth(mistake.line - 1).unwrap_or_default();
            line.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()) == Some("mode")
        };
        match reading.mistakes.iter().find(sets_mode) {
            Some(mistake) => Err(anyhow!(self.describe(mistake))),
            None => Ok(reading.settings.mode),
        }
    }

    /// Writes one setting, and leaves the rest of the file as it is.
    pub fn set(&self, setting: &Setting, text: &str) -> anyhow::Result<()> {
        let mut settings = Settings::default();
        setting.assign(&mut settings, text).map_err(anyhow::Error::msg)?;
        let mut value = setting.literal(&settings);
        self.edit(|document| {
            let key = spellings(document, setting).pop().unwrap_or_else(|| setting.name.to_owned());
            if let Some(old) = document.get(&key).and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            } else if document.is_empty() {
                // Comments in a file without keys are a heading, and belong above the first key.
                let heading = document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
                document.decor_mut().set_prefix(if heading.is_empty() { heading } else { heading + "\n" });
                document.set_trailing("");
            }
            document[&key] = Item::Value(value);
        })
    }

    /// Gives a setting its default again.
    pub fn unset(&self, setting: &Setting) -> anyhow::Result<()> {
        files::rewrite(&self.config_file(), |text| {
            // Whole lines go, so that the comments above them stay.
            let sets_it = |line: &str| line.parse().is_ok_and(|line| !spellings(&line, setting).is_empty());
            Ok(text.split_inclusive('\n').filter(|line| !sets_it(line)).collect())
        })
    }

    fn edit(&self, change: impl FnOnce(&mut DocumentMut)) -> anyhow::Result<()> {
        files::rewrite(&self.config_file(), |text| {
            let mut document = text
                .parse()
                .map_err(|error| anyhow!(self.describe(&Mistake::in_syntax(text, &error, 1))))
                .context("mend the settings file first")?;
            change(&mut document);
            Ok(document.to_string())
        })
    }

    fn describe(&self, mistake: &Mistake) -> String {
        format!("{}:{}: {}", self.config_file().display(), mistake.line, mistake.cause)
    }
}

/// The keys by which a document names a setting.
fn spellings(document: &DocumentMut, setting: &Setting) -> Vec<String> {
    let names_it = |key: &&str| Setting::named(key).is_ok_and(|named| named.name == setting.name);
    document.iter().map(|(key, _)| key).filter(names_it).map(str::to_owned).collect()
}

struct Mistake {
    line: usize,
    cause: String,
}

impl Mistake {
    fn in_syntax(text: &str, error: &toml_edit::TomlError, first_line: usize) -> Self {
        Self { line: first_line + lines_before(text, error.span()), cause: error.message().to_owned() }
    }
}

fn lines_before(text: &str, span: Option<std::ops::Range<usize>>) -> usize {
    text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count()
}

#[derive(Default)]
struct Reading {
    settings: Settings,
    mistakes: Vec<Mistake>,
}

impl Reading {
    fn of(text: &str) -> Self {
        let mut reading = Self::default();
        let Err(first) = reading.take(text, 1) else { return reading };
        // One slip must not switch every feature back on, so the other lines still count.
        for (line, number) in text.lines().zip(1..) {
            if let Err(mistake) = reading.take(line, number) {
                reading.mistakes.push(mistake);
            }
        }
        if reading.mistakes.iter().all(|mistake| mistake.line != first.line) {
            reading.mistakes.push(first);
        }
        reading
    }

    /// Takes the keys of `text`, unless its syntax is wrong.
    fn take(&mut self, text: &str, first_line: usize) -> Result<(), Mistake> {
        let document = Document::parse(text).map_err(|error| Mistake::in_syntax(text, &error, first_line))?;
        for (key, item) in document.iter() {
            if let Err(cause) = self.assign(key, item) {
                let line = first_line + lines_before(text, document.key(key).and_then(|key| key.span()));
                self.mistakes.push(Mistake { line, cause });
            }
        }
        Ok(())
    }

    fn assign(&mut self, key: &str, item: &Item) -> Result<(), String> {
        let text = match item.as_value() {
            Some(Value::String(text)) => text.value().clone(),
            Some(Value::Boolean(switch)) => switch.value().to_string(),
            Some(Value::Integer(number)) => number.value().to_string(),
            Some(other) => return Err(format!("{key}: a setting cannot be of type {}", other.type_name())),
            None => return Err(format!("{key}: settings are plain keys, outside any table")),
        };
        Setting::named(key)?.assign(&mut self.settings, &text)
    }
}
