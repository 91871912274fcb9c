"""Reads fetched HTML into the roles that a snapshot has."""

import re
from collections import Counter
from collections.abc import Callable
from html.parser import HTMLParser
from itertools import accumulate

from refold.engine import view
from .tree import CONTROLS, DEEPEST, Node, Span, Tree, names, quoted

_TAGS = {
    "generic": "div section header address label figure center body summary details blockquote hgroup noscript",
    "paragraph": "p dt caption figcaption legend",
    "heading": "h1 h2 h3 h4 h5 h6",
    "list": "ul ol dl menu",
    "listitem": "li dd",
    "rowgroup": "thead tbody tfoot",
    "row": "tr",
    "cell": "td th",
    "code": "code kbd samp tt",
    "deletion": "del s strike",
    "superscript": "sup",
    "separator": "br hr",
    "navigation": "nav",
    "complementary": "aside",
    "contentinfo": "footer",
    "group": "fieldset optgroup",
    "combobox": "select",
    "textbox": "textarea",
}
_ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()} | {
    tag: tag
    for tag in names("""
        main article table form button option dialog pre img iframe frame video audio source embed object progress
        meter template script style title""")
}
_STATED_ROLES = CONTROLS | names("alert alertdialog dialog status navigation main search table row cell")
_INPUTS = {"checkbox": "checkbox", "radio": "radio", "submit": "button", "button": "button", "text": "textbox"}
_VOID = names("area base br col embed frame hr img input link meta param source track wbr")
_FLAGS = names("checked selected disabled required readonly multiple")
_VALUES = names("""
    name value type placeholder action method enctype formaction min max maxlength pattern accept
    aria-checked aria-selected aria-expanded aria-pressed aria-invalid aria-current aria-disabled""")
_WITH_VALUES = CONTROLS | names("form progress meter")
_METADATA = names("description refresh robots csrf-token csrf-param")
_HIDDEN = re.compile(r"(?i)display:\s*none|visibility:\s*hidden")
_CRASH = re.compile(r"(?:Exception|Error)\b[^\n]{0,300}\n\s*at |Traceback \(most|Stack trace:")
# An end tag may be left out. Each of these ends the open tags that it names, up to the nearest of the second set.
_ENDS = {
    tag: (names(ended), names(scope))
    for tags, ended, scope in [
        ("li", "li p", "ul ol menu table"),
        ("dt dd", "dt dd p", "dl table"),
        ("td th", "td th", "tr table"),
        ("tr", "tr td th caption", "table"),
        ("thead tbody tfoot", "thead tbody tfoot tr td th caption", "table"),
        ("option", "option", "select datalist"),
        ("optgroup", "option optgroup", "select"),
        ("a", "a", "td th table"),
        ("p div ul ol dl table form pre section nav hr h1 h2 h3 h4 h5 h6", "p", "button td th"),
    ]
    for tag in tags.split()
}
_LITTLE_TEXT = 200  # characters; with less, the page's scripts are its content
_SHORT_SCRIPT = 4000  # characters


def read(markup: str, span: Span, place: Callable[[int], int]) -> Tree:
    """`place` gives the position in the original of a position in the markup."""
    reader = _Reader(markup, span, place)
    reader.feed(markup)
    # What is left is a tag or a script that never ends. Some Pythons take quadratic time to `close` on it.
    if reader.rawdata:
        reader.handle_data(reader.rawdata)
    nodes = list(reader.root.walk())
    is_shell = reader.characters < _LITTLE_TEXT
    left_out: Counter[str] = Counter()
    for node in nodes:
        if node.role in ("script", "style"):
            _settle_code(node, is_shell, left_out)
    counts = [view.plural(number, role) for role, number in sorted(left_out.items())]
    return Tree(reader.root, ", ".join(["markup", *counts]))


def _settle_code(node: Node, is_shell: bool, left_out: Counter[str]) -> None:
    """A script shows where the page has nothing else. Otherwise data gets a gap, and the rest a count."""
    size = sum(len(child.name) for child in node.children)
    if node.role == "script" and is_shell and size <= _SHORT_SCRIPT:
        node.children = [Node("pre", node.span, children=node.children)]
    elif node.role == "script" and size and (is_shell or any("json" in state for state in node.states)):
        node.name = f"{'a script' if is_shell else 'JSON'} of {view.plural(size, 'character')}"
        node.role, node.span, node.children = "gap", (node.span[0], node.children[-1].span[1]), []
    else:
        left_out[node.role] += 1
        node.role, node.name, node.url, node.states, node.children = "text", "", "", [], []


