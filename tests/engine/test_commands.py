import pytest
from hypothesis import given
from hypothesis import strategies as st

from refold.engine import Use
from refold.engine.hints.commands import classify


@pytest.mark.parametrize(
    ("command", "use", "name"),
    [
        ("pytest -x tests/ 2>&1 | tail -50", Use.RUN, "pytest"),
        ("cd api && CI=1 timeout 60 python3.12 -m pytest", Use.RUN, "pytest"),
        ("uv run mypy .", Use.RUN, "mypy"),
        ("bash -lc 'cargo +nightly test --all'", Use.RUN, "cargo test"),
        (r"C:\tools\npm.cmd run test:unit", Use.RUN, "npm run"),
        (f"SEED={'1' * 60}x pytest", Use.RUN, "pytest"),
        ("npm run deploy", Use.UNKNOWN, "npm run"),
        ("./gradlew assemble", Use.RUN, "gradlew"),
        ("tail -n 500 /var/log/nginx/error.log", Use.RUN, "tail"),
        ("kubectl -n shop logs api-0", Use.RUN, "kubectl logs"),
        ("pytest | grep FAILED", Use.ITEMS, "pytest"),
        ("pytest --collect-only", Use.ITEMS, "pytest"),
        ("gh api repos/a/b/pulls | jq .", Use.ITEMS, "gh api"),
        ("aws ec2 describe-instances", Use.DATA, "aws"),
        ("git -C repo log -p", Use.DIFF, "git log"),
        ("git show HEAD:src/main.rs", Use.READ, "git show"),
        ("pytest; cat conftest.py", Use.READ, "cat"),
        ("sed -n 1,80p logs/handler.py", Use.READ, "sed"),
        ("cat app.py | grep import", Use.READ, "cat"),
        ("cat .env", Use.READ, "cat"),
        ("cat results.txt", Use.FILE, "cat"),
        ("make && ./run --token=secret", Use.UNKNOWN, "run"),
        ("refold expand c_1234abcd5678", Use.READ, "refold expand"),
        ("make -j$(nproc)", Use.RUN, "make"),
        ("pytest $(git diff --name-only)", Use.RUN, "pytest"),
        ("FILES=$(cat list.py) && ruff check `git ls-files`", Use.RUN, "ruff check"),
        ('echo "$(cat main.py)"', Use.READ, "cat"),
        ("cat > test_a.py <<'END'\ncat main.py\nEND\npytest", Use.RUN, "pytest"),
        ("cat <<END >> test_a.py && pytest\ngit diff\nEND", Use.RUN, "pytest"),
        ("python - <<END | grep total\nprint(1)\nEND", Use.ITEMS, "grep"),
        ("cd api && cat < main.py", Use.READ, "cat"),
        ("uv run --with foo pytest", Use.RUN, "pytest"),
        ("sudo -u app pytest", Use.RUN, "pytest"),
        ("uv run --some-new-option hunter2 ./job", Use.UNKNOWN, "uv run"),
        ("for f in a b; do pytest $f; done | tail", Use.RUN, "pytest"),
        ("(cat a.py; ls) | head", Use.READ, "cat"),
        (" && ".join(["cat a.py", *["make"] * 200]), Use.READ, "cat"),
        ("( " * 3000 + "make" + " )" * 3000, Use.FILE, ""),
        ("echo 'never closed", Use.UNKNOWN, ""),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_command_says_what_its_output_is_for(command, use, name):
    hint = classify(command)
    assert (hint.use, hint.name) == (use, name)


@given(st.lists(st.sampled_from(["pytest", "|", "&&", "'", '"', "2>", "<", "(", "sh -c", "\n", "sudo", "-x", "a=1"])))
def test_reading_a_file_anywhere_protects_the_whole_command(words):
    assert classify("cat main.py; " + " ".join(words)).use is Use.READ
