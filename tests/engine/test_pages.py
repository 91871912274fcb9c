"""Views of browser snapshots and of fetched HTML."""

import json
import random
import re

import pytest
from engine_support import Memory, check_fold
from support import FIXTURES

from refold.engine import compress
from refold.engine.document import BadSlice, Source
from refold.engine.formats import page, registry
from refold.engine.parts.slices import Slice, cut

PAGES = {path.stem: path.read_bytes().decode() for path in sorted(FIXTURES.glob("page/*.txt"))}
SNAPSHOTS = [name for name in PAGES if "html" not in name and "curl" not in name]
TABLE, FORM = PAGES["playwright-datatables"], PAGES["curl-form"]
CURL = "curl -s http://localhost:8000/"
ACTED_ON = r"(?:button|link|textbox|searchbox|checkbox|radio|switch|combobox|slider|spinbutton|tab|treeitem)\b"


def body(text, level="aggressive"):
    return registry.read_as(Source(text, kind="page")).fold(level, None).body


def shown(*lines):
    """The view of a Playwright snapshot, without its last line."""
    return body("\n".join(lines) + "\n").split("\n")[:-2]


def of_html(markup):
    return body(f"<!doctype html><p>{'Enough text. ' * 20}</p>{markup}").split("\n")[1:-2]


def words(text):
    return set(re.findall(r"\w+", text))


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_every_word_and_every_ref_to_act_on_is_kept(name):
    text, view = PAGES[name], body(PAGES[name])
    refs = re.findall(rf"- '?{ACTED_ON}.*\[ref=(\w+)|\[ref=(\w+)\] \[cursor|uid=(\w+) {ACTED_ON}", text)
    assert refs and {"".join(ref) for ref in refs} <= words(view)
    tree = re.sub(r"- /url: .*|\[(?:ref|level|cursor)=\w+\]|\b\w+=\".*|uid=\w+|\\n", "", text.partition("\n")[2])
    texts = re.findall(r'"(.*)"|: (.+)', tree)
    squeezed = re.sub(r"\W", "", view)
    said = {re.sub(r"^(\w+)\1$", r"\1", word) for word in words(" ".join(map("".join, texts)))}  # a name may echo
    assert [word for word in said if word not in squeezed] == []


@pytest.mark.parametrize("name", SNAPSHOTS)
def test_lossless_keeps_every_ref_role_and_address(name):
    result = check_fold(PAGES[name], Memory(), level="lossless")
    assert result.compressed and not result.omitted
    assert words(PAGES[name]) - words(result.text) <= {"pointer", "uid"}


def test_lossless_shortens_a_snapshot_of_changes():
    changes = "- <changed> generic [ref=e1]:\n  - ref=e2 [unchanged]\n  - link [ref=e3] [cursor=pointer]\n"
    dense = "<changed> generic ref=e1:\n  ref=e2 [unchanged]\n  link ref=e3 cursor\n"
    assert body(f"### Snapshot\n```yaml\n{changes}```\n", "lossless") == f"### Snapshot\n```yaml\n{dense}```\n"


@pytest.mark.parametrize("own, kept", [("see ref=e9", "[ref=e"), ("page 2 cursor", "[cursor=pointer]")])
def test_lossless_skips_only_the_rewrite_that_a_page_imitates(own, kept):
    text = TABLE.replace("Account", own)
    result = compress(text)
    assert result.compressed and not result.omitted
    assert (result.text.count(own), result.text.count(kept)) == (text.count(own), text.count(kept))


def test_lossless_leaves_html_alone():
    assert compress(FORM, command=CURL).text == FORM


@pytest.mark.parametrize("name", PAGES)
def test_a_damaged_page_or_a_budget_breaks_nothing(name):
    chance, text = random.Random(name), PAGES[name]
    for budget in (60, 250, None):
        start = chance.randrange(len(text))
        damaged = text[:start] + chance.choice(['"', "'", "\n", "<", "\udcff", "[", "<![x", ""]) + text[start + 40 :]
        check_fold(damaged[: chance.randint(start, 2 * len(text))], Memory(), command=CURL, budget=budget)


def test_an_odd_cell_is_written_in_full_under_a_header():
    view = body(PAGES["playwright-bootstrap"])
    assert '9 rows of text | text | text | [button "Add"] | [link "Details"]:' in view
    assert "Carrier box | Holds 14 kg. | €19.90 | e63 | e64 /boxes/carrier" in view
    assert "Catalog box | Holds 17 kg. | €23.90 | Sold out | e73 /boxes/catalog" in view


def test_an_empty_cell_keeps_its_column():
    assert all("Europe | 9.50 |  | 3" in body(PAGES[name]) for name in ("playwright-mkdocs", "curl-mkdocs"))


def test_code_in_a_devtools_snapshot_is_put_together_again():
    pieces = ["{\n", "  ", '"a"', ': 1,\n  "b": "c"\n}\nlog.', "write", "(a)\n", "The end"]
    view = body("uid=1_0 RootWebArea\n" + "".join(f'  uid=1_{n} "{piece}"\n' for n, piece in enumerate(pieces, 1)))
    assert '```\n{\n  "a": 1,\n  "b": "c"\n}\nlog.write(a)\n```\n[1_7] The end\n' in view


