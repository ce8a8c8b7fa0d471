//! What a settings file says, and what to assume where that cannot be told.

use toml_edit::{Document, Item, Value};

use super::{Setting, Settings};

pub(super) struct Mistake {
    pub line: usize,
    pub cause: String,
    /// The settings that the line is about. Empty if it could be about any.
    pub names: Vec<&'static str>,
}

impl Mistake {
    pub fn in_syntax(text: &str, error: &toml_edit::TomlError, first_line: usize) -> Self {
        let before = lines_before(text, error.span());
        let line = text.lines().nth(before).unwrap_or_default();
        let cause = match line.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            true => "it is not UTF-8 text; save the file as UTF-8",
            false => error.message(),
        };
        let name = |word: &str| Setting::named(word).ok().map(|setting| setting.name);
        let starts_with_key = words(line).next().and_then(name).is_some();
        let names = words(line).filter_map(name).filter(|_| starts_with_key).collect();
        Self { line: first_line + before, cause: cause.to_owned(), names }
    }
}

/// The words outside comments. A lone carriage return may have been meant to end one.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.split(['\r', '\n']).filter_map(|line| line.split('#').next());
    code.flat_map(|code| code.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)))
        .filter(|word| !word.is_empty())
}

fn lines_before(text: &str, span: Option<std::ops::Range<usize>>) -> usize {
    text.bytes().take(span.map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count()
}

#[derive(Default)]
pub(super) struct Reading {
    pub settings: Settings,
    pub mistakes: Vec<Mistake>,
    given: Vec<&'static str>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let mut reading = Self::default();
        if let Err(first) = reading.take(text, 1) {
            // The other lines still count.
            for (line, number) in text.lines().zip(1..) {
                if let Err(mistake) = reading.take(line, number) {
                    reading.mistakes.push(mistake);
                }
            }
            if reading.mistakes.is_empty() {
                reading.mistakes.push(first);
            }
        }
        let careful = Settings::careful();
        for setting in Setting::ALL {
            // A mode that cannot be read may have been Off.
            let may_be_off = reading.doubts("mode") && !reading.given.contains(&setting.name);
            if may_be_off || reading.doubts(setting.name) {
                setting.copy(&careful, &mut reading.settings);
            }
        }
        reading
    }

    /// Whether a line with a mistake may have been meant to set this.
    pub fn doubts(&self, name: &str) -> bool {
        let is_given = self.given.contains(&name);
        self.mistakes.iter().any(|it| it.names.contains(&name) || (it.names.is_empty() && !is_given))
    }

    /// Takes the keys of `text`, unless its syntax is wrong.
    fn take(&mut self, text: &str, first_line: usize) -> Result<(), Mistake> {
        let document = Document::parse(text).map_err(|error| Mistake::in_syntax(text, &error, first_line))?;
        for (key, item) in document.iter() {
            if let Err(cause) = self.assign(key, item) {
                let line = first_line + lines_before(text, document.key(key).and_then(|key| key.span()));
                let setting = Setting::named(key).ok().filter(|_| item.is_value());
                self.mistakes.push(Mistake { line, cause, names: Vec::from_iter(setting.map(|it| it.name)) });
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
        let setting = Setting::named(key)?;
        if self.given.contains(&setting.name) {
            return Err(format!("{key}: it is set twice"));
        }
        setting.assign(&mut self.settings, &text)?;
        self.given.push(setting.name);
        Ok(())
    }
}

/// Whether a text with mistakes seems to ask for Guarded mode, however it is mistyped or encoded.
pub(super) fn mentions_guarded(text: &str) -> bool {
    let text = text.replace('\0', "").to_ascii_lowercase();
    words(&text).any(|word| word.contains("uard") || (word.starts_with('g') && word.contains('d')))
}
