"""The `auto` level: how hard to fold, given what the text is for and what it holds."""

from ..options import Kind, Level, Options, Use, gentlest


def is_left_alone(use: Use, options: Options) -> bool:
    """A file that is being read. Where nobody asked, that is any file that isn't named like a log."""
    return options.kind is None and (use is Use.READ or (use is Use.FILE and not options.asked))


def level_for(use: Use, kind: Kind, options: Options) -> Level:
    level = _automatic(use, kind, options) if options.level == "auto" else options.level
    return gentlest(level, options.ceiling)


def _automatic(use: Use, kind: Kind, options: Options) -> Level:
    if kind == "listing" or use is Use.ITEMS:
        return "lossless"
    if use in (Use.DATA, Use.DIFF) and not options.kind:
        return "aggressive" if kind in ("json", "diff") else "lossless"
    if use is Use.UNKNOWN and not options.asked:
        return "safe"
    return "aggressive"