def test_text_that_could_be_taken_for_structure_is_quoted():
    lines = shown("- main [ref=e1]:", "  - paragraph: a | b", '  - paragraph: say [button "Pay" e9]', "  - text: … x")
    assert lines[1:] == ['  "a | b"', r'  "say [button \"Pay\" e9]"', '  "… x"']


def test_states_that_are_new_to_us_and_quoted_keys_are_kept():
    lines = shown("- generic [ref=e1] [box=0,0,9,9]", """- 'button "It''s: on" [busy] [ref=e2]'""", "- odd line (x):")
    assert lines == ["[generic e1 box=0,0,9,9]", '[button "It\'s: on" e2 busy]', "- odd line (x):"]


def test_text_in_a_link_goes_only_if_its_name_has_it():
    lines = shown('- link "Basket 12" [ref=e1]:', "  - text: Basket", '  - generic [ref=e2]: "2"')
    assert lines == ['[link "Basket 12" e1 text="2"]']


def test_safe_keeps_the_addresses_that_aggressive_drops():
    text = f'- link "Top" [ref=e1]:\n  - /url: "#top"\n- link "Ad" [ref=e2]:\n  - /url: /ad?id={"7" * 300}\n'
    assert "#top" in body(text, "safe") and "7" * 300 in body(text, "safe")
    assert body(text).startswith('[link "Top" e1]\n[link "Ad" e2 /ad?…]\n')


def test_a_budget_keeps_the_dialog_and_cites_the_rest():
    text = PAGES["playwright-bootstrap"]
    view = check_fold(text, Memory(), budget=300).text
    assert '[button "Empty it" e109]' in view and "Driver box" not in view
    cited = re.findall(r"over the budget, lines? ([\d-]+)", view)
    assert "Driver box" in cut(text, "c_1", Slice(lines=",".join(cited)))


@pytest.mark.parametrize("name", ["playwright-datatables", "playwright-html"])
def test_each_line_knows_what_it_shows_of_the_original(name):
    text = PAGES[name]
    (row,) = [line for line in page.read(Source(text)).lines("aggressive", None) if "P-7013" in line.text]
    covered = " ".join(text[start:end] for start, end in row.spans)
    assert all(part in covered for part in ("P-7013", "32.25", "lost", "disabled"))
    assert "7012" not in covered and "7014" not in covered


@pytest.mark.parametrize(
    ("name", "pointer", "first", "last"),
    [
        ("playwright-form", "e17", '- group "Contents" [ref=e17]:', '- button "Invoice" [ref=e36]'),
        ("playwright-form", "[ref=e44]", *['- button "Declare" [disabled] [ref=e44]'] * 2),
        (
            "devtools-form",
            "1_34",
            'uid=1_34 textbox "Description" multiline value="Two "B|2" pumps: spare',
            'and a manual"',
        ),
    ],
)
def test_a_pointer_gives_one_subtree(name, pointer, first, last):
    lines = cut(PAGES[name], "c_1", Slice(pointer=pointer)).splitlines()
    assert (lines[0].strip(), lines[-1].strip()) == (first, last)


def test_an_unknown_ref_is_an_error():
    with pytest.raises(BadSlice, match=r"no element .* 'e4000'"):
        cut(TABLE, "c_1", Slice(pointer="e4000"))


def since(before, now):
    store = Memory()
    lines = check_fold(now, store, since=compress(before, store=store).id).text.splitlines()
    return lines[next(index for index, line in enumerate(lines) if line.startswith("…")) :]


def test_a_later_snapshot_shows_what_changed():
    note, *changes = since(TABLE, TABLE.replace('"Select 7009"', '"Select 7009" [checked]'))
    assert "what went (-) and came (+)" in note
    assert [line[:42] for line in changes] == [
        "  [table e13]",
        '-   [checkbox "Select 7009" e137] | [link ',
        '+   [checkbox "Select 7009" e137 checked] ',
    ]


def test_a_ref_that_changed_is_a_change():
    assert since(TABLE, TABLE.replace("e266", "e901"))[-2:] == [
        '-   [link "Next" e266 text="›"]',
        '+   [link "Next" e901 text="›"]',
    ]


def test_a_row_that_moved_is_a_change():
    first, second = re.findall(r"(?m)^ {8}- row .*\n(?: {10}.*\n)+", TABLE)[3:5]
    changes = since(TABLE, TABLE.replace(first + second, second + first))
    assert sorted(line[0] for line in changes[1:] if line[0] != " ") == ["+", "-"]


def test_the_same_page_is_one_line_and_another_page_is_whole():
    assert len(since(TABLE, TABLE.replace("r1", "r2"))) == 1
    note, *lines = since(PAGES["playwright-vue"], TABLE)
    assert "too unlike" in note and "P-7013" in "".join(lines)


