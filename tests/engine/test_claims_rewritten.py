"""A page or a diff that is written another way keeps its meaning, and is called the same only if its text is."""

import random
import re

import pytest
from diff_support import captures, file_diff
from engine_support import Memory, check_fold
from ranges_support import check_ranges
from support import FIXTURES, fixture

from refold.engine import compress
from refold.engine.document import Source
from refold.engine.formats import diff, page

SEEDS = range(30)
PAGES = {path.stem: path.read_bytes().decode() for path in sorted(FIXTURES.glob("page/*.txt"))}
SNAPSHOTS = [name for name in PAGES if "html" not in name and "curl" not in name]


def page_lines(text, budget=None):
    return page.read(Source(text, kind="page")).fold("aggressive", budget).body.splitlines()


def records(chance, count):
    """Rows of a role and a word, or None for an empty cell. The word `r3c1` is in row 3, column 1."""
    roles = chance.sample(["link", "text", "text", "text", "button", "checkbox"], chance.randint(2, 6))
    empty = chance.choice([0, 0.1, 0.4])
    return [
        [None if role == "text" and chance.random() < empty else (role, f"r{n}c{at}") for at, role in enumerate(roles)]
        for n in range(count)
    ]


def with_refs(lines):
    return "".join(f"{line.replace('@', f'[ref=e{n}]')}\n" for n, line in enumerate(lines, 1))


def playwright_table(rows):
    lines = ["- table @:"]
    for row in rows:
        lines.append("  - row @:")
        for cell in row:
            if cell and cell[0] != "text":
                lines += ["    - cell @:", f'      - {cell[0]} "{cell[1]}" @']
            else:
                lines.append(f'    - cell "{cell[1]}" @' if cell else "    - cell @")
    return with_refs(lines)


def playwright_cards(rows):
    """Each has a button, and nothing but a wrapper says where it starts."""
    lines = ["- generic @:"]
    for n, row in enumerate(rows):
        lines += ["  - generic @:", f'    - button "r{n}c9" @']
        lines += [f'    - {role.replace("text", "paragraph")} "{word}" @' for role, word in filter(None, row)]
    return with_refs(lines)


def devtools_table(rows):
    cells = enumerate((cell for row in rows for cell in row if cell), 1)
    lines = [f'  uid=1_{n} {role.replace("text", "StaticText")} "{word}"\n' for n, (role, word) in cells]
    return "".join(["uid=1_0 RootWebArea\n", *lines])


def html_table(rows):
    markup = {
        "link": "<a href=/x>{}</a>",
        "text": "<span title={}></span>",
        "button": "<button><svg aria-label={}></svg></button>",
        "checkbox": "<input type=checkbox name={}>",
    }
    cells = ["".join(f"<td>{markup[cell[0]].format(cell[1]) if cell else ''}" for cell in row) for row in rows]
    return "<!doctype html><table>\n" + "".join(f"<tr>{row}\n" for row in cells) + "</table>"


@pytest.mark.parametrize("write", [playwright_table, playwright_cards, devtools_table, html_table])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_line_holds_parts_of_two_records(seed, write):
    chance = random.Random(seed)
    text = write(records(chance, chance.choice([2, 3, 12, 40])))
    assert re.findall(r"r\d+c\d", " ".join(page_lines(text))) == re.findall(r"r\d+c\d", text)
    for line in page_lines(text) + page_lines(text, budget=300):
        assert len(set(re.findall(r"r(\d+)c\d", line))) <= 1, line


@pytest.mark.parametrize("write", [playwright_table, html_table])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_is_one_line_and_a_cell_keeps_its_column(seed, write):
    rows = records(random.Random(seed), 12)
    lines = [line for line in page_lines(write(rows)) if re.search(r"r\d+c\d", line)]
    shown = [["".join(re.findall(r"r\d+c\d", cell)) for cell in line.split(" | ")] for line in lines]
    assert shown == [[cell[1] if cell else "" for cell in row] for row in rows if any(row)]


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_no_line_of_a_captured_page_joins_two_rows(name):
    """Where a snapshot does not say where rows start, its view must not either."""
    text = PAGES[name]
    rows = re.findall(r"(?m)^( *)(- '?row\b.*\n(?:\1 .*\n)*)|^  (uid=\w+ (?:link|button|checkbox))", text)
    row_of = {ref: n for n, row in enumerate(rows) for ref in re.findall(r"(?:ref|uid)=(\w+)", "".join(row))}
    for line in page_lines(text):
        if " | " in line:
            assert len({row_of[word] for word in re.findall(r"\w+", line) if word in row_of}) <= 1, line


