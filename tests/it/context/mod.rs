//! Read memory, outlines and narrowing.

pub mod agent;
mod languages;
mod narrowing;
mod outlines;
mod reads;
mod real_hosts;
mod selection;

/// A Python module that is large enough for an outline: function `step_N` starts on line `12 N + 1`.
fn large_module() -> String {
    let body = "    total = total + weight * len(str(total))\n".repeat(9);
    (0..80).map(|n| format!("def step_{n}(total, weight):\n{body}    return total\n\n")).collect()
}

/// Of some 300 bytes each, so that 30 of them are worth a refusal.
fn numbered_lines(count: usize) -> String {
    (1..=count).map(|n| format!("line {n} of the text {}\n", "and so on.".repeat(28))).collect()
}
