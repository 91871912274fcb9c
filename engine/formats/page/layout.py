"""Lays a tree out as lines: wrappers go, running text is joined, and a small structure becomes one row."""

import re
from itertools import groupby, islice

from refold.engine import view
from .lines import BETWEEN_CELLS, Cell, Line, Mark, joined
from .tree import CONTROLS, FIELDS, Node, Tree, names, quoted

_PHRASES = names("text strong emphasis code time mark insertion deletion subscript superscript")
_IN_TEXT = _PHRASES | CONTROLS | names("img span")
_RUNNING = (_PHRASES - {"text"}) | names("paragraph heading caption term")  # all in them is one text
_CELLS = names("cell gridcell columnheader rowheader")
_LISTS = names("document list rowgroup DescriptionList")
_ITEMS = names("listitem article row")
_DECORATION = names("img separator presentation none")
_NAMED_BY_CONTENT = _RUNNING | _CELLS | names("row listitem")
# These need no mark, unless they have a name or a state.
_PLAIN = _NAMED_BY_CONTENT | _LISTS | _ITEMS | _DECORATION | names("generic span group definition blockquote figure")
_JOINED = _CELLS | names("generic listitem article link button option")  # a small one becomes a row
_AROUND = {"code": "`{}`", "deletion": "~~{}~~", "superscript": "^{}"}

_ROW_CELLS, _ROW_CHARACTERS = 10, 320  # the most that a structure other than a table's row may have
_CELL_CHARACTERS = 1000  # with more, the table lays out the page
_COMPARED_NODES = 200
_LONGEST_URL = 200
_CLOSES = tuple(".,;:!?)")
_LIKE_OUR_SYNTAX = re.compile(rf'(?:^| )\|(?: |$)|\[(?:[a-z]+ ["/]|(?:[a-z]+ )?(?:[fe\d]*e|\d+_)\d+\b)|^ ?{view.GAP}')
_SPACES = re.compile(r"\s+")
_LEADS_NOWHERE = re.compile(r"#(?![/!])|javascript:(?:void|;|$)")


