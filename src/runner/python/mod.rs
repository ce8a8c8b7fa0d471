//! pytest and unittest.