class _Reader(HTMLParser):
    def __init__(self, markup: str, span: Span, place: Callable[[int], int]) -> None:
        super().__init__()
        self.root, self.characters = Node("document", span), 0
        self._place, self._size = place, len(markup)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in markup.split("\n"))]
        self._open: list[tuple[str, Node]] = [("", self.root)]  # a tag that means nothing shares its parent's node
        self._numbers: dict[int, int] = {}  # the next item's, by the depth of an ordered list
        self._follows_element = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: _as_read(value or "") for name, value in attrs}
        self._end_implied(tag)
        parent = self._open[-1][1]
        node = _element(tag, given, self._span(len(self.get_starttag_text() or "")))
        if parent.role == "pre" and (not node or node.role not in ("script", "style")):
            node = None
            self._break_line(tag)
        elif self._follows_element and parent.role != "code":  # styles often set such neighbours apart
            parent.children.append(Node("text", self._span(0), " "))
        if node and tag == "title" and self._innermost(names("svg"), names("")):
            node.role = "img"
        if node:
            parent.children.append(node)
            self._number(tag, given, node)
        if tag not in _VOID and (len(self._open) < DEEPEST or tag in ("script", "style")):
            self._open.append((tag, node or parent))
        self._follows_element = False

    def handle_endtag(self, tag: str) -> None:
        scope = names("") if tag in ("table", "body", "html") else names("table")
        if depth := self._innermost(frozenset([tag]), scope):
            del self._open[depth:]
        if self._open[-1][1].role == "pre" and tag != "br":
            self._break_line(tag)
        self._follows_element = True

    def handle_data(self, data: str) -> None:
        parent = self._open[-1][1]
        parent.children.append(Node("text", self._span(len(data)), _as_read(data)))
        self.characters += 0 if parent.role in ("script", "style") else len(data.strip())
        self._follows_element = False

    def handle_comment(self, data: str) -> None:
        if _CRASH.search(data):
            span = self._span(len(data) + len("<!---->"))
            self._open[-1][1].children.append(Node("pre", span, children=[Node("text", span, data)]))

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        try:
            return super().parse_marked_section(i, report)
        except AssertionError:  # older Pythons raise at a `<![` that browsers take for a comment
            return self.parse_bogus_comment(i)

    def _span(self, length: int) -> Span:
        line, column = self.getpos()
        start = self._line_starts[line - 1] + column
        return self._place(start), self._place(min(start + length, self._size))

    def _innermost(self, tags: frozenset[str], scope: frozenset[str]) -> int:
        """The depth of the innermost of the tags that is open within the scope, or 0."""
        for depth in range(len(self._open) - 1, 0, -1):
            if (tag := self._open[depth][0]) in tags:
                return depth
            if tag in scope:
                break
        return 0

    def _end_implied(self, tag: str) -> None:
        while tag in _ENDS and (depth := self._innermost(*_ENDS[tag])):
            del self._open[depth:]

    def _break_line(self, tag: str) -> None:
        """Highlighters put each line of code in a block of its own."""
        texts = self._open[-1][1].children
        if tag == "br" or (tag in ("div", "p", "li", "tr") and texts and not texts[-1].name.endswith("\n")):
            texts.append(Node("text", self._span(0), "\n"))

    def _number(self, tag: str, given: dict[str, str], node: Node) -> None:
        depth = len(self._open)
        if tag == "ol":
            self._numbers[depth + 1] = int(start) if re.fullmatch("[0-9]{1,9}", start := given.get("start", "")) else 1
        elif tag == "li" and self._open[-1][0] == "ol" and depth in self._numbers:
            node.children.append(Node("text", node.span, f"{self._numbers[depth]}. "))
            self._numbers[depth] += 1


def _as_read(text: str) -> str:
    """As a browser reads it: without carriage returns at its lines' ends, or a byte order mark."""
    return text.replace("\r\n", "\n").removeprefix("\ufeff")


def _element(tag: str, given: dict[str, str], span: Span) -> Node | None:
    """None for a tag that only styles its content."""
    if tag == "meta":
        name = (given.get("name") or given.get("http-equiv", "")).lower()
        return Node("meta", span, name, states=[quoted(given.get("content", ""))]) if name in _METADATA else None
    role = _role(tag, given)
    is_hidden = "hidden" in given or (tag == "dialog" and "open" not in given) or _HIDDEN.search(given.get("style", ""))
    if not role and not is_hidden:
        return None
    node = Node(role or "generic", span, given.get("aria-label") or given.get("alt") or given.get("label", ""))
    node.level = int(tag[1]) if role == "heading" else 0
    if role != "img" or node.name:
        node.url = (given.get("href") or given.get("src", "")).strip()
    if role in ("link", "button", "iframe") and "title" in given and not (node.name or re.match(r"#\w", node.url)):
        node.states.append(f"title={quoted(given['title'])}")
    if given.get("type") in (role, "text"):
        del given["type"]
    for name, value in given.items():
        if name in _FLAGS or (name.startswith("aria-") and name in _VALUES and value == "true"):
            node.states.append(name.removeprefix("aria-"))
        elif _says_something(name, value, role):
            spelled = value if re.fullmatch(r"[\w./@:-]+", value) else quoted(value)
            node.states.append(f"{name.removeprefix('aria-')}={spelled}")
    node.states += ["hidden"] * bool(is_hidden)
    return node


def _says_something(attribute: str, value: str, role: str) -> bool:
    if role == "cell":
        return attribute in ("colspan", "rowspan") and value != "1"
    return attribute == "type" if role == "script" else role in _WITH_VALUES and attribute in _VALUES and value != ""


def _role(tag: str, given: dict[str, str]) -> str:
    if tag in ("script", "style"):
        return tag
    if given.get("role") in _STATED_ROLES:
        return given["role"]
    if tag == "input":
        return _INPUTS.get(given.get("type", "text"), "input")
    if tag in ("a", "area", "base"):
        return ("base" if tag == "base" else "link") if "href" in given else ""
    return _ROLES.get(tag, "generic" if "-" in tag else "")
