//! A reuse keeps output that was the point of the command.
