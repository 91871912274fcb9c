"""Where the proxy forwards, and how a client is pointed at it without overriding the user's own routing."""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from refold.server.clients import claude_folder, codex_folder, json_in
from refold.server.settings import Settings, UserError

CAPABILITY_PREFIX = "refold-"  # tells our URLs from those of other gateways
PREFIXES = {"anthropic": "/anthropic", "openai": "/openai/v1"}
VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}
_DEFAULTS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_CHATGPT = "https://chatgpt.com/backend-api/codex"
_CLOUDS = {
    f"CLAUDE_CODE_USE_{name.upper().replace(' ', '_')}": name
    for name in ("Bedrock", "Vertex", "Foundry", "Mantle", "Anthropic AWS")
}
_CODEX_ROUTING = re.compile(
    r"--oss|--local-provider.*|-p.*|--profile.*|(?:-c|--config=)?[\w.\"-]*(?:model_provider|base_url|profile)[\w.\"-]*\s*=.*",
    re.S,
)


@dataclass
class Upstreams:
    chosen: dict[str, str] = field(default_factory=dict)  # by provider; the others use their own API
    notes: list[str] = field(default_factory=list)  # for the user

    def base_url(self, provider: str, headers: Mapping[str, str]) -> str:
        # A ChatGPT login is good at one address only, as an API key is at the other.
        is_chatgpt = provider == "openai" and "chatgpt-account-id" in headers
        return self.chosen.get(provider) or (_CHATGPT if is_chatgpt else _DEFAULTS[provider])


def choose_upstreams(settings: Settings, url: str, command: Sequence[str]) -> Upstreams:
    """refold's own setting, else the base URL that the client would have used. Raises UserError."""
    upstreams = Upstreams()
    own = {"anthropic": settings.anthropic_upstream, "openai": settings.openai_upstream}
    for provider, variable in VARIABLES.items():
        # A client that also reads the older name would go by ours, and take its gateway's key to OpenAI.
        place = "OPENAI_API_BASE" if provider == "openai" and not os.environ.get(variable) else variable
        existing, flag = os.environ.get(place), f"--{provider}-upstream"
        if provider == "openai" and _program(command) == "codex":
            existing, place = _codex_route(command, upstreams, is_given=bool(own[provider]))
        if given := own[provider]:
            # A bare host is taken to keep OpenAI's API under /v1; a final slash says that it does not.
            is_bare = provider == "openai" and given.count("/") == 2
            upstreams.chosen[provider] = _checked(given, flag, url) + ("/v1" if is_bare else "")
            if existing and existing.rstrip("/") != upstreams.chosen[provider] and not existing.startswith(url):
                upstreams.notes.append(f"{flag} takes the place of {place}")
        elif existing:
            upstreams.chosen[provider] = _checked(existing, place, url, hint=f": unset it, or give {flag}")
            upstreams.notes.append(f"forwarding to {urlsplit(existing).netloc}, from {place}")
    for bypass in claude_bypasses(settings.root, url):
        if _program(command) == "claude":
            raise UserError(bypass)
        upstreams.notes.append(bypass)
    return upstreams


def variables(url: str) -> dict[str, str]:
    """What a client's environment needs."""
    wanted = {VARIABLES[provider]: url + prefix for provider, prefix in PREFIXES.items()} | {"REFOLD_PROXY_URL": url}
    if any(os.environ.get(name) for scheme in ("http", "https", "all") for name in _both_cases(f"{scheme}_proxy")):
        names = _both_cases("no_proxy")
        exempt = next(filter(None, map(os.environ.get, names)), "")
        if exempt != "*":  # or the client asks its web proxy for our loopback address
            wanted |= dict.fromkeys(names, f"{exempt},127.0.0.1".lstrip(","))
    return wanted


def relay_only(capability: str) -> str:
    """A capability that forwards requests and reads no original, for arguments, which any user can see."""
    return CAPABILITY_PREFIX + hashlib.sha256(capability.encode()).hexdigest()[:32]


def pointed_at(url: str, command: Sequence[str]) -> list[str]:
    """Codex takes its base URL from its configuration alone."""
    if _program(command) != "codex":
        return list(command)
    return [command[0], *codex_flags(url, _codex_key(_codex_config())), *command[1:]]


def codex_flags(url: str, key: str = "openai_base_url") -> list[str]:
    return ["-c", f"{key}={url}{PREFIXES['openai']}", "-c", "features.enable_request_compression=false"]


def claude_bypasses(root: Path, ours: str = f"/{CAPABILITY_PREFIX}") -> Iterator[str]:
    """Why Claude Code would not use the base URL in its environment. An address that holds `ours` is fine."""
    files = [claude_folder() / "settings.json"]
    files += [top / ".claude" / name for top in (root, Path.cwd()) for name in ("settings.json", "settings.local.json")]
    places = {str(file): values for file in files if isinstance(values := json_in(file, "env"), Mapping)}
    for place, values in places.items():
        if (existing := values.get(VARIABLES["anthropic"])) and ours not in str(existing):
            yield (
                f"{place} sets ANTHROPIC_BASE_URL, so Claude Code would go around the proxy:"
                " move that address to --anthropic-upstream"
            )
    for place, values in {"the environment": os.environ, **places}.items():
        for variable, cloud in _CLOUDS.items():
            if str(values.get(variable, "")).lower() in ("1", "true", "yes", "on"):
                yield f"{place} sets {variable}, so Claude Code talks to {cloud} and goes around the proxy"


def _checked(address: str, place: str, own_url: str, hint: str = "") -> str:
    """The address is never quoted: it might hold a secret."""
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s?#]", address) or "@" in parts.netloc:
        raise UserError(f"{place} must be an http:// or https:// address with no password or query{hint}")
    if parts.netloc.replace("localhost", "127.0.0.1") == urlsplit(own_url).netloc:
        raise UserError(f"{place} points at this proxy itself{hint}")
    return address.rstrip("/")


def _program(command: Sequence[str]) -> str:
    return PurePath(command[0]).stem.lower() if command else ""


def _both_cases(name: str) -> tuple[str, str]:
    return name, name.upper()


def _codex_config() -> dict[str, Any]:
    file = codex_folder() / "config.toml"
    try:
        return tomllib.loads(file.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UserError(f"cannot tell where Codex sends its requests: {file} is unreadable: {error}") from None


def _codex_key(config: Mapping[str, Any]) -> str:
    provider = config.get("model_provider", "openai")
    return "openai_base_url" if provider == "openai" else f"model_providers.{provider}.base_url"


def _codex_route(command: Sequence[str], upstreams: Upstreams, *, is_given: bool) -> tuple[str | None, str]:
    """The base URL in Codex's configuration, and its name."""
    config = _codex_config()
    key = _codex_key(config)
    value: Any = config
    for name in key.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    is_elsewhere = "profile" in config or any(map(_CODEX_ROUTING.fullmatch, command[1:]))
    if is_elsewhere or (value is None and key != "openai_base_url"):
        doubt = "a profile, a flag or a built-in provider decides where Codex sends its requests"
        if not is_given:
            raise UserError(f"{doubt}: name that address with --openai-upstream")
        upstreams.notes.append(f"{doubt}, so it may go around the proxy")
    return value and str(value), f"{key} in Codex's config.toml"