class Layout:
    def __init__(self, tree: Tree, *, keeps_urls: bool) -> None:
        self._is_trimmed, self._keeps_urls = tree.is_trimmed, keeps_urls
        self.lines = self._lay(tree.root)

    def _lay(self, node: Node) -> list[Line]:
        if node.role == "text":
            return [Line([_text(node)])] if node.name else []
        if node.role == "gap":
            return [Line([Cell(node.name, [node.span])], role="gap")]
        if node.role == "pre":
            return self._preformatted(node)
        if node.role == "link" and not (node.ref or node.name or node.states or self._url(node)):
            return self._content(node, node.children)
        name, children = _without_echo(node)
        is_marked = bool(node.role not in _PLAIN or name or node.states or node.is_clickable)
        if node.role == "combobox" and (options := _solid(children)) and all(map(_is_bare_option, options)):
            choices = ", ".join(self._mark(each, _words(each))._replace(role="").words for each in options)
            cell = self._marked(node, name, f"options: {choices}")
            cell.spans += [each.span for option in options for each in option.walk()]
            return [Line([cell])]
        lines = self._row(children) if node.role == "row" else self._content(node, children)
        if is_marked or (node.role == "deletion" and lines and not _is_plain_text(lines)):
            lines = [self._under_mark(node, name, lines)]
        elif not lines and node.ref and not node.children and node.role in ("generic", "list", "group"):
            lines = [Line([self._marked(node, "")])]  # an icon, or a part below the depth that was asked for
        return _finished(node, lines)

    def _content(self, parent: Node, children: list[Node]) -> list[Line]:
        parts = [(child, self._lay(child)) for child in _without_labels(children)]
        groups = [child.role for child, lines in parts if len(lines) > 1].count("generic")
        result: list[Line] = []

        def is_in_text(part: tuple[Node, list[Line]]) -> bool:
            child, lines = part
            fits = not lines or (len(lines) == 1 and lines[0].is_flat and len(lines[0].cells) == 1)
            return fits and (child.role in _IN_TEXT or (parent.role in _RUNNING and child.role != "separator"))

        for in_text, same in groupby(parts, is_in_text):
            run = list(same)
            if in_text and (parent.role in _RUNNING or any(c.role == "text" and c.name.strip() for c, _ in run)):
                text = self._running([line.cells[0] for _, lines in run for line in lines])
                result += [Line([text])] if text.text else []
                continue
            for child, lines in run:
                is_item = child.role in _ITEMS or (child.role == "generic" and groups > 1)
                if len(lines) > 1 and is_item and len(parts) > 1:
                    result.append(Line([], lines))
                elif child.role != "text":
                    result += lines
        may_join = parent.is_clickable or parent.role in _JOINED
        return [Line([cell for line in result for cell in line.cells])] if may_join and _is_one_row(result) else result

    def _running(self, cells: list[Cell]) -> Cell:
        texts: list[str] = []
        for cell in cells:
            last = texts[-1][-1:] if texts else " "
            if last == " ":
                texts += filter(None, [cell.text.lstrip()])
            elif self._is_trimmed or cell.has_marks or last == "]":
                is_tight = last == "(" or cell.text.startswith((*_CLOSES, " "))
                texts.append(cell.text if is_tight and not cell.text[1:2].isalnum() else f" {cell.text.lstrip()}")
            else:
                texts.append(cell.text)
        return joined(cells, "".join(texts).rstrip())

    def _row(self, children: list[Node]) -> list[Line]:
        """An empty cell keeps its place."""
        columns = [self._lay(child) for child in _solid(children)]
        lines = [line for column in columns for line in column]
        if not lines or not all(line.is_flat for line in lines):
            return lines
        cells = [_one_cell([cell for line in column for cell in line.cells]) for column in columns]
        is_layout = any(len(cell.text) > _CELL_CHARACTERS for cell in cells) and len(lines) > len(cells)
        return lines if is_layout else [Line(cells, stands_alone=True)]

    def _preformatted(self, node: Node) -> list[Line]:
        code = "".join(map(self._in_code, node.children)).replace("\r\n", "\n").rstrip().lstrip("\n")
        spans = [each.span for child in node.children for each in child.walk() if each.name]
        if "\n" not in code:
            return [Line([Cell(f"`{code}`", spans)])] if code else []
        fence = "`" * max([2, *map(len, re.findall("`+", code))]) + "`"
        return [Line([Cell(f"{fence}\n{code}\n{fence}", spans)], role="pre")]

    def _in_code(self, node: Node) -> str:
        """A link needs no mark where its text is its address."""
        text = "".join(each.name for each in node.walk() if each.role == "text")
        if node.role == "text" or (node.role == "link" and self._url(node) in ("", text)):
            return text
        return str(self._mark(node, text or node.name))

    def _under_mark(self, node: Node, name: str, lines: list[Line]) -> Line:
        if len(lines) != 1 or not lines[0].is_flat:
            return Line([self._marked(node, name)], lines, node.role)
        cells = lines[0].cells
        if (node.role in CONTROLS or node.is_clickable) and not lines[0].has_marks and node.role != "row":
            text = BETWEEN_CELLS.join(cell.text for cell in cells)
            if node.role in FIELDS:
                cell = self._marked(node, name, f"value={quoted(_words(node))}")
            else:
                cell = self._marked(node, name or text, f"text={quoted(text)}" if name else "")
            cell.spans += joined(cells).spans
            return Line([cell])
        mark = self._marked(node, name)
        if len(cells) == 1:
            return Line([joined([mark, *cells])], role=node.role)
        if node.role == "row":  # its columns must stay under their headers
            return Line([joined([mark, cells[0]]), *cells[1:]], stands_alone=True)
        if node.is_clickable or node.role in _JOINED:
            return Line([mark, *cells], stands_alone=True)
        return Line([mark], lines, node.role)

    def _marked(self, node: Node, name: str, more: str = "") -> Cell:
        mark = self._mark(node, name, more)
        return Cell(str(mark), [node.span], (mark,), has_marks=True)

    def _mark(self, node: Node, name: str, more: str = "") -> Mark:
        role = node.role
        if node.is_clickable and role not in CONTROLS:
            role = "clickable" if role == "generic" else f"clickable {role}"
        return Mark(role, name, " ".join(filter(None, (node.ref, self._url(node), *node.states, more))))

    def _url(self, node: Node) -> str:
        url = node.url
        if url.startswith("data:") and len(url) > _LONGEST_URL:
            return url[:_LONGEST_URL].partition(",")[0] + view.GAP
        if not self._keeps_urls and _LEADS_NOWHERE.match(url):
            return ""
        if not self._keeps_urls and node.ref and len(url) > _LONGEST_URL and "?" in url:
            url = f"{url.partition('?')[0]}?{view.GAP}"  # the ref leads there
        return f"url={quoted(url)}" if re.search(r"[\s\]]|^\w+$", url) else url


