"""The prefixes with which a runner of several tasks marks each one's lines. `task` tells the tasks apart."""

# Each has a pattern, the least share of the lines that it must cover, and an example.
PREFIXES = {
    "BuildKit": (r"(?P<task>#\d+) (?:\d+\.\d+(?: |$)|(?=\[|[A-Z]{4}|[a-z]{4}))", 0.1, "#8 12.41 "),
    "Turborepo": (r"(?P<task>[a-z@][\w@/-]*+:[a-z][\w:-]*(?<!:)):(?: |$)", 0.1, "@shop/web:test: "),
    "Compose, Foreman": (r"(?:[\d:]{8} )?(?P<task>[a-z@][\w@/.:-]*+) +\|(?: |$)", 0.2, "web-1  | "),
    "pnpm, Bun": (r"(?P<task>[a-z@.][\w@/.-]*+ [a-z][\w:-]*(?<!:))[:$](?: |$)", 0.3, "packages/web test: "),
    "concurrently, kubectl": (r"\[(?P<task>[\w@][\w@/.: -]{0,80})\](?::? |$)", 0.5, "[web] "),
    "Nx, Lerna, CTest": (r"(?P<task>[a-z@\d][\w@/-]*+):(?: |$)", 0.6, "web: "),
}
