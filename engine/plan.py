"""Decides once what an output is, and how far it may be folded."""

from dataclasses import dataclass, replace

from . import terminal, tokens
from .document import Bid, Document, Originals, Source
from .earlier.again import Verbatim
from .hints import commands, compound, gates, origin, programs
from .hints.commands import Hint
from .hints.gates import Gate
from .options import Level, Options, Origin, Use, gentlest

_SMALL = 1000  # tokens; under this, one more turn costs more than any fold saves
_FLOOD = 40_000  # characters; no client delivers this many
_NOT_LINES = ("json", "listing", "diff", "page")


@dataclass(frozen=True)
class Plan:
    """What to do with a text that no gate stops."""

    source: Source
    document: Document  # the source, as its format read it
    level: Level
    options: Options  # the caller's, without the limits that may not cut it and the outputs that it may not refer to
    reason: str
    count: tokens.Count  # of the original, which goes on while it is read
    text: str  # the original, decoded
    is_search: bool


def make_plan(original: str, options: Options, store: Originals | None) -> Plan:
    """Raises Gate, with the reason, if the text must pass through."""
    text, hint = gates.admit(original, options), _hint_for(options)
    if hint.prints_secrets:
        raise Gate("secret", "the command prints secrets, which are never stored")
    if store is None:
        options = replace(options, ceiling=gentlest(options.ceiling, "lossless"))
    exact = _exact_lines(hint, text, options)
    why_a_run = "a part of it is a run, and the rest stays exact" if exact else _why_a_run(hint, text, options)
    is_file = not why_a_run and _is_file(hint, options)
    if is_file and not (options.earlier and options.rereads and _may_omit(options)):
        raise Gate("code", "these are a file's contents", "code")

    count = gates.check_content(text, options)
    is_small = options.level != "aggressive" and options.budget is None and count.is_under(_SMALL)
    source = _source(text, hint, options, is_small=is_small, exact=exact)
    document = None if is_file else _read(hint, source, options, is_run=bool(why_a_run))
    if document is None:
        document = _verbatim(hint, source, options, count)

    level, why = _level(hint, source, document, options, why_a_run)
    terms = _terms(hint, source, document, options, is_run=bool(why_a_run))
    reason = f"{document.kind} content at level {level}: {why}"
    return Plan(source, document, level, terms, reason, count, text, hint.name in programs.SEARCHERS)


def _hint_for(options: Options) -> Hint:
    hint = commands.classify(options.command)
    if options.use is None or options.use is hint.use:
        return hint
    return commands.for_use(options.use, hint, is_search=bool(options.sought))


def _source(text: str, hint: Hint, options: Options, *, is_small: bool, exact: tuple[range, ...]) -> Source:
    return Source(
        terminal.with_visible_nuls(text),
        hint.use,
        options.kind or hint.kind,
        options.exit_code,
        options.command,
        options.keep,
        options.sought,
        options.focus,
        is_small,
        exact,
    )


def _exact_lines(hint: Hint, text: str, options: Options) -> tuple[range, ...]:
    if options.kind or not (hint.before or hint.after) or not _may_omit(options):
        return ()
    return compound.exact_lines(text, hint.before, hint.after)


def _why_a_run(hint: Hint, text: str, options: Options) -> str:
    """Why the text counts as a run's output or a log. Empty if it does not."""
    if options.kind:
        return "the caller named its kind"
    needed = hint.proof.if_failed if options.exit_code else hint.proof.if_passed
    if hint.reads_log and hint.use is Use.RUN and options.asked:
        needed = Origin.WRITTEN
    if needed == min(Origin):
        return "the command is a run that failed"
    if needed == Origin.WRITTEN and origin.ends_like_a_run(text):
        return "the command failed" if options.exit_code else "the command is a run"
    if needed > max(Origin) or (found := origin.of(text)) < needed:
        return ""
    if found >= Origin.PRINTED:
        return origin.WORDS[found]
    return "the command failed" if options.exit_code else "the command is a run"


def _is_file(hint: Hint, options: Options) -> bool:
    """Where nobody asked, any file is being read for its own sake, unless it is found to be a log."""
    return hint.use is Use.READ or (not options.asked and (hint.use is Use.FILE or hint.reads_log))


def _read(hint: Hint, source: Source, options: Options, *, is_run: bool) -> Document | None:
    """None for what a person wrote, or a file that must stay exact."""
    from .formats import lines, registry  # their patterns take a tenth of a second to compile

    if options.kind:
        return registry.read_as(source) or lines.of(source)
    least, is_written = _doubts(hint, source, is_run=is_run)
    if not source.exact and (document := registry.read(source, least)):
        return None if hint.use is Use.FILE and not options.asked else document  # data, and no log after all
    if is_written:
        return None
    if is_run and hint.use not in (Use.RUN, Use.UNKNOWN):
        source = replace(source, use=Use.RUN, kind=source.kind or (None if source.exact else "log"))
    return lines.of(source)