@pytest.mark.parametrize("seed", SEEDS)
def test_items_keep_their_numbers(seed):
    """Each item's text is the number that a browser gives it."""
    chance = random.Random(seed)

    def ordered(depth):
        count, start, step = chance.randint(1, 5), chance.choice([None, 0, -2, 7]), chance.choice([1, -1])
        number = start if start is not None else count if step < 0 else 1
        markup = f"<ol{' reversed' if step < 0 else ''}{'' if start is None else f' start={start}'}>"
        for _ in range(count):
            value = chance.choice([None, None, None, 40, -1])
            number = number if value is None else value
            inner = chance.choice(["", "<ul><li>bullet</ul>", ordered(depth + 1) if depth < 2 else ""])
            markup += chance.choice(["", "", "<li hidden>unseen</li>"])
            markup += f"<li{'' if value is None else f' value={value}'}>is {number}{inner}</li>"
            number += step
        return f"{markup}</ol>"

    markup = ordered(0)
    view = "\n".join(page_lines(f"<!doctype html>{markup}"))
    assert re.findall(r"(-?\d+)\. is (-?\d+)", view) == [(n, n) for n in re.findall(r"is (-?\d+)", markup)]
    assert not re.search(r"\. (?:bullet|unseen)", view)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_value_split_among_elements_is_read_whole(seed):
    chance = random.Random(seed)
    value = chance.choice(["$19.99", "-1,204.50€", "ORD-1042/7", "12:30", "ada@example.com", "99.5%"])
    tags = [(chance.choice(["span", "b", "em"]), part) for part in re.findall(r"\w+|\W", value)]
    assert page_lines("<!doctype html><p>" + "".join(f"<{tag}>{part}</{tag}>" for tag, part in tags))[0] == value


@pytest.mark.parametrize("write", [playwright_table, playwright_cards, devtools_table, html_table])
@pytest.mark.parametrize("seed", range(4))
def test_a_budget_cuts_repeated_rows_before_what_follows_them(seed, write):
    text = write(records(random.Random(seed), 400))
    if write is html_table:
        text += "<nav><a href=?page=2>Next page</a></nav>"
    elif write is devtools_table:
        text += '  uid=2_1 link "Next page" url="/?page=2"\n'
    else:
        text += '- navigation [ref=e90000]:\n  - link "Next page" [ref=e90001]\n'
    result = check_fold(text, Memory(), kind="page", budget=800)
    assert "Next page" in result.text and "r10c" in result.text and "r200c" not in result.text
    check_ranges(text, result)


def since(before, now):
    store = Memory()
    return check_fold(now, store, kind="page", since=store.put(before.encode(), kind="page")).text


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_any_one_change_to_a_snapshot_is_shown(name):
    text, chance = PAGES[name], random.Random(name)
    start, end = page.find_snapshot(text).span
    ends = re.compile(r'ref=\w+|uid=\w+|/url: "?[^"\n]+|url="[^"\n]+|(?<=[a-z] )"\w+').finditer(text, start, end)
    for place in chance.sample([found.end() for found in ends], 12):
        view = since(text, f"{text[:place]}90909{text[place:]}")
        assert "not compared" in view or re.search(r"(?m)^\+ .*90909", view), text[place - 80 : place]
    assert "but for" not in since(text, text.replace("\n", "\r\n"))


@pytest.mark.parametrize(("old", "new"), [("#zones", "#zone"), ("labels/", "labels/#top"), ("9.50", "9.05")])
def test_a_change_to_an_address_or_a_text_in_html_is_shown(old, new):
    text = PAGES["curl-mkdocs"]
    assert re.search(rf"(?m)^\+ .*{new}\b", since(text, text.replace(old, new)))


def changed_files(chance):
    """Each path with its old and new lines: a common edit, edits of their own, and rewritten line endings."""
    files = {}
    for n in range(chance.randint(5, 30)):
        old = [f"value_{n}_{at} = load_user({at})" for at in range(chance.randint(10, 30))]
        new, at = list(old), chance.randrange(len(old))
        kind = chance.choice(["common", "common", "opposite", "renamed", "own", "endings"])
        if kind == "common":
            new.insert(at, "import common")
        elif kind == "opposite":
            old.insert(at, "import common")
        else:
            new[at] = new[at].replace("load_user", "read_user") + ("" if kind == "renamed" else f" + {n}")
        if kind == "endings":
            old = [f"{line}\r" for line in old]
        files[f"{chance.choice(['.github', 'docs', 'src/api'])}/m{n}.py"] = old, new
    return dict(sorted(files.items()))


def as_git(files):
    return "".join(file_diff(path, *sides) for path, sides in files.items())


def without_git_headers(text):
    return re.sub(r"(?m)^diff --git .*\nindex .*\n", "\n", text)


DIFFS = {name: fixture(name) for name in captures("diff")}
DIFFS |= {f"git-{seed}": as_git(changed_files(random.Random(seed))) for seed in range(12)}
DIFFS |= {f"bare-{seed}": without_git_headers(DIFFS[f"git-{seed}"]) for seed in range(6)}


