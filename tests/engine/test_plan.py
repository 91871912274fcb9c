"""What an output is taken for, by its command and its content, and how far it is folded then."""

import json
import random

import pytest
from lines_support import WORDS, build_log, fold, name, passing_tests, service_log
from support import fixture


def text_of(lines):
    return "\n".join(lines) + "\n"


def unasked(text, command=None, **options):
    return fold(text, command=command, asked=False, **options)


def is_folded_hard(result):
    return result.level == "aggressive" and result.tokens_after < result.tokens_before / 3


LOG = text_of(service_log(300))
STEPS = ["##[group]Run make", "##[endgroup]", *build_log(300), "##[error]Process completed with exit code 2."]
JOB = text_of(f"2026-03-01T10:00:00.1234567Z {line}" for line in STEPS)
JENKINS = text_of(
    ["Started by user ann", "[Pipeline] sh", *(f"+ cp a{n} out" for n in range(400)), "Finished: FAILURE"]
)
CHATTER = text_of(f"worker {n % 4} got job {n * 37}" for n in range(500))
PYTEST = text_of(["===== test session starts =====", *passing_tests(200), "===== 200 passed in 1.20s ====="])
SOURCE = "".join(f"def total_{n}(order):  \n\treturn order.price * {n}\n\n" for n in range(30))
SENTENCES = text_of(
    f"{first} {second} should be written out in full, since the reader may not know it."
    for first in WORDS
    for second in WORDS
)


@pytest.mark.parametrize("text", [JOB, JENKINS, LOG], ids=["actions", "jenkins", "service"])
@pytest.mark.parametrize(
    "command",
    [
        "gh api repos/a/b/actions/jobs/7/logs",
        "curl -s $CI/job/9/consoleText | tail -900",
        "cat '3_Run it.txt'",
        "cat job",
    ],
)
def test_a_log_folds_however_it_was_fetched(text, command):
    result = unasked(text, command)
    assert is_folded_hard(result) and "plainly a run or a log" in result.detail


@pytest.mark.parametrize(
    "command",
    [
        *(
            "cat tests/cli/a.out",
            "cat golden/run.txt",
            "cat run.stderr",
            "cat a.txt b.txt",
            "cat *.txt",
            "cat notes.txt; ls",
        ),
        *("cat README.md", "curl $CI/consoleText | grep GET", "psql -c 'select * from events'"),
    ],
)
def test_a_log_stays_whole_as_test_data_or_as_an_answer(command):
    assert not unasked(LOG, command).omitted


def test_notes_with_a_run_pasted_into_them_stay_exact():
    notes = f"This is what the suite printed on the day that the bug was found:\n{PYTEST}"
    assert unasked(notes, "cat notes.txt").text == notes


