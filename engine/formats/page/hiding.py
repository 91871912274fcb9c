"""Tells which elements of an HTML page a browser hides, as far as the page itself says."""

import re

_HIDES = re.compile(r"(?i)display:\s*none|visibility:\s*hidden")
_USUAL = (".hidden", ".hide", ".d-none", ".is-hidden", ".invisible")  # in style sheets that the page only links to
_LAST_NAME = re.compile(r"([.#][\w-]+)(?::not\(.*\))?$")


class Hiding:
    def __init__(self, markup: str) -> None:
        self._names = set(_USUAL)
        for sheet in re.split(r"(?i)<style\b", markup)[1:]:
            for rule in sheet.partition("</")[0].split("}"):
                selectors, _, body = rule.rpartition("{")
                if _HIDES.search(body):
                    ends = (selector.rstrip()[-100:] for selector in selectors.split(","))
                    self._names.update(name[1] for name in map(_LAST_NAME.search, ends) if name)

    def of(self, tag: str, given: dict[str, str]) -> str:
        """The element's state, or nothing. A rule is no proof, since another may outweigh it."""
        if "hidden" in given or (tag == "dialog" and "open" not in given) or _HIDES.search(given.get("style", "")):
            return "hidden"
        own = [f"#{given.get('id')}", *(f".{name}" for name in given.get("class", "").split())]
        return "" if self._names.isdisjoint(own) else "maybe-hidden"