@pytest.mark.parametrize(
    ("markup", "lines"),
    [
        (
            "<table><tr><td>a<td colspan=2>b<tr><td><td>c</table>d",
            ["[table]", "  a | [cell colspan=2] b", "   | c", "d"],
        ),
        ("<ol start=7><li>one<li>two</ol>", ["7. one", "8. two"]),
        ("<p><b>H</b>i <span>12</span><span>34</span> 10<sup>2</sup> &lt;&amp;", ["Hi 12 34 10^2 <&"]),
        ("<pre><div>if a:</div><div>  <i>b</i><i>()</i> ```</div></pre>", ["````", "if a:", "  b() ```", "````"]),
        ("<p hidden>Payment failed</p>", ["[paragraph hidden] Payment failed"]),
        ("<p class='alert d-none'>Failed<p class=overflow-hidden>Paid", ["[paragraph maybe-hidden] Failed", "Paid"]),
        (
            "<style>.b::after{display:none} @media print{#a, form .c:not(.on) {top:0; display: none}}</style>"
            "<p id=a>A<p class=b>B<p class=c>C",
            ["[paragraph maybe-hidden] A", "B", "[paragraph maybe-hidden] C"],
        ),
        ("<!-- note --><!--IOError: x\n at a.b-->", ["```", "IOError: x", " at a.b", "```"]),
        ("<svg><title>Up</title><path d='M0'/></svg><style>p{}</style>", ["Up"]),
        (f"<img alt=Map src='data:image/png;base64,{'A' * 300}'>", ['[img "Map" data:image/png;base64…]']),
        ("<script type=application/json>[1]</script>", ["… JSON of 3 characters, line 1"]),
        ("<div>" * 3000 + "deep", ["deep"]),
        ("<p><span>$</span><span>19</span><span>.99</span>", ["$19.99"]),
        ("<p>A <i class=x title=failed></i> B <svg aria-label=up></svg>", ['A [span title="failed"] B [span "up"]']),
        ("<div role=slider aria-label=Size aria-valuenow=7></div>", ['[slider "Size" valuenow=7]']),
        (
            "<pre><a href=a.gz>a.gz</a> 1\n<a href=/b/7><b>log</b></a> 2</pre>",
            ["```", "a.gz 1", '[link "log" /b/7] 2', "```"],
        ),
        ("<meta property=og:image content=/a.png><meta name=viewport content=x>", ['[meta "og:image" "/a.png"]']),
        ("<link rel=canonical href=/shop><link rel=preload href=/a.woff>", ['[meta "canonical" /shop]']),
        ("<script src=/app.js></script><script>run()</script>", ["[script /app.js]"]),
        ("<p>In <abbr title=Oslo>Oslo</abbr> now", ["In Oslo now"]),
        ("<ol type=a><li>one<li>two</ol>", ["[list type=a]", "  1. one", "  2. two"]),
        ("<p><del>Now <a href=/a>free</a></del>", ['[deletion] Now [link "free" /a]']),
    ],
    ids=range(22),
)
def test_html(markup, lines):
    assert of_html(markup) == lines


def test_an_error_that_only_a_script_tells_is_kept():
    shell = "<!doctype html><title>Error</title><script src=/client.js></script><script>show('No module x')</script>"
    assert "/client.js" in body(shell) and "show('No module x')" in body(shell)


@pytest.mark.parametrize(
    "command",
    [
        None,
        "cat form.html",
        "git show HEAD:form.html",
        "python render.py",
        f"{CURL} | head -40",
        f"{CURL} | grep -A99 html",
        f"{CURL} -o a.html && cat a.html",
        "curl https://example.com/shop/raw/main/form.html",
    ],
)
def test_html_that_is_read_or_narrowed_stays_exact(command):
    assert compress(FORM, store=Memory(), command=command).text == FORM


@pytest.mark.parametrize(
    "before", ["# Forms\n```html\n", "const page = `\n", "HTTP/1.1 200 OK\nContent-Type: text/plain\n\n"]
)
def test_html_in_a_fetched_file_stays_exact(before):
    assert compress(before + FORM, store=Memory(), command=CURL).kind != "page"


def test_markup_that_a_script_picked_out_stays_exact():
    part = f"### Result\n{json.dumps(FORM[FORM.index('<form') :])}\n"
    assert compress(part, store=Memory()).text == part


@pytest.mark.parametrize("name", PAGES)
def test_a_page_that_windows_saved_has_the_same_view(name):
    text = PAGES[name]
    assert body("\ufeff" + re.sub("\r?\n", "\r\n", text)) == body(text)


@pytest.mark.parametrize("name", ["playwright-react", "devtools-datatables", "devtools-verbose"])
def test_a_bare_snapshot_may_have_a_mark_and_padded_lines(name):
    start, end = page.find_snapshot(PAGES[name]).span
    bare = PAGES[name][start:end]
    assert body("\ufeff" + bare.replace("\n", "  \n")) == body(bare)


def test_a_marked_document_is_found_after_its_headers():
    headers = "HTTP/1.1 200 OK\r\nServer: Kestrel\r\n\r\n"
    plain, marked = (
        check_fold(headers + mark + FORM, Memory(), command=CURL, level="aggressive") for mark in ("", "\ufeff")
    )
    assert marked.kind == "page" and marked.text.split("\n")[1:] == plain.text.split("\n")[1:]
