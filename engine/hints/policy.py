"""The `auto` level: how hard to fold, given what the text is for and what it holds."""

from ..options import Kind, Level, Options, Use, gentlest
from . import authored, printed, results, secrets
from .commands import Hint
from .printed import Printed


def is_left_alone(hint: Hint, text: str, options: Options) -> bool:
    """A file that is being read. Where nobody asked, that is any file that isn't a log by both name and content."""
    if options.kind is not None or options.asked:
        return options.kind is None and hint.use is Use.READ
    return hint.use in (Use.READ, Use.FILE) or (hint.reads_log and printed.judge(text) is Printed.UNLIKELY)


def is_dump_of_secrets(text: str) -> bool:
    """A log with a credential on every line is still a log."""
    return secrets.is_dump("\n".join(authored.windows(text, 4000))) and printed.judge(text) is Printed.UNLIKELY


def may_omit(options: Options) -> bool:
    return options.level in ("auto", "aggressive") and options.ceiling == "aggressive"


def is_an_answer(hint: Hint) -> bool:
    """Whether the command rules out a file read, though what it prints may read as source or prose."""
    return hint.use in (Use.ITEMS, Use.DATA, Use.DIFF) or (hint.use is Use.UNKNOWN and hint.name == "git")


def level_for(use: Use, kind: Kind, text: str, options: Options) -> Level:
    level = _automatic(use, kind, text, options) if options.level == "auto" else options.level
    return gentlest(level, options.ceiling)


def may_cut(use: Use, kind: Kind, text: str, options: Options) -> bool:
    """Whether to meet a client's limit. Lines of no known kind may be a file's, which its client handles as ever."""
    is_explained = use is not Use.UNKNOWN or options.exit_code or kind in ("json", "listing", "diff", "page")
    return bool(options.asked or options.budget or is_explained or printed.judge(text))


def _automatic(use: Use, kind: Kind, text: str, options: Options) -> Level:
    if kind == "page":
        return "aggressive"
    if use is Use.ITEMS and not (options.command or options.sought):
        return results.level_for(kind, text)
    if kind == "listing" or use is Use.ITEMS:
        return "lossless"
    if use in (Use.DATA, Use.DIFF) and not options.kind:
        return "aggressive" if kind in ("json", "diff") else "lossless"
    if use is not Use.UNKNOWN or options.asked or options.exit_code:
        return "aggressive"
    levels: dict[Printed, Level] = {Printed.UNLIKELY: "lossless", Printed.LIKELY: "safe", Printed.SURELY: "aggressive"}
    return "lossless" if kind in ("json", "diff") else levels[printed.judge(text)]
