"""The prefixes with which a runner of several tasks marks each one's lines. `task` tells the tasks apart."""

from typing import NamedTuple


class Prefix(NamedTuple):
    pattern: str
    least_share: float  # of the lines; the more ordinary a prefix looks, the more it must cover
    example: str


PREFIXES = {
    "BuildKit": Prefix(r"(?P<task>#\d+) (?:\d+\.\d+(?: |$)|(?=\[|[A-Z]{4}|[a-z]{4}))", 0.1, "#8 12.41 "),
    "Turborepo": Prefix(r"(?P<task>[a-z@][\w@/-]*+:[a-z][\w:-]*(?<!:)):(?: |$)", 0.1, "@shop/web:test: "),
    "Compose, Foreman": Prefix(r"(?:[\d:]{8} )?(?P<task>[a-z@][\w@/.:-]*+) +\|(?: |$)", 0.2, "web-1  | "),
    "pnpm, Bun": Prefix(r"(?P<task>[a-z@.][\w@/.-]*+ [a-z][\w:-]*(?<!:))[:$](?: |$)", 0.3, "packages/web test: "),
    "concurrently, kubectl": Prefix(r"\[(?P<task>[\w@][\w@/.: -]{0,80})\](?::? |$)", 0.5, "[web] "),
    "Nx, Lerna, CTest": Prefix(r"(?P<task>[a-z@\d][\w@/-]*+):(?: |$)", 0.6, "web: "),
}
