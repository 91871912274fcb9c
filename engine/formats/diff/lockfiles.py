"""The packages whose versions a lockfile's diff changes."""

import re
from collections import defaultdict
from functools import cache

from refold.engine.options import memory_for
from .parse import File

# Each rule matches the start of a line. It may give a package's name, its version, both, or a proof:
# the checksum or source that pins its content.
_JSON = [
    r' *"(?!(?:dependencies|source|dist|state)")(?P<name>[^"\n]*+)" ?: \{',
    r' *"(?:name|identity)" ?: "(?P<name>[^"\n]+)',
    r' *"version" ?: "=*(?P<version>[^"\n]+)',
    r' *"(?:integrity|resolved|shasum|reference|revision)" ?: "(?P<proof>[^"\n]+)',
]
_TOML = [
    r'(?:name = |provider )"(?P<name>[^"\n]+)',
    r' *version += "(?P<version>[^"\n]+)',
    r"(?:checksum|source) = (?P<proof>.+)",
]
_FORMATS = {
    "package-lock.json npm-shrinkwrap.json composer.lock Pipfile.lock Package.resolved": _JSON,
    "packages.lock.json": [_JSON[0], r' *"resolved": "(?P<version>[^"\n]+)'],
    "flake.lock": [r'    "(?P<name>[^"\n]+)": \{', r' *"rev": "(?P<version>\w+)'],
    "Cargo.lock poetry.lock uv.lock pdm.lock pylock.toml Gopkg.lock .terraform.lock.hcl": _TOML,
    "yarn.lock": [
        r'"?(?P<name>@?[^@\s"]+)@',
        r'  version:? "?(?P<version>[^"\s]+)',
        r"  (?:integrity|resolved|checksum:) (?P<proof>\S+)",
    ],
    "pnpm-lock.yaml": [
        r"  '?/?(?P<name>(?:@[^/\s]+/)?[^@/\s']+)[@/](?P<version>\d[^\s:'(_]*)",
        r"    resolution: (?P<proof>.+)",
    ],
    "bun.lock": [r' *"[^"\n]+": \["(?P<name>@?[^@"\n]+)@(?P<version>[^"\n]+)'],
    "deno.lock": [r' *"(?P<name>@?[^@"\n]+)@(?P<version>\d[^"_\n]*+)[^"\n]*+": \{'],
    "go.sum go.work.sum": [r"(?P<name>\S+) (?P<version>v[^\s/]+)(?:/go\.mod| (?P<proof>\S+))"],
    "Gemfile.lock Podfile.lock": [r'(?:    |  - "?)(?P<name>[\w./+-]+) \((?P<version>\d[^)\n]*)\)'],
    "mix.lock": [r' *"(?P<name>\w+)": \{:\w+, [^,\n]+, "(?P<version>[^"\n]+)'],
    "pubspec.lock": [r"(?:  |      name: )(?P<name>\w+):?\r?$", r'    version: "(?P<version>[^"\n]+)'],
    "gradle.lockfile": [r"(?P<name>[^:\s]+:[^:\s]+):(?P<version>[^=\s]+)="],
    "pixi.lock conda-lock.yml": [r"[- ] name: (?P<name>\S+)", r"  version: '?(?P<version>[^'\s]+)"],
}
_FORMAT_OF = {name: names for names in _FORMATS for name in names.split()}
_PER_LINE = 500  # bytes of memory
_UNNAMED = "(name not in the hunk)"

_Pins = dict[tuple[str, str], set[str]]  # the proofs seen for each package and version


def is_lockfile(name: str) -> bool:
    return name in _FORMAT_OF


def changes(file: File) -> str:
    """A line for each kind of change. Empty if no package changed, or too many to hold."""
    if (file.last_line - file.line) * _PER_LINE > memory_for(file.body):
        return ""
    old, new = _pins(file)
    gone, come = _versions(old, new), _versions(new, old)
    groups = {
        "changed": [f"{name} {gone[name]}→{come[name]}" for name in come if name in gone],
        "added": [f"{name} {come[name]}" for name in come if name not in gone],
        "removed": [f"{name} {gone[name]}" for name in gone if name not in come],
        "same version, other checksum or source": [
            " ".join(pin).strip() for pin in new if pin in old and old[pin] - new[pin] and new[pin] - old[pin]
        ],
    }
    return "".join(f"{what}: {', '.join(items)}\n" for what, items in groups.items() if items)


@cache
def _rule(names: str) -> tuple[re.Pattern[str], list[str]]:
    rules = "|".join(_FORMATS[names])
    unnamed = re.sub(r"\?P<\w+>", "", rules)
    return re.compile(rf"(?m)\n([-+ ])(?:{unnamed})"), re.findall(r"\?P<(\w+)>", rules)


def _pins(file: File) -> tuple[_Pins, _Pins]:
    rule, roles = _rule(_FORMAT_OF[file.path.strip('"').rpartition("/")[2]])
    sides: tuple[_Pins, _Pins] = (defaultdict(set), defaultdict(set))
    for hunk in file.hunks:
        found = [
            (row[0], roles[at], value) for row in rule.findall(hunk.text) for at, value in enumerate(row[1:]) if value
        ]
        for pins, other_side in zip(sides, "+-", strict=True):
            name, version = _UNNAMED, ""
            for sign, role, value in found:
                if sign == other_side:
                    continue
                if role == "name":
                    name, version = value.rpartition("node_modules/")[2], ""
                elif role == "version":
                    version = value
                    pins.setdefault((name, version), set())
                else:
                    pins[name, version].add(value)
    return sides


def _versions(these: _Pins, others: _Pins) -> dict[str, str]:
    """Each package's versions that the other side lacks."""
    versions = defaultdict(list)
    for name, version in these:
        if version and (name, version) not in others:
            versions[name].append(version)
    return {name: " & ".join(found) for name, found in versions.items()}