def test_records_that_were_fetched_are_not_a_log():
    records = text_of(json.dumps({"level": "info", "msg": f"served {n}"}) for n in range(400))
    assert not unasked(records, "gh api repos/a/b/events").omitted
    assert unasked(records, "cat events").text == records


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01 10:{:02}:{:02} [信息] 订单处理完成，编号 {}",
        "2026年3月1日 10:{:02}:{:02} 情報 注文を処理しました 番号={}",
        "01.03.2026 10:{:02}:{:02} ИНФО заказ обработан, номер {}",
    ],
    ids=["Chinese", "Japanese", "Russian"],
)
@pytest.mark.parametrize("command", ["cat app.log", "cat today.txt"])
def test_a_log_folds_in_any_script(line, command):
    assert is_folded_hard(unasked(text_of(line.format(n // 60, n % 60, n * 37) for n in range(400)), command))


@pytest.mark.parametrize("exit_code", [None, 0, 1])
@pytest.mark.parametrize(
    "command",
    [
        "npm run dev",
        "npm start",
        "go run .",
        "java -jar a.jar",
        "dotnet run",
        "valgrind ./a",
        "pod install",
        "zz build",
    ],
)
def test_a_program_that_is_built_or_started_is_a_run(command, exit_code):
    assert is_folded_hard(unasked(CHATTER, command, exit_code=exit_code))


@pytest.mark.parametrize("command", ["go run ./gen", "npm start", "zz build", "python build.py"])
def test_source_that_such_a_program_prints_stays_exact(command):
    assert unasked(SOURCE * 4, command, exit_code=0).reason == "code"


@pytest.mark.parametrize(
    "command", ["./report", "python list_tests.py", "docker run base ./report", "git checkout dev"]
)
def test_the_same_lines_stay_whole_from_any_other_command(command):
    assert not unasked(CHATTER, command, exit_code=0).omitted


@pytest.mark.parametrize(
    "command", ["vale docs", "terraform apply", "R CMD check .", "pip install --dry-run a", "pytest --collect-only"]
)
def test_a_failed_run_is_not_taken_for_prose_or_a_list(command):
    result = unasked(f"{SENTENCES}Error: no such rule\n", command, exit_code=1)
    assert result.level == "aggressive" and "Error: no such rule" in result.text


@pytest.mark.parametrize(
    ("command", "exit_code", "line"),
    [
        ("npx vitest list", 0, "src/cart.test.js > cart > {}"),
        ("pytest --collect-only -q", 0, "tests/test_cart.py::test_{}"),
        ("black --check .", 1, "would reformat /srv/app/{}.py"),
        ("make lint", 2, "Would reformat: app/{}.py"),
        ("npm run style", 1, "[warn] src/{}.ts"),
        ("gofmt -l .", 0, "pkg/{}.go"),
    ],
)
@pytest.mark.parametrize("asked", [True, False])
def test_a_list_that_is_the_answer_stays_whole(command, exit_code, line, asked):
    rng = random.Random(0)
    names = [name(rng) for _ in range(300)]
    result = fold(map(line.format, names), command=command, exit_code=exit_code, asked=asked)
    assert not result.omitted and all(each in result.text for each in names)


def test_a_public_keys_token_is_no_secret():
    copied = [f"  Using Shop.Part{n}, Version=4.0.0.0, PublicKeyToken=b77a5c561934e089" for n in range(200)]
    assert unasked(text_of(copied), "dotnet build", exit_code=1).compressed


def test_a_runners_fenced_json_keeps_its_failures():
    files = [{"filePath": f"src/part{n}.js", "messages": [], "errorCount": 0} for n in range(400)]
    files[217] |= {"messages": [{"ruleId": "no-undef", "message": "'totl' is not defined."}], "errorCount": 1}
    text = f"```json\n{json.dumps(files)}\n```\n"
    result = unasked(text, "npx eslint -f json .", exit_code=1)
    assert result.kind == "json" and "'totl' is not defined." in result.text and "part217" in result.text
    assert fold(text).reason == "code"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("command", "layout"),
    [
        ("cat cart.py; pytest -v", "{file}{run}"),
        ("pytest -v && cat cart.py", "{run}{file}"),
        ("cat cart.py; pytest -v; cat cart.py", "{file}{run}{file}"),
        ("bash -c 'cd app && cat cart.py && ruff check -q && pytest -v'", "{file}{run}"),
        ("cat notes.txt; echo '--- tests'; pytest -v", "{file}--- tests\n{run}"),
        ("pytest -v; sed -n 1,250p notes.txt", "{run}{file}"),
    ],
)
def test_a_run_folds_beside_a_file_that_stays_exact(command, layout, ending):
    sample = text_of(f"    {line}" for line in passing_tests(25, seed=1))
    repeats = "    same\n" * 30
    file = f'{SOURCE}SAMPLE = """\n{sample}{repeats}"""\n{SOURCE}'.replace("\n", ending)
    result = unasked(layout.format(file=file, run=PYTEST), command, exit_code=0)
    assert result.text.count(file) == layout.count("{file}")
    assert result.omitted and "200 passed" in result.text and result.text.count("::test_") < 80


def test_a_file_that_quotes_a_run_stays_exact_beside_the_real_one():
    file = f"The suite prints:\n\n{PYTEST}\nThat is all.\n"
    for command, text in [("cat a.md; pytest -v", file + PYTEST), ("pytest -v; cat a.md", PYTEST + file)]:
        result = unasked(text, command)
        assert result.omitted and file in result.text


def test_a_run_with_no_first_words_is_found_by_its_lines():
    result = unasked(SOURCE + text_of(build_log(300)), "cat src/lib.rs && cargo build", exit_code=0)
    assert SOURCE in result.text and is_folded_hard(result)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("cat expected.txt; pytest -v", text_of(passing_tests(90)) + PYTEST),
        ("pytest -v; cat a.py; pytest -v", PYTEST + SOURCE + PYTEST),
        ("for f in a b; do cat $f.py; pytest -v; done", (SOURCE + PYTEST) * 2),
        ("cargo build; head -90 a.py", SOURCE + text_of(build_log(300))),  # stderr came last
    ],
    ids=["test data", "two runs", "a loop", "reordered"],
)
def test_where_the_files_lines_cannot_be_told_all_are_kept(command, text):
    assert unasked(text, command).text == text


def test_a_clients_limit_does_not_cut_a_file_beside_a_run():
    assert SOURCE in unasked(SOURCE + PYTEST, "cat a.py; pytest -v", max_chars=500).text


def test_a_small_run_omits_only_its_passing_tests():
    quotes = [f"quote for {word}: net={n * 7} tax={n}" for n, word in enumerate(WORDS * 2)]
    lines = ["===== test session starts =====", *quotes, *passing_tests(25), "===== 25 passed in 0.20s ====="]
    result = fold(lines, command="pytest -v")
    assert result.tokens_before < 1000 and result.omitted and result.text.count("PASSED") < 5
    assert all(quote in result.text for quote in quotes)


def test_a_small_log_is_folded_only_on_request():
    log = service_log(25)
    assert not fold(log, command="cat app.log").omitted
    assert fold(log, command="cat app.log", level="aggressive").omitted
    assert fold(log, command="cat app.log", budget=200).tokens_after <= 200


def test_a_small_page_omits_nothing():
    page = fixture("page/playwright-form")
    assert not fold(page).omitted and fold(page, level="aggressive").omitted


def test_a_marginal_fold_is_dropped_unless_it_omits_nothing():
    notes = [f"note {n}: the {WORDS[n % 11]} has {n * 7} parts" for n in range(50)]
    result = fold([*notes, *passing_tests(5), "===== 5 passed in 0.20s ====="], command="pytest -v")
    assert result.reason == "no-gain"
    result = fold([*notes, *["waiting for the lock to be released"] * 12], command="./report", level="lossless")
    assert result.compressed and 0 < result.tokens_before - result.tokens_after < 100
