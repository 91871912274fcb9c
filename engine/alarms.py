"""The words that report trouble, for every format."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

_ERRORS = """error err fatal panic panicked fail failed failure exception traceback abort aborted aborting
    crit critical emerg severe segfault sigsegv sigabrt sigkill killed oom oomkilled crash crashed assertion
    fehler fehlgeschlagen erreur errore erro fallo"""
_WARNINGS = """warn warning deprecated cannot unable denied refused invalid mismatch unexpected expected missing
    undefined unresolved unknown unsupported timeout conflict conflicts conflicting incompatible corrupt corrupted
    deadlock leak leaked lost forbidden unauthorized unreachable unavailable exceeded overflow rejected fails failing
    failures errors violation illegal flaky xpass fault dumped unhealthy evicted unschedulable degraded expired
    alarm declined impaired broken warnung avertissement advertencia"""
ERRORS, WARNINGS = frozenset(_ERRORS.split()), frozenset(_WARNINGS.split())
# A name with capitals that ends in one of these is an alarm too: KeyError, CrashLoopBackOff.
ERROR_ENDINGS = ("error", "exception", "failure")
WARNING_ENDINGS = ("warning", "backoff", "notready")
# So is a status in capitals that ends in one of these: TEST-UNEXPECTED-FAIL, RESULT_FAIL. A setting is none.
STATUS_ENDINGS = ("fail", "failed", "failure", "error", "crash", "timeout")
STATUS = (
    r"(?<=[A-Z][-_])(?<!KNOWN[-_])(?<![^N]EXPECTED[-_])(?<![^A-Z]ON_)"
    rf"(?:{'|'.join(STATUS_ENDINGS).upper()})(?![\w=-])(?<!_TIMEOUT)"
)
PHRASES = (
    *("not found", "no such", "could not", "couldn't", "can't", "timed out", "out of memory", "no space"),
    *("not permitted", "too many", ", want ", "want: "),
)
ERROR_SIGNS = "エラー|失敗|错误|失败|錯誤|오류|실패|[Оо]шибка|ОШИБКА|[✖✗✘❌]"
WARNING_SIGNS = "警告|경고|[Пп]редупреждение|⚠"

_WORDS = sorted(ERRORS | WARNINGS)
_ENDINGS = ERROR_ENDINGS + WARNING_ENDINGS
_INSIDE_A_NAME = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_ZEROED = str.maketrans("123456789", "0" * 9)
_DENIAL = re.compile(
    r"(?i)\b(?:no|0|zero|without) (?:error|fail|warn)\w*|\b(?:error|fail|warn)\w*[=:] ?(?:0|none|nil)\b"
)


@cache
def pattern() -> re.Pattern[str]:
    """Finds an alarm in a sentence, but not in a path or a longer word."""
    words = rf"(?<![\w/.-])(?:{_any_of(_WORDS)})(?:s|e?d)?(?![^\W_])"
    names = rf"(?=[A-Z])(?i:{'|'.join(_ENDINGS)})\b"
    return re.compile(f"{words}|{names}|{STATUS}|{_any_of(PHRASES)}|{ERROR_SIGNS}|{WARNING_SIGNS}")


def _any_of(words: Sequence[str]) -> str:
    """In any case. The matcher skips a branch at once only if a plain class starts it."""
    by_first = groupby(words, key=lambda word: word[0])
    return "|".join(f"[{first}{first.upper()}](?i:{'|'.join(word[1:] for word in own)})" for first, own in by_first)


def is_raised(text: str) -> bool:
    """Whether a sentence, or a one-word state such as ErrImagePull, reports trouble. "0 errors" does not."""
    if len(text) < 500 and text.isascii() and not _has_a_stem(text.lower().translate(_ZEROED)):
        return False
    if " " in text:
        return pattern().search(_DENIAL.sub("", text)) is not None
    return "/" not in text and any(map(pattern().search, (text, _INSIDE_A_NAME.sub(" ", text))))


def raised_in(texts: list[str]) -> list[str]:
    """Those that report trouble. Most are ruled out in bulk."""
    everything = "\n".join(texts).lower()
    stems = [stem for stem in _stems() if stem in everything]
    suspect = re.compile("|".join([*stems, r"[^\0-\x7f]"])).search
    return [text for text in texts if suspect(text.lower()) and is_raised(text)] if suspect(everything) else []


@lru_cache(maxsize=256)
def _has_a_stem(lowered: str) -> bool:
    """Frames of a progress bar differ only in their numbers."""
    return any(map(lowered.__contains__, _stems()))


@cache
def _stems() -> list[str]:
    """The fewest strings of which every alarm holds one."""
    parts = {*_WORDS, *_ENDINGS, *(max(re.findall("[a-z]+", phrase), key=len) for phrase in PHRASES)}
    return sorted(part for part in parts if not any(other in part for other in parts - {part}))