def _verbatim(hint: Hint, source: Source, options: Options, count: tokens.Count) -> Document:
    """What a person wrote never folds, but a part of it that was shown before may be left out."""
    if options.earlier and _may_omit(options) and _may_refer_in_a_file(hint, options):
        return Verbatim(source.text)
    why = "these are a file's contents" if _is_file(hint, options) else origin.WORDS[origin.of(source.text)]
    raise Gate("code", why, "code", count)


def _doubts(hint: Hint, source: Source, *, is_run: bool) -> tuple[Bid, bool]:
    """The least bid that a format needs, and whether a person wrote the text if no format takes it."""
    if is_run and (hint.use is not Use.UNKNOWN or source.exact):
        return Bid.SYNTAX, False
    found = origin.of(source.text)
    if is_run:
        return Bid.SYNTAX if found >= Origin.PRINTED else Bid.SHAPE, False
    if found <= Origin.WRITTEN:
        return Bid.EXPECTED, True
    is_explained = source.command and hint.use not in (Use.UNKNOWN, Use.FILE)
    return Bid.SHAPE, found is Origin.MAYBE_WRITTEN and not is_explained


def _level(hint: Hint, source: Source, document: Document, options: Options, why_a_run: str) -> tuple[Level, str]:
    level: Level
    if getattr(document, "has_overlong_hits", False) and _may_omit(options):
        level, why = "aggressive", "it has hits in a minified file"
    elif options.level != "auto":
        level, why = options.level, "the caller chose the level"
    elif document.kind in _NOT_LINES:
        level, why = _level_of_structure(hint, source, document.kind, options)
    else:
        level, why = _level_of_lines(hint, source, options, why_a_run)
    allowed = gentlest(level, options.ceiling)
    return allowed, why if allowed == level else "nothing could be expanded"


def _level_of_structure(hint: Hint, source: Source, kind: str, options: Options) -> tuple[Level, str]:
    is_from_a_tool = hint.use is Use.ITEMS and not (options.command or options.sought)
    if source.is_small:
        return "lossless", "it is too small for an omission to pay"
    if kind == "page" or (kind == "diff" and (is_from_a_tool or hint.use is Use.UNKNOWN)):
        return "aggressive", "its format leaves no doubt"
    if kind == "listing" or hint.use is Use.ITEMS:
        return "lossless", "it is acted on item by item"
    if hint.use is Use.UNKNOWN and not (options.asked or options.exit_code):
        return "lossless", "the command is unknown, and nobody asked"
    return "aggressive", "its format leaves no doubt"


def _level_of_lines(hint: Hint, source: Source, options: Options, why_a_run: str) -> tuple[Level, str]:
    may_be_formatter = not (options.kind or source.exact) and (options.exit_code or hint.kind == "lint")
    if may_be_formatter and origin.is_list_of_files(source.text):
        return "lossless", "it lists the files to change"
    if why_a_run and not (options.kind and hint.use is Use.ITEMS):
        return "aggressive", why_a_run
    if hint.use in (Use.ITEMS, Use.DATA, Use.DIFF):
        return "lossless", "it is acted on item by item"
    if options.asked:
        return "aggressive", "the caller asked for a view"
    found = origin.of(source.text)
    if found < Origin.PRINTED:
        return "lossless", f"the command is unknown, and {origin.WORDS[found]}"
    return "aggressive" if len(source.text) > _FLOOD else "safe", f"the command is unknown, but {origin.WORDS[found]}"


def _terms(hint: Hint, source: Source, document: Document, options: Options, *, is_run: bool) -> Options:
    """Lines of no known kind may be a file's, so they are left for the client to cut as ever."""
    is_called_for = options.asked or options.budget or options.exit_code or hint.use is not Use.UNKNOWN
    is_known = is_run or is_called_for or document.kind in _NOT_LINES or origin.of(source.text) >= Origin.PRINTED
    may_refer = _may_omit(options) and not source.exact and (is_known or _may_refer_in_a_file(hint, options))
    terms = options if may_refer else replace(options, earlier=())
    if not is_known or source.exact or isinstance(document, Verbatim) or options.ceiling == "lossless":
        return replace(terms, budget=None, max_chars=None, max_bytes=None, max_lines=None)
    return terms


def _may_omit(options: Options) -> bool:
    return options.level in ("auto", "aggressive") and options.ceiling == "aggressive"


def _may_refer_in_a_file(hint: Hint, options: Options) -> bool:
    """In a re-read, or where the command rules out a file, though what it prints may read as source or prose."""
    is_an_answer = hint.use in (Use.ITEMS, Use.DATA, Use.DIFF) or (hint.use is Use.UNKNOWN and hint.name == "git")
    return options.rereads or is_an_answer
