"""What the ways in need to know of web pages."""

import re
import shlex

# Not any "page": a wiki's or a site editor's may be fetched to be edited.
_FETCHES = re.compile(
    r"(?i)fetch|scrape|crawl|http|browser|playwright|puppeteer|chrome|selenium|navigate"
    r"|(?<![a-z])web(?:page)?(?![a-z])|(?<!pull.)(?<!merge.)request"
)
_MARKUP = re.compile(r"(?i)<!doctype html|<html[\s>]")
_MARKUP_STARTS = 2000  # characters


def as_fetch(tool: str, arguments: object, output: str) -> str | None:
    """The `curl` command that a tool's call amounts to, if it brought HTML from the web. Other HTML may be a file's."""
    url = arguments.get("url") if isinstance(arguments, dict) else None
    if (url or _FETCHES.search(tool)) and _MARKUP.search(output, 0, _MARKUP_STARTS):
        return shlex.join(["curl", str(url or "")])
    return None


def is_snapshot(output: str) -> bool:
    """An agent needs all of a snapshot's refs, so a client's short preview is no measure for its view."""
    from refold.engine.formats import page

    return page.find_snapshot(output) is not None
