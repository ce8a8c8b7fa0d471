//! Drives a real host against a scripted model.
