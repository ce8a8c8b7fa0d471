"""Finds what each test depends on, whichever runner runs it."""

from .places import is_project
from .tracker import Tracker

__all__ = ["Tracker", "is_project"]
