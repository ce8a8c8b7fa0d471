//! The types that a setting can have, to and from the text that people write.

use std::time::Duration;

use bytesize::ByteSize;

use super::{Mode, OutputStyle};

pub(super) trait Value: Sized {
    fn read(text: &str) -> Result<Self, String>;

    /// Text that [`Value::read`] turns back into the same value.
    fn show(&self) -> String;
}

impl Value for bool {
    fn read(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Ok(true),
            "false" | "off" | "no" | "0" => Ok(false),
            _ => Err(format!("{text:?} is not true or false")),
        }
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// A count.
impl Value for u32 {
    fn read(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| format!("{text:?} is not a whole number from 0 to {}", u32::MAX))
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

/// A size in bytes.
impl Value for u64 {
    fn read(text: &str) -> Result<Self, String> {
        // A bare `500` is far more likely a forgotten unit than a wish to empty the store.
        let size = text.parse::<ByteSize>().ok().filter(|size| *size >= ByteSize::kb(1));
        size.map(|size| size.0).ok_or_else(|| format!("{text:?} is not a size such as 500MB or 2GiB"))
    }

    fn show(&self) -> String {
        let (g, m, k) = (1_000_000_000, 1_000_000, 1_000);
        let units = [("GiB", 1 << 30), ("GB", g), ("MiB", 1 << 20), ("MB", m), ("KiB", 1 << 10), ("kB", k)];
        in_largest_unit(*self, &units).unwrap_or_else(|| format!("{self}B"))
    }
}

impl Value for Duration {
    fn read(text: &str) -> Result<Self, String> {
        if text == "0" { Ok(Duration::ZERO) } else { crate::reuse::parse_duration(text) }
    }

    fn show(&self) -> String {
        let millis = self.as_millis() as u64;
        let units = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1)];
        in_largest_unit(millis, &units).unwrap_or_else(|| "0s".to_owned())
    }
}

fn in_largest_unit(amount: u64, units: &[(&str, u64)]) -> Option<String> {
    let (name, size) = units.iter().find(|(_, size)| amount > 0 && amount.is_multiple_of(*size))?;
    Some(format!("{}{name}", amount / size))
}

impl Value for Mode {
    fn read(text: &str) -> Result<Self, String> {
        text.parse()
    }

    fn show(&self) -> String {
        self.to_string()
    }
}

impl Value for OutputStyle {
    fn read(text: &str) -> Result<Self, String> {
        clap::ValueEnum::from_str(text, true).map_err(|_| format!("{text:?} is not brief or full"))
    }

    fn show(&self) -> String {
        match self {
            Self::Brief => "brief",
            Self::Full => "full",
        }
        .to_owned()
    }
}
