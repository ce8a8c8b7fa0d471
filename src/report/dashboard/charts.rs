//! What Click saved and cost, over time.

use bytesize::ByteSize;
use jiff::{Timestamp, tz::TimeZone};

use super::summary::{Amount, Summary, Sums, saturated, signed_duration};
use crate::{
    model::{Time, human_duration},
    report::text::grouped,
};

const MOST_BARS: i64 = 48;
/// Fewer would be too wide to read as a time line.
const FEWEST_BARS: i64 = 16;
const HOUR: i64 = 3_600;
const DAY: i64 = 24 * HOUR;
const STEPS: &[(i64, &str)] = &[
    (1, "second"),
    (2, "2 seconds"),
    (5, "5 seconds"),
    (15, "15 seconds"),
    (30, "30 seconds"),
    (60, "minute"),
    (120, "2 minutes"),
    (300, "5 minutes"),
    (900, "15 minutes"),
    (1_800, "30 minutes"),
    (HOUR, "hour"),
    (3 * HOUR, "3 hours"),
    (6 * HOUR, "6 hours"),
    (12 * HOUR, "12 hours"),
    (DAY, "day"),
    (7 * DAY, "week"),
    (30 * DAY, "30 days"),
    (365 * DAY, "year"),
    (365_000 * DAY, "millennium"),
];
/// The usual rule of thumb for English and code.
const BYTES_PER_TOKEN: Amount = 4;

pub struct Charts {
    /// What one bar covers, as in "5 minutes".
    pub step: &'static str,
    /// When each bar starts.
    pub labels: Vec<String>,
    pub all: Vec<Chart>,
}

pub struct Chart {
    pub id: &'static str,
    pub title: &'static str,
    pub figure: String,
    pub estimate: bool,
    pub is_loss: bool,
    pub note: String,
    /// The name and style of each layer, where there are several.
    pub legend: Vec<(String, &'static str)>,
    /// The value of the tallest bar.
    pub peak: String,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub value: String,
    /// From the bottom up: the style, and the height in percent.
    pub layers: Vec<(&'static str, f64)>,
}

#[derive(Clone, Copy)]
struct Layer {
    name: &'static str,
    style: &'static str,
    amount: fn(&Sums) -> Amount,
}

impl Charts {
    pub fn of(summary: &Summary) -> Option<Self> {
        let (step, slots) = slots(summary)?;
        let (labels, slots): (_, Vec<_>) = slots.into_iter().unzip();
        Some(Self { step, labels, all: charts(&summary.total, &slots) })
    }

    /// The bars that have a request, for the same numbers as a table.
    pub fn rows(&self) -> impl Iterator<Item = (&String, Vec<&String>)> {
        let busy = |index: &usize| self.all.iter().any(|chart| !chart.bars[*index].layers.is_empty());
        let row = |index: usize| {
            (&self.labels[index], self.all.iter().map(|chart| &chart.bars[index].value).collect())
        };
        (0..self.labels.len()).filter(busy).map(row)
    }
}

/// The log cut into equal steps of local time, each with its label.
fn slots(summary: &Summary) -> Option<(&'static str, Vec<(String, Sums)>)> {
    let zone = TimeZone::system();
    let on_the_wall = |second: u64| {
        let moment = Time(second * 1_000).timestamp();
        moment.as_second() + i64::from(zone.to_offset(moment).seconds())
    };
    let moments: Vec<_> =
        summary.timeline.iter().map(|(&second, sums)| (on_the_wall(second), sums)).collect();
    let first = moments.iter().map(|(second, _)| *second).min()?;
    let last = moments.iter().map(|(second, _)| *second).max()?;
    let &(step, name) =
        STEPS.iter().find(|(step, _)| last.div_euclid(*step) - first.div_euclid(*step) < MOST_BARS)?;
    let end = last.div_euclid(step);
    let start = first.div_euclid(step).min(end + 1 - FEWEST_BARS);

    let format = match step {
        ..60 => "%H:%M:%S",
        60..DAY => "%b %-d, %H:%M",
        _ => "%b %-d, %Y",
    };
    let label = |slot| Timestamp::from_second(slot * step).unwrap_or_default().strftime(format).to_string();
    let mut slots: Vec<_> = (start..=end).map(|slot| (label(slot), Sums::default())).collect();
    for (second, sums) in moments {
        slots[(second.div_euclid(step) - start) as usize].1 += *sums;
    }
    Some((name, slots))
}

fn charts(total: &Sums, slots: &[Sums]) -> Vec<Chart> {
    let chart = |id, title, layers: &[Layer], words: fn(u64) -> String| {
        let height = |sums: &Sums| layers.iter().map(|layer| (layer.amount)(sums)).sum::<Amount>();
        let peak = slots.iter().map(height).max().unwrap_or_default();
        let part = |layer: &Layer, sums| format!("{} {}", words(saturated((layer.amount)(sums))), layer.name);
        let bar = |sums| {
            let present = layers.iter().filter(|layer| (layer.amount)(sums) > 0);
            let share = |layer: &Layer| (layer.style, 100.0 * (layer.amount)(sums) as f64 / peak as f64);
            let value = match layers {
                [_] => words(saturated(height(sums))),
                _ => layers.iter().map(|layer| part(layer, sums)).collect::<Vec<_>>().join(", "),
            };
            Bar { value, layers: present.map(share).collect() }
        };
        let named = layers.iter().filter(|layer| !layer.name.is_empty());
        Chart {
            id,
            title,
            figure: words(saturated(height(total))),
            estimate: false,
            is_loss: false,
            note: String::new(),
            legend: named.map(|layer| (part(layer, total), layer.style)).collect(),
            peak: if peak == 0 { String::new() } else { words(saturated(peak)) },
            bars: slots.iter().map(bar).collect(),
        }
    };
    let only = |style, amount| [Layer { name: "", style, amount }];
    let decisions = [
        Layer { name: "reused", style: "reused", amount: |sums| sums.reused.into() },
        Layer { name: "partial", style: "partial", amount: |sums| sums.partial.into() },
        Layer { name: "ran", style: "ran", amount: |sums| sums.ran.into() },
    ];
    let size = |bytes| ByteSize(bytes).display().si().to_string();
    let each = human_duration(saturated(total.overhead_ms / Amount::from(total.requests().max(1))));
    let net = [
        Layer { name: "", style: "reused", amount: |sums| sums.saved_ms.max(0).unsigned_abs() },
        Layer { name: "", style: "failed", amount: |sums| sums.saved_ms.min(0).unsigned_abs() },
    ];
    let mut saved = chart("saved", "Time saved", &net, human_duration);
    for (bar, sums) in saved.bars.iter_mut().zip(slots) {
        bar.value = signed_duration(sums.saved_ms);
    }
    vec![
        Chart {
            figure: signed_duration(total.saved_ms),
            estimate: true,
            note: "The time without Click, less the time waited. A red bar is a loss".to_owned(),
            is_loss: total.saved_ms < 0,
            ..saved
        },
        Chart {
            figure: format!("{}%", (total.reused + total.partial) * 100 / total.requests().max(1)),
            ..chart("answered", "Requests that needed no full run", &decisions, grouped)
        },
        Chart {
            note: format!("An estimated {} tokens", grouped(saturated(total.saved_bytes / BYTES_PER_TOKEN))),
            ..chart("output", "Output avoided", &only("reused", |sums| sums.saved_bytes), size)
        },
        Chart {
            note: format!("{each} a request, already taken off the time saved"),
            ..chart(
                "overhead",
                "Time in which no command ran",
                &only("cost", |sums| sums.overhead_ms),
                human_duration,
            )
        },
    ]
}
