//! Function-level reuse for Python.
