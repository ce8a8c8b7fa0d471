//! Each signal reaches the command once.
