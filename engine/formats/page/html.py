"""Reads fetched HTML into the roles that a snapshot has."""

import re
from collections import Counter
from collections.abc import Callable
from html.parser import HTMLParser

from refold.engine import view
from ..offsets import line_starts
from .hiding import Hiding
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
_STATED_ROLES = CONTROLS | names("alert alertdialog dialog status navigation main search table row cell progressbar")
_INPUTS = {"checkbox": "checkbox", "radio": "radio", "submit": "button", "button": "button", "text": "textbox"}
_VOID = names("area base br col embed frame hr img input link meta param source track wbr")
_FLAGS = names("checked selected disabled required readonly multiple")
_VALUES = names("""
    name value type placeholder action method enctype formaction min max maxlength pattern accept
    aria-checked aria-selected aria-expanded aria-pressed aria-invalid aria-current aria-disabled
    aria-valuenow aria-valuetext aria-valuemin aria-valuemax""")
_WITH_VALUES = CONTROLS | names("form progress progressbar meter")
# Metadata that only helps a browser to draw the page, or to load it sooner.
_FOR_BROWSERS = re.compile(r"viewport|color|icon|preload|prefetch|preconnect|content-type|x-ua-|msapplication")
_INTEGER = re.compile(r"\s*([-+]?[0-9]{1,18})")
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
    for attributes, items in reader.ordered_lists.values():
        _number(attributes, items)
    for cell, icon in reader.icons:  # in a cell with nothing else, only its class says what it means
        if all(child.role == "text" and not child.name.strip() for child in cell.children):
            cell.children.append(icon)
    is_shell = reader.characters < _LITTLE_TEXT
    left_out: Counter[str] = Counter()
    for node in list(reader.root.walk()):
        if node.role in ("script", "style"):
            _settle_code(node, is_shell, left_out)
    counts = [view.plural(number, role) for role, number in sorted(left_out.items())]
    return Tree(reader.root, ", ".join(["markup", *counts]))


def _number(attributes: dict[str, str], items: list[tuple[Node, str]]) -> None:
    """Numbers a list as a browser does. Each item comes with its `value`."""
    number, step = (len(items), -1) if "reversed" in attributes else (1, 1)
    if start := _INTEGER.match(attributes.get("start", "")):
        number = int(start[1])
    for item, value in items:
        if stated := _INTEGER.match(value):
            number = int(stated[1])
        item.children.insert(0, Node("text", item.span, f"{number}. "))
        number += step


def _settle_code(node: Node, is_shell: bool, left_out: Counter[str]) -> None:
    """A script shows where the page has nothing else. Otherwise data gets a gap, and other inline code a count."""
    size = sum(len(child.name) for child in node.children)
    if node.role == "script" and is_shell and size <= _SHORT_SCRIPT:
        node.children = [Node("pre", node.span, children=node.children)]
    elif node.role == "script" and size and (is_shell or any("json" in state for state in node.states)):
        node.name = f"{'a script' if is_shell else 'JSON'} of {view.plural(size, 'character')}"
        node.role, node.span, node.children = "gap", (node.span[0], node.children[-1].span[1]), []
    elif node.url:
        node.states, node.children = [], []
    else:
        left_out[node.role] += 1
        node.role, node.name, node.url, node.states, node.children = "text", "", "", [], []