def _finished(node: Node, lines: list[Line]) -> list[Line]:
    """The lines with the signs of the node's role, and its ref."""
    for line in lines if node.role in _LISTS else ():
        line.stands_alone = line.stands_alone or len(lines) > 1
    if not lines or not lines[0].cells or lines[0].role in ("pre", "gap"):
        return lines
    line, cell = lines[0], lines[0].cells[0]
    if node.role == "heading":
        cell.text, cell.marks, line.role = f"{'#' * (node.level or 2)} {cell.text}", (), "heading"
    elif len(lines) > 1 or line.below:
        return lines
    elif node.role in _AROUND and not line.has_marks:
        cell.text = _AROUND[node.role].format(cell.text)
    elif node.role in ("columnheader", "gridcell") and node.ref and node.ref not in cell.text and not cell.marks:
        cell.text, cell.has_marks = f"[{node.ref}] {cell.text}", True  # a click sorts, or selects
    elif node.role in _ITEMS or node.role == "generic":
        line.ref = node.ref or line.ref
        if len(line.cells) == 1 and not cell.has_marks:
            cell.ref = cell.ref or node.ref
    return lines


def _text(node: Node) -> Cell:
    """Text that could be taken for a mark, a gap or two cells is quoted."""
    text = _SPACES.sub(" ", node.name)
    is_odd = _LIKE_OUR_SYNTAX.search(text) and text.strip() != "|"
    return Cell(text.replace(text.strip(), quoted(text.strip())) if is_odd else text, [node.span])


def _is_plain_text(lines: list[Line]) -> bool:
    return len(lines) == len(lines[0].cells) == 1 and lines[0].is_flat and not lines[0].has_marks


def _one_cell(cells: list[Cell]) -> Cell:
    cell = joined(cells)
    if len(cells) > 1 and not cell.marks:
        cell.text = "; ".join(each.text for each in cells)
    return cell


def _is_one_row(lines: list[Line]) -> bool:
    """Whether the lines are the parts of one small thing, rather than several things."""
    if not 1 < len(lines) <= _ROW_CELLS or not all(line.is_flat and not line.stands_alone for line in lines):
        return False
    cells = [cell for line in lines for cell in line.cells]
    rows = [tuple(cell.shape for cell in line.cells) for line in lines if len(line.cells) > 1]
    roles = [role for line in lines for role in {role for cell in line.cells for role in cell.shape}]
    if rows and len(set(roles)) < len(roles):  # one part's button would seem to be another's
        return False
    are_things = len(set(rows)) < len(rows) or sum(len(row) > 2 for row in rows) > 1
    return not are_things and len(cells) <= _ROW_CELLS and sum(len(cell.text) for cell in cells) <= _ROW_CHARACTERS


def _without_echo(node: Node) -> tuple[str, list[Node]]:
    """Its name and children, but for whichever only repeats the other."""
    name, children = node.name, node.children
    if not name or node.role in FIELDS:
        return name, children
    if node.role in _NAMED_BY_CONTENT:
        if not children:
            return "", [Node("text", node.span, name)]
        said = _squeezed("".join(each.name for each in islice(node.walk(), 1, _COMPARED_NODES)))
        return "" if all(word in said for word in name.split()[:_COMPARED_NODES]) else name, children
    if node.role in CONTROLS:
        return name, [child for child in children if not _is_said_by(child, name)]
    return name, children


def _is_said_by(node: Node, name: str) -> bool:
    nodes = list(islice(node.walk(), _COMPARED_NODES))
    is_plain = all((each.role in _PLAIN or each.role == "text") and not each.states for each in nodes)
    if not is_plain or len(nodes) == _COMPARED_NODES or len(name) > _CELL_CHARACTERS:
        return False
    return _is_part("".join(each.name for each in nodes), name)


def _is_part(words: str, name: str) -> bool:
    """2 is no part of 12."""
    part = _squeezed(words)
    return part in (name.split() if part.isdigit() else _squeezed(name))


def _without_labels(nodes: list[Node]) -> list[Node]:
    """Without a label that the field beside it has as its name."""
    if len(nodes) < 2:
        return nodes

    def is_label(node: Node, field: Node) -> bool:
        if field.role not in FIELDS and field.role not in ("checkbox", "radio", "switch"):
            return False
        text = node.children[0] if node.role == "generic" and len(node.children) == 1 else node
        is_bare = text.role == "text" and not node.states and not node.is_clickable
        return is_bare and text.name.strip() == field.name != ""

    return [n for i, n in enumerate(nodes) if not any(is_label(n, other) for other in nodes[max(i - 1, 0) : i + 2])]


def _solid(nodes: list[Node]) -> list[Node]:
    return [node for node in nodes if node.role != "text" or node.name.strip()]


def _is_bare_option(node: Node) -> bool:
    return node.role == "option" and all(child.role == "text" for child in node.children)


def _words(node: Node) -> str:
    texts = [each.name for each in node.walk() if each.role == "text"]
    return node.name if node.role == "option" and node.name else "".join(texts).strip()


def _squeezed(text: str) -> str:
    return "".join(text.split())
