"""Click's helper inside a Python test runner. `marker.rs` describes how it speaks to Click."""
