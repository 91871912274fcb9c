"""See refold at work: `python demo.py`. It needs Python 3.11+ and pip, and sets up .venv by itself."""

import sys
import tempfile
from pathlib import Path

from bootstrap import ROOT, enter_venv

FIXTURE = Path("fixtures/test/pytest-failures.txt")


def show(title: str, text: str = "") -> None:
    print(f"\n━━ {title}\n{text}".rstrip("\n"), flush=True)


def main() -> int:
    from refold.engine import view
    from refold.server.bench.trial import ServerProcess, environment

    original = (ROOT / FIXTURE).read_bytes().decode()
    lines = original.splitlines(keepends=True)
    show(f"Before: {FIXTURE.as_posix()}, the first 14 of {len(lines)} lines", "".join(lines[:14]))

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        with ServerProcess(env=environment(Path(home)), cwd=ROOT) as server:
            shown = server.call("compress_text", path=str(ROOT / FIXTURE), command="pytest -v", exit_code=1)
            show(f'After: compress_text(path="{FIXTURE.as_posix()}") on the MCP server', shown)
        show(f"The server (process {server.process.pid}) is killed, and a new one starts")

        found = next(view.find(shown))
        with ServerProcess(env=environment(Path(home)), cwd=ROOT) as server:
            part = server.call("expand", id=found.id, grep="^E +KeyError", context=6)
            show(f'expand("{found.id}", grep="^E +KeyError", context=6)', part)
            pages = [server.call("expand", id=found.id)]
            while "next: expand(" in pages[-1].partition("\n")[0]:
                pages.append(server.call("expand", id=found.id, page=len(pages) + 1))

    exact = "".join(page.partition("\n")[2] for page in pages) == original
    whole = f"The whole original {'came back exactly' if exact else 'DID NOT come back'}, in {len(pages)} pages."
    show(f"{found.tokens_before:,} → {found.tokens_after:,} tokens. {whole}")
    return 0 if exact else 1


if __name__ == "__main__":
    enter_venv()
    sys.stdout.reconfigure(encoding="utf-8")
    sys.exit(main())