class _Reader(HTMLParser):
    def __init__(self, markup: str, span: Span, place: Callable[[int], int]) -> None:
        super().__init__()
        self.root, self.characters = Node("document", span), 0
        self._place, self._size = place, len(markup)
        self._line_starts, self._hiding = line_starts(markup), Hiding(markup)
        self._open: list[tuple[str, Node]] = [("", self.root)]  # a tag that means nothing shares its parent's node
        self.ordered_lists: dict[Span, tuple[dict[str, str], list[tuple[Node, str]]]] = {}
        self.icons: list[tuple[Node, Node]] = []  # each with its cell
        self._follows_element = self._follows_word = False
        self._seam: Node | None = None  # an empty text between two elements that touch

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: _as_read(value or "") for name, value in attrs}
        self._end_implied(tag)
        parent = self._open[-1][1]
        node = _element(tag, given, self._span(len(self.get_starttag_text() or "")), self._hiding.of(tag, given))
        if parent.role == "pre" and (not node or (node.role not in CONTROLS and tag not in ("script", "style"))):
            node = None
            self._break_line(tag)
        elif self._follows_element and parent.role not in ("code", "pre"):
            self._seam = Node("text", self._span(0))
            parent.children.append(self._seam)
        if node and tag == "title" and self._innermost(names("svg"), names("")):
            node.role = "img"
        if node:
            parent.children.append(node)
            self._note_item(tag, given, node)
        elif parent.role == "cell" and given.get("class"):
            self.icons.append((parent, Node("img", self._span(0), f"class={given['class']}")))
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
        if parent.role in ("script", "style"):
            return
        self.characters += len(data.strip())
        if parent.states and (echo := f"title={quoted(data.strip())}") in parent.states:
            parent.states.remove(echo)
        if self._seam and self._follows_word and data[:1].isalnum():  # or 12 and 34 would read as 1234
            self._seam.name = " "
        self._seam, self._follows_element, self._follows_word = None, False, data[-1:].isalnum()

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

    def _note_item(self, tag: str, given: dict[str, str], node: Node) -> None:
        if tag == "ol":
            self.ordered_lists[node.span] = (given, [])
        elif tag == "li" and "hidden" not in node.states:
            owner = self._open[self._innermost(names("ol"), names("ul menu"))][1]
            if owner.role != "document" and owner.span in self.ordered_lists:
                self.ordered_lists[owner.span][1].append((node, given.get("value", "")))


def _as_read(text: str) -> str:
    """As a browser reads it: without carriage returns at its lines' ends, or a byte order mark."""
    return text.replace("\r\n", "\n").removeprefix("\ufeff")


def _element(tag: str, given: dict[str, str], span: Span, hidden: str) -> Node | None:
    """None for a tag that only styles its content."""
    if tag in ("meta", "link"):
        return _metadata(given, span)
    role = _role(tag, given)
    name, title = given.get("aria-label") or given.get("alt") or given.get("label", ""), given.get("title")
    if not (role or hidden or name or title):
        return None
    node = Node(role or ("generic" if hidden else "span"), span, name)
    node.level = int(tag[1]) if role == "heading" else 0
    if role != "img" or node.name:
        node.url = (given.get("href") or given.get("src", "")).strip()
    if title and title != name and not re.match(r"#\w", node.url):
        node.states.append(f"title={quoted(title)}")
    if given.get("type") in (role, "text"):
        del given["type"]
    for name, value in given.items():
        if name in _FLAGS or (name.startswith("aria-") and name in _VALUES and value == "true"):
            node.states.append(name.removeprefix("aria-"))
        elif _says_something(name, value, role):
            spelled = value if re.fullmatch(r"[\w./@:-]+", value) else quoted(value)
            node.states.append(f"{name.removeprefix('aria-')}={spelled}")
    if hidden:
        node.states.append(hidden)
    return node


def _metadata(given: dict[str, str], span: Span) -> Node | None:
    name = next((given[key] for key in ("name", "property", "http-equiv", "itemprop", "rel") if given.get(key)), "")
    if not name or _FOR_BROWSERS.search(name.lower()):
        return None
    states = [quoted(given[key]) for key in ("content", "hreflang") if key in given]
    return Node("meta", span, name, url=given.get("href", "").strip(), states=states)


def _says_something(attribute: str, value: str, role: str) -> bool:
    if role == "cell":
        return attribute in ("colspan", "rowspan") and value != "1"
    if role in ("script", "list"):
        return attribute == "type"
    return role in _WITH_VALUES and attribute in _VALUES and value != ""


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