@pytest.mark.parametrize("name", DIFFS)
def test_added_stays_added_and_each_line_of_a_diff_knows_its_place(name):
    document = diff.read(Source(DIFFS[name]))
    original = ["", *document.text.split("\n")]
    for level, budget in [("lossless", None), ("aggressive", None), ("aggressive", 900), ("safe", 200)]:
        fold = document.fold(level, budget)
        placed = list(zip(fold.body.split("\n")[:-1], fold.places, strict=True))
        for line, place in placed:
            is_context = line.startswith(" ") and original[place] == f"+{line[1:]}"
            if is_context:  # only its ending changed
                assert {f"-{line[1:]}\r", f"-{line[1:].removesuffix(chr(13))}"} & set(original)
            else:
                assert line == original[place] if place else not line.startswith(("+", "-", " "))
        spans = [span for each in fold.omissions if each.unit == "lines" for span in each.spans]
        told = {place for _, place in placed} | {n + 1 for start, end in spans for n in range(start, end)}
        assert {n for n, line in enumerate(original) if re.match(r"\+(?!\+\+ )|-(?!-- )", line)} <= told


@pytest.mark.parametrize("write", [str, without_git_headers])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_file_said_to_have_only_a_repeated_edit_has_only_that(seed, write):
    files = changed_files(random.Random(seed))
    view = diff.read(Source(write(as_git(files)))).fold("aggressive", None).body
    edits = dict(re.findall(r"(?m)^(edit \d+), in \d+ files: (.*)", view))
    sides_of = {path.rpartition("/")[2]: sides for path, sides in files.items()}
    for edit, names in re.findall(r"(?m)^(edit \d+), \S+ \S+ each: (.*)", view):
        for old, new in map(sides_of.get, re.findall(r"m\d+\.py", names)):
            went, came = [line for line in old if line not in new], [line for line in new if line not in old]
            if edits[edit] == "load_user → read_user":
                assert [line.replace("load_user", "read_user") for line in went] == came
            else:
                signed = [f"-{line}" for line in went] + [f"+{line}" for line in came]
                assert signed == re.findall("`(.*)`", edits[edit])


def test_a_diff_folds_as_well_without_gits_headers():
    text = fixture("diff/rename")
    git, bare = (check_fold(each, Memory()) for each in (text, without_git_headers(text)))
    assert (
        re.sub(r", lines [\d-]+", "", git.text).split("\n")[1:]
        == re.sub(r", lines [\d-]+", "", bare.text).split("\n")[1:]
    )


WORD_DIFFS = {"colour": ("\x1b[31m{}\x1b[m", "\x1b[32m{}\x1b[m"), "plain": ("[-{}-]", "{{+{}+}}")}


@pytest.mark.parametrize("command", [None, "git diff --color-words", "git show"])
@pytest.mark.parametrize("style", WORD_DIFFS)
@pytest.mark.parametrize("seed", range(12))
def test_a_word_diff_passes_through(seed, style, command):
    chance = random.Random(seed)
    removed, added = WORD_DIFFS[style]
    change = chance.choice([removed.format(30) + added.format(300), added.format(300), removed.format(30)])
    lead = chance.choice(["", "    ", "- "])  # a line of the file may look like context, or like a removed line
    header = "\x1b[36m@@ -1,3 +1,3 @@\x1b[m" if style == "colour" else "@@ -1,3 +1,3 @@"
    hunk = f"{header}\n{lead}first = 1\n{lead}limit = {change}\n{lead}last = 2\n"
    text = "".join(file_diff(f"m{n}.py", [], ["x"]).partition("@@")[0] + hunk for n in range(20))
    assert compress(text, store=Memory(), command=command).text == text


@pytest.mark.parametrize("budget", [300, 1200])
def test_a_diff_too_large_for_its_budget_gives_counts_with_source_first(budget):
    sizes = {f"{folder}/m{n}.py": n + 1 for folder in (".ci", "docs", "src") for n in range(40)}
    text = as_git({path: ([], [f"{path} = {at}" for at in range(size)]) for path, size in sizes.items()})
    result = check_fold(text, Memory(), budget=budget)
    check_ranges(text, result)
    named = {
        f"{folder}/{name}": int(added)
        for folder, names in re.findall(r"(\S+)/\{(.*?)\}", result.text)
        for name, added in re.findall(r"(m\d+\.py) \+(\d+) -0", names)
    }
    expected = sorted(sizes.items(), key=lambda each: ["src", "docs", ".ci"].index(each[0].partition("/")[0]))
    assert len(named) >= budget // 15 and list(named.items()) == expected[: len(named)]


def test_an_icon_that_is_alone_in_its_cell_shows_its_class():
    rows = [
        ("build", "<i class='icon-ok'></i>"),
        ("deploy", "<i class='icon-fail'></i>"),
        ("docs", "<b class=x>due</b>"),
    ]
    lines = page_lines(
        "<!doctype html><table>" + "".join(f"<tr><td>{job}<td>{icon}" for job, icon in rows) + "</table>"
    )
    build, deploy, docs = (next(line for line in lines if job in line) for job, _ in rows)
    assert "icon-ok" in build and "icon-fail" in deploy and "class" not in docs
