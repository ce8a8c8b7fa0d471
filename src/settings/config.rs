//! The settings file: flat TOML, which the user and `click config` both edit.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use toml_edit::{DocumentMut, Item};

use super::{
    Home, Mode, Setting, Settings, files,
    reading::{Mistake, Reading, mentions_guarded},
};

/// A file in another encoding has a mistake on every line.
const MISTAKES_LISTED: usize = 5;

impl Home {
    pub fn config_file(&self) -> PathBuf {
        self.config_dir().join("config.toml")
    }

    /// The user's settings. What cannot be read is listed in `problems`, and takes its careful value.
    pub fn settings(&self) -> Settings {
        let Reading { settings, mut mistakes, .. } = match self.config_text() {
            Ok(text) => Reading::of(&text),
            Err(error) => {
                let problem = format!("{error:#}; every setting takes its careful value");
                return Settings { problems: vec![problem], ..Settings::careful() };
            }
        };
        mistakes.dedup_by(|later, earlier| later.cause == earlier.cause && later.names == earlier.names);
        let problem = |mistake: &Mistake| match mistake.names[..] {
            [name] if name != "mode" => {
                format!("{}; `{name}` takes its careful value", self.describe(mistake))
            }
            _ => format!(
                "{}; settings that it may have meant take their careful values",
                self.describe(mistake)
            ),
        };
        Settings { problems: mistakes.iter().take(MISTAKES_LISTED).map(problem).collect(), ..settings }
    }

    /// The mode of workspaces that have none of their own. One that cannot be read is an error if it
    /// was Guarded when it last could be, or seems meant to be. Otherwise it is Evidence.
    pub fn default_mode(&self) -> anyhow::Result<Mode> {
        let marker = self.state_dir().join("guarded-by-default");
        let was_guarded = marker.exists();
        let text = match self.config_text() {
            Ok(text) => text,
            Err(error) => return if was_guarded { Err(error) } else { Ok(Mode::Evidence) },
        };
        let reading = Reading::of(&text);
        let about_mode = reading.mistakes.iter().find(|mistake| mistake.names.contains(&"mode"));
        if let Some(mistake) = about_mode.or(reading.mistakes.first()).filter(|_| reading.doubts("mode")) {
            ensure!(!was_guarded && !mentions_guarded(&text), self.describe(mistake));
            return Ok(Mode::Evidence);
        }
        // A sandboxed command cannot write this, but the hook before it has.
        match (was_guarded, reading.settings.mode == Mode::Guarded) {
            (false, true) => _ = files::write_atomically(&marker, ""),
            (true, false) => _ = std::fs::remove_file(&marker),
            _ => {}
        }
        Ok(reading.settings.mode)
    }

    fn config_text(&self) -> anyhow::Result<String> {
        let path = self.config_file();
        let bytes = files::read_bytes(&path)?;
        ensure!(bytes.is_some() || !path.is_symlink(), "{} is a symlink that leads nowhere", path.display());
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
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
