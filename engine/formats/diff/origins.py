"""Which files a tool wrote. When in doubt, a file is hand-written."""

import re
from collections import Counter

from . import lockfiles
from .parse import File

# The rules read a path in lower case, after a slash. Each starts with a sign, which is quick to search for.
_BY_NAME = {
    "minified": r"[.-]min\.(?:[cm]?js|css)$",
    "generated": r"""[._] (?: generated\.\w+ | (?<=_) (?: pb2(?:_grpc)?\.pyi? | pb\.(?:js|d\.ts|rb) )
        | (?<=\.) (?: (?:[cm]?js|css|ts)\.map | pb(?:\.gw)?\.(?:go|cc|h|swift|dart) | (?:g|freezed)\.dart
            | (?:g|designer)\.cs | gen\.\w+ | tsbuildinfo ) ) $""",
}
# A folder's name is weaker evidence: people also keep scripts in build/, and sellers in vendor/.
_BY_FOLDER = {
    "vendored": r"""/ (?: (?: node_modules | bower_components | site-packages | _vendor | vendored
            | third[_-]?party | 3rdparty | pods | \.yarn | \.venv ) /
        | vendor/ (?: (?<=^/vendor/) (?= [^/]+/ | modules\.txt | [^/]+\.(?:js|css|[ch]|cpp|hpp)$ )
            | (?= [\w-]+\.[a-z]+/ ) )
        | (?:static|assets|public|lib|js|wwwroot)/vendor/ )""",
    "generated": r"/ (?:__generated__|generated|generated-sources) /",
    "build output": r"""/ (?: (?: \.next | \.nuxt | \.svelte-kit | __pycache__ | cmakefiles | htmlcov | _build
            | [^/]{1,80}+(?<=\.egg-info) | target/(?:debug|release|classes) | obj/(?:debug|release)
            | build/(?:static|assets|classes|intermediates|outputs) | coverage/lcov-report ) /
        | build/lib/ (?<=^/build/lib/) (?=.*\.py$)
        | (?:dist|(?<=^/)(?:build|out))/ (?!.*(?:conf|script|gulp|webpack|rollup|vite))
            (?=.*\.(?:[cm]?js|css|html|d\.ts)$) )""",
}
_NAME_RULES = [(what, re.compile(rule, re.VERBOSE)) for what, rule in _BY_NAME.items()]
_FOLDER_RULES = [(what, re.compile(rule, re.VERBOSE)) for what, rule in _BY_FOLDER.items()]
_AT_TOP = re.compile(r"@@ -[01]\b\S* \+[01]\b.*\n((?:.*\n){1,8})")
_SAYS_GENERATED = re.compile(
    r"(?im)^[ +][ \t]*(?://|#|/?\*|--|<!--|;)[^\w@\n]{0,8}"
    r"(?:@generated\b|auto-generated>|(?:this (?:file|code) (?:is|was) |code )?(?:auto(?:matically )?-?|@)?generated\b"
    r".{0,160}do not (?:edit|modify))"
)
_BESIDE_SOURCE = re.compile(
    r"(?i)(?:^|[/._-])(?:tests?|specs?|docs?|examples?|fixtures?|snapshots?|testdata)[/._-]|^[^.]*$"
    r"|\.(?:mdx?|rst|txt|json|ya?ml|toml|ini|cfg|csv|xml|svg|png|jpg|snap|po)$"
)
_SCRIPT = (".js", ".mjs", ".cjs", ".css")
_LONGEST_PATH = 1000
_MINIFIED_LINE = 1000  # characters, on average
_HAND_PATCH = 2000  # characters changed in one folder; so little may be a fix by hand, and is cheap to show


def tool_written(files: list[File]) -> dict[int, str]:
    """What each such file is, by its place in `files`."""
    found: dict[int, str] = {}
    guesses: list[tuple[int, str, str]] = []
    sizes: Counter[str] = Counter()
    for place, file in enumerate(files):
        if not file.hunks or len(file.path) > _LONGEST_PATH:
            continue
        path = (file.in_tree or file.path).strip('"')
        if what := _by_itself(file, path):
            found[place] = what
            continue
        path = f"/{path.lower()}"
        for what, rule in _FOLDER_RULES:
            if match := rule.search(path):
                folder = path[: match.end()]
                guesses.append((place, what, folder))
                sizes[folder] += sum(len(hunk.text) for hunk in file.hunks)
                break
    return found | {place: what for place, what, folder in guesses if sizes[folder] > _HAND_PATCH}


def source_first(files: list[File]) -> dict[int, int]:
    """A rank for each file, by its line: source, then tests, documents and data, then dotfiles, then a tool's."""
    by_tools = tool_written(files)

    def rank(place: int, path: str) -> int:
        if place in by_tools:
            return 3
        if re.search(r"(?:^|/)\.\w", path):
            return 2
        return 1 if _BESIDE_SOURCE.search(path) else 0

    return {file.line: rank(place, file.path.strip('"')) for place, file in enumerate(files)}


def _by_itself(file: File, path: str) -> str | None:
    name = path.rpartition("/")[2]
    if lockfiles.is_lockfile(name):
        return "lockfile"
    for what, rule in _NAME_RULES:
        if rule.search(name.lower()):
            return what
    top = _AT_TOP.match(file.hunks[0].text)
    if top and "enerated" in top[1].lower() and _SAYS_GENERATED.search(top[1]):
        return "generated"
    return "minified" if name.endswith(_SCRIPT) and _is_minified(file) else None


def _is_minified(file: File) -> bool:
    body = file.body
    if len(body) < _MINIFIED_LINE * body.count("\n"):
        return False
    # A long line of data, such as an inline image, has no statements.
    return sum(map(body.count, ";{(")) * 50 > len(body) > body.count(" ") * 12
