"""The one detector of credentials: it finds them, masks them, and knows files and output that are made of them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import merge
from urllib.parse import unquote

from .. import terminal

MASK = "[masked]"
Span = tuple[int, int]

# These match lower-case text. A credential's name ends with one of them.
_CHOSEN = (  # any value under such a name is one
    r"pass(?:word|wd|phrase|(?<=[_.-]pass))|pwd(?<=[_;.-]pwd)|secret"
    r"|(?:api|access|secret|private|signing|encryption|license|account|client|master|subscription)[_ .-]?key"
)
_GENERATED = r"token|credentials?|auth(?:orization)?|cookie|session_?id"  # these name other things too
_NAME = rf"(?:(?P<chosen>{_CHOSEN})|{_GENERATED})(?:[_ .-]?(?:hash|digest|value|string|base|data))?"
_ANY_NAME = re.compile(_NAME)
# Every name holds one of these, after at most 13 characters. They are many times quicker to search for.
_STEMS = [
    re.compile(stem) for stem in ("pass", "pwd", "secret", "key", "token", "credential", "auth", "cookie", "session")
]
_BEFORE_STEM, _LONGEST_STEM = 13, 11
_QUOTE = r"""\\{0,7}+["']"""
_NAMED = re.compile(
    rf"""{_NAME} (?: (?:{_QUOTE})? (?P<sign> [ \t]{{0,40}}+(?:=>|:=|=(?!=)|:(?!:)) | >(?=[^<\n]{{1,4000}}+</) | [ \t] )
        | (?:{_QUOTE},\s{{0,80}}+|\r?\n[ ]{{1,80}}+)(?:{_QUOTE})?value(?:{_QUOTE})?: ) [ \t]{{0,80}}+
    (?P<quote>{_QUOTE})? (?P<scheme>(?:bearer|basic|token|digest)\ )?
    (?P<value> (?(quote) (?:(?!(?P=quote)).)(?:[^"'\\\n]++|(?!(?P=quote))(?:\\.|.))*+
        | (?: [^\s"'`<\\\x1b,;&]++ | [,;&](?![\w-]{{1,40}}=) )++ ) )""",
    re.VERBOSE,
)
_COLUMN = re.compile(rf"[\w .-]{{0,40}}?{_NAME}")
_POSITION = re.compile(r"(?:next|page|paging|continuation|sync|idempotency|cancellation|unexpected|publickey)[_ -]?$")
_STAND_IN = re.compile(
    r"""(?ix) [*x•.\#_-]+ | \S{0,8}\*{3}.* | [\[<{(%].* | \$[{(].* | (?-i:\$[A-Z_]+) | arn:.*
    | \w+://[^@]* | (?-i:[~.]?(?:/[a-z_.-]+\d?)+)
    | null|none|nil|true|false|yes|no|undefined|str|string|required|optional|redacted|filtered|hidden|passed|failed
    | (?-i: [a-z_]+(?:\.[A-Za-z_]+)+ | [A-Za-z_.]+[(\[].* | [a-z_]*(?:_password|_secret|_token|_key) | password )"""
)
# Credentials that their own form gives away. Each starts with a literal, which is many times quicker to search for.
_FORMS = [
    re.compile(form)
    for form in (
        r"A(?<![A-Za-z0-9]A)(?:[KS]IA[A-Z0-9]{16}\b|Iza[\w-]{35}|GE-SECRET-KEY-1[A-Z0-9]{50,})",
        r"g(?<![\w-]g)(?:h[pousr]_[A-Za-z0-9]{30,}|ithub_pat_\w{40,}|l(?:pat|rt|dt)-[\w-]{20,})",
        r"sk-(?<![\w-]sk-)(?=[a-z_-]{0,40}[A-Z0-9])(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})",
        r"k_(?<=\b[sr]k_)(?:live|test)_[A-Za-z0-9]{16,}",
        r"xox[abeprs]-\d[\w-]{16,}",
        r"hooks\.slack\.com/services/(?P<value>[\w/]{30,})",
        r"npm_[A-Za-z0-9]{36}\b",
        r"pypi-AgE[\w-]{50,}",
        r"h(?<!\wh)(?:f_[A-Za-z]{34}\b|v[sb]\.[\w-]{24,})",
        r"SG\.[\w-]{22}\.[\w-]{43}",
        r"ya29\.[\w-]{30,}",
        r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}",
        r"\$(?:2[aby]\$\d\d|argon2(?:id?|d)|[56y])\$[\w./$=,+]{30,}",
        r"Bearer (?P<value>(?=[A-Za-z._~+/-]{0,40}\d)[\w.~+/-]{16,}=*)",
        r"://[^\s:/@\"']{0,100}+:(?P<value>(?![$*<{\[%])[^\s/\"'\\]{1,200})@(?=[\w\[])",
        r"curl (?:[^\n]{0,200}? )?(?:-u|--user) ['\"]?[\w.@-]{1,100}:(?P<value>(?![$*\[])[^\s'\"]+)",
    )
]
# What is only likely to be a credential: it is masked, but keeps no text from being folded or read.
# These match lower-case text, and start with a literal too.
_WORDS = (
    r"pass(?:w(?:or)?d|phrase|code|(?<![a-z]pass)(?<!-- pass)(?![a-z]))",
    r"pw(?<![a-z]pw)d?(?![a-z])",
    r"secret",
    r"key(?:(?<=apikey)|(?<=api.key)|(?<=access.key)|(?<=private.key))",
    *(rf"{word}(?P<generated>)" for word in ("token", "credential", r"auth(?:orization|(?![a-z]))", "cookie")),
)
_QUOTED = rf"[bu]?(?P<quote>{_QUOTE})(?:(?:bearer|basic|token) )?(?P<value>.{{0,4000}}?)(?<!\\)(?P=quote)"
_BARE = r"""(?P<value>(?:[^\s"'`\\,;&]|[,;&](?![\w-]{1,40}=)){1,4000}(?<![,;.)}]))"""
_IS_SET = rf"[\w-]{{0,40}}+(?:{_QUOTE}\]?)?[ \t]{{0,40}}+(?:=>|:=|=(?!=)|:(?!:))[ \t]{{0,40}}+"
_AFTER_A_WORD = (
    _IS_SET + _QUOTED,  # pass: 'x'
    _IS_SET + r"(?!(?<= )[a-z]+ [a-z])" + _BARE,  # PASSWORD_PROD=x, but no sentence
    rf"(?:{_QUOTE},\s{{0,80}}+|\(| )(?!{_QUOTE}\w+{_QUOTE}:){_QUOTED}",  # ('X-Api-Key', 'x'), PASSWORD 'x'
    rf"[^\n>]{{0,100}}?(?: value=|\.fill\(){_QUOTED}",  # a form's field
)
_PROGRAMS = ("mysql", "mariadb", "mongo", "sshpass", "sqlcmd", "redis-cli", "ldap", " login")
_LIKELY = [
    *(word + rest for word in _WORDS for rest in _AFTER_A_WORD),
    *(rf"{program}.{{0,300}}? -[paw] ?{value}" for program in _PROGRAMS for value in (_QUOTED, _BARE)),  # mysql -px
    rf"identified (?:with \w+ )?by {_QUOTED}",
    r""":(?P<value>[^\s:"'@]{1,200}+)@(?:tcp\(|unix\(|(?!sha256)[\w.-]{1,100}+:\d)""",  # user:x@tcp(db)
    r"://(?P<value>[\w.~%+=-]{12,400}+)(?::[\w-]{0,20})?@",  # https://x@host
    r"""textbox "[^"\n]{0,100}?(?:pass|secret|token|key|\bpin\b)[^"\n]{0,100}+"(?: \[[^]\n]{0,40}\])*+:"""
    r"""(?:\s+- /placeholder:.*)?(?:\s+- text:)? "?(?P<value>.*[^\s"])""",  # a page's snapshot
]
_SPELLED_COLOUR = re.compile(r"(?:\\{1,8}(?:u001[bB]|x1[bB]|033)|\^\[|␛)(?:\[[\d;]*[mK]|\(B)")
_FEW_VALUES = 50  # with more, a search for each would take quadratic time
_KEY_START = re.compile(r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----|Private-Lines: \d+")
_KEY_PART = re.compile(
    r"(?<![A-Za-z0-9+/])(?:(?<=\\)[rn])?+([A-Za-z0-9+/]{2,}+=*)(?=\\+[rn]|\r?$| -|(?<=\S{40}) )", re.M
)
_LONGEST_KEY = 16_000  # characters

_SECRET_OBJECT = re.compile(r"""(?m)kind"?: ?"?Secret"?,?\r?$|"kind": ?"Secret"|"sensitive": ?true""")
_VARIABLE = re.compile(r"(?m)^(?:export |declare -x )?[A-Z_][A-Z0-9_]*=")
_DUMP_SHARE = 0.1  # of the fields; a record seldom has more than ten beside its credential

_SURE = r"secrets?|credentials?|creds|passw(?:or)?ds?|shadow|(?:api|access|private)[_-]?keys?|kubeconfig"
_SECRET_FILE = re.compile(
    rf"""(?ix) (?:^|[/\\]) \.? (?: [\w-]{{0,40}}[_.-] )? (?:{_SURE}|id_(?:rsa|dsa|ecdsa|ed25519)) (?:$|[/\\.])
    | (?:^|[/\\]) (?: \.env (?:$|\.) | (?:environ|\.netrc|\.pgpass)$ )
    | \. (?: p12 | pfx | p8 | jks | keystore | kdbx | ppk | asc | gpg | tfstate | har ) (?![a-z])"""
)
_DOUBTFUL_FILE = re.compile(rf"(?i)(?<![a-z])(?:{_SURE}|keys?|tokens?|auth|env|cookies?|service.?account)(?![a-z])")


def find(text: str) -> list[Span]:
    """Where the credentials are, in order. No span overlaps another or holds a line feed."""
    return _joined([*_named(text), *_formed(text), *_key_lines(text), *_cells(text)])


def mask(text: str) -> str:
    """For others to read: without anything that is likely to be a credential, wherever it stands.

    Lines keep their numbers. Colour codes may go, since one may part a value from its name.
    """
    plain = _SPELLED_COLOUR.sub("", terminal.strip_escapes(text))
    for reading in dict.fromkeys([plain, text]):
        if spans := [*find(reading), *_likely(reading)]:
            parts, position = [], 0
            for start, end in _joined([*spans, *_repeats(reading, spans)]):
                parts += [reading[position:start], MASK]
                position = end
            return "".join(parts) + reading[position:]
    return text


def needs_masking(text: str) -> bool:
    return mask(text) != text


def holds_key(text: str) -> bool:
    return _KEY_START.search(text) is not None


def is_dump(sample: str) -> bool:
    """Whether credentials are what a text is for: an environment, a secret store's answer, a key, an export."""
    if ("Secret" in sample or '"sensitive"' in sample) and _SECRET_OBJECT.search(sample):
        return True
    if not (count := len(find(sample))):
        return False
    lines = sample.count("\n") + 1
    is_environment = len(_VARIABLE.findall(sample)) > lines / 2
    return is_environment or count >= _DUMP_SHARE * (lines + sample.count('":') * (lines < 10))


def is_secret_file(path: str, *, in_doubt: bool = False) -> bool:
    """By its name. `in_doubt` also counts words such as auth and token, which a log's name may have."""
    return bool(_SECRET_FILE.search(path) or (in_doubt and _DOUBTFUL_FILE.search(path)))


def _joined(found: Iterable[Span]) -> list[Span]:
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _likely(text: str) -> Iterator[Span]:
    lower = _lower(text)
    for form in _LIKELY:
        for found in re.finditer(form, lower):
            start, end = found.span("value")
            if _is_credential(text[start:end], is_chosen="generated" not in found.re.groupindex, is_set=True):
                yield start, end


def _repeats(text: str, spans: list[Span]) -> Iterator[Span]:
    """Where these values stand again, perhaps unescaped. A short one must be a whole word."""
    values = {text[start:end] for start, end in spans}
    for value in list(values):
        values.add(unquote(value))
        with suppress(ValueError):
            values.add(json.loads(f'"{value}"'))
    values = {value for value in values if len(value) >= 4 and "\n" not in value and value not in MASK}
    if len(values) > _FEW_VALUES:
        for word in (r"""[^\s"'|,;]{4,}""", r"[\w+/-]{4,}", r"\w{4,}"):
            yield from (found.span() for found in re.finditer(word, text) if found[0] in values)
        return
    for value in values:
        pattern = re.escape(value)
        if len(value) < 8:
            pattern += rf"(?<![A-Za-z0-9]{pattern})(?![A-Za-z0-9])"
        yield from map(re.Match.span, re.finditer(pattern, text))


def _lower(text: str) -> str:
    """Of the same length, unlike `str.lower`."""
    return text.encode("ascii", "replace").lower().decode()


def _named(text: str) -> Iterator[Span]:
    lower = _lower(text)
    position = 0
    for stem in merge(*(map(re.Match.start, stem.finditer(lower)) for stem in _STEMS)):
        if not (found := _named_near(lower, stem, position)):
            continue
        start, end = found.span("value")
        before = lower[max(found.start() - 60, 0) : found.start()].rpartition("\n")[2]
        if not found["quote"]:
            if found[0].startswith("cookie"):
                end = start + len(re.split(r"[\r\n\"'\\]", lower[start : start + 4000], maxsplit=1)[0])
            else:
                end = start + len(found["value"].rstrip(",;.)]}"))
        is_alone = lower[end : end + 1] in "\r\n" and re.fullmatch(r"[\s+-]*[\w.-]*", before) is not None
        is_spaced = found["sign"] in (" ", "\t")
        is_option = re.search(r"--[\w-]*$", before) is not None
        is_set = bool(found["quote"] or is_alone or is_option or lower[start - 1] in "=>")
        if (
            (not is_spaced or is_option or (is_alone and lower.endswith(("  ", "\t"), 0, start)))
            and not (_POSITION.search(before) and not found["chosen"])
            and _is_credential(text[start:end], is_chosen=bool(found["chosen"] or found["scheme"]), is_set=is_set)
        ):
            yield start, end
            position = end
        else:  # another name may stand inside a short value
            position = start if end - start < 200 else end


def _named_near(lower: str, stem: int, position: int) -> re.Match[str] | None:
    """The first name with a value that starts from `position`, and no later than a stem."""
    position = max(position, stem - _BEFORE_STEM)
    while (name := _ANY_NAME.search(lower, position, stem + _LONGEST_STEM)) and name.start() <= stem:
        if found := _NAMED.match(lower, name.start()):
            return found
        position = name.start() + 1
    return None


def _is_credential(value: str, *, is_chosen: bool, is_set: bool) -> bool:
    """A person may choose any word for a password. A token is made by a program, and looks it."""
    if len(value) < 4 or _STAND_IN.fullmatch(value[:200]):
        return False
    has_digit, has_letter = any(map(str.isdigit, value)), any(map(str.isalpha, value))
    if is_chosen:
        return is_set or (has_digit and has_letter)
    is_random = has_digit or (is_set and len(value) >= 16)
    return len(value) >= (6 if is_set else 8) and has_letter and is_random and (" " not in value or "=" in value)


def _formed(text: str) -> Iterator[Span]:
    for form in _FORMS:
        for found in form.finditer(text):
            yield found.span("value") if found.lastgroup else (found.start() - found[0].startswith("k_"), found.end())


def _key_lines(text: str) -> Iterator[Span]:
    """A private key's lines, which may stand behind a log's prefixes or inside a JSON string."""
    position = 0 if "PRIVATE KEY" in text or "Private-Lines" in text else len(text)
    while opening := _KEY_START.search(text, position):
        limit = opening.end() + _LONGEST_KEY
        closing = text.find("-----END", opening.end(), limit)
        position = limit if closing < 0 else closing + 1
        parts = list(_KEY_PART.finditer(text, opening.end(), position))
        for index, part in enumerate(parts):
            if len(part[1]) >= 40 or (closing >= 0 and index and part.end() + 80 > closing and part is parts[-1]):
                yield part.span(1)


def _cells(text: str) -> Iterator[Span]:
    """The cells under a heading that names a credential, in CSV and its kin."""
    for heading in list(re.finditer(r".+", text[:2000]))[:2]:  # a rule or a title may come first
        sign = max(",;\t|", key=heading[0].count)
        names = [name.strip(' "\r\ufeff').lower() for name in heading[0].split(sign)]
        columns = {
            place: bool(found["chosen"])
            for place, name in enumerate(names)
            if (found := _COLUMN.fullmatch(name)) and not _POSITION.search(name.removesuffix("token"))
        }
        if len(names) < 2 or not columns:
            continue
        cell = re.compile(rf' *"((?:[^"]|"")*+)"[^{sign}]*+|[^{sign}]*+')
        for row in re.compile(r".+").finditer(text, heading.end()):
            position = row.start()
            for place in range(max(columns) + 1):
                if position > row.end() or not (found := cell.match(text, position, row.end())):
                    break
                value = (found[1] or found[0]).strip()
                if place in columns and _is_credential(value, is_chosen=columns[place], is_set=True):
                    start = text.index(value, position)
                    yield start, start + len(value)
                position = found.end() + 1
