"""Folds tool output into a short view. Pure: the same input and options give the same bytes."""

from .options import Kind, Level, Options, Use
from .parts import expand_tool
from .parts.slices import expand
from .pipeline import compress, warm
from .result import Result

__all__ = ["Kind", "Level", "Options", "Result", "Use", "compress", "expand", "expand_tool", "warm"]
