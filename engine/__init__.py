"""Folds tool output into a short view. Pure: the same input and options give the same bytes."""

from .options import Kind, Level, Options, Use
from .pipeline import compress, warm
from .result import Result

__all__ = ["Kind", "Level", "Options", "Result", "Use", "compress", "warm"]
