"""Sends installed files through every route on which nobody asked for compression. None may lose a line.

    python tests/slow/sweep.py [--files 3000] [--seed 0] [FOLDER ...]

The hook, `run`, `wrap` and the proxy all take their terms from `terms_of`, so that is where files go in.
"""

import argparse
import os
import random
import re
import sys
import sysconfig
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from engine_support import Memory

from refold.engine import Options, pipeline
from refold.server.ways.calls import Call, terms_of

FOLDERS = ["/usr/share", "/usr/include", "/usr/lib", "/usr/local/lib", sysconfig.get_path("purelib")]
SMALLEST, LARGEST = 1_200, 28_000  # bytes: large enough to fold, and small enough for every client to deliver
SKIPPED = re.compile(r"(?i)\.(?:pem|key|crt|pyc|gz|mo|png|so)$|secret|credential")
EXACT = {
    "cat, own name": lambda name: Call(f"cat src/{name}"),
    "cat notes.txt": lambda name: Call("cat notes.txt"),
    "cat a.out": lambda name: Call("cat tests/a.out"),
    "tail a.log": lambda name: Call("tail -n 900 build.log", exit_code=0),
    "cat in a log folder": lambda name: Call(f"cat src/log/{name}"),
    "cat output.txt": lambda name: Call("cat output.txt"),
    "failing cat": lambda name: Call("cat a.out missing.out", exit_code=1),
}
# A file that holds a run's output is told from a log by its name alone.
GOLDEN = re.compile(r"(?i)\.(?:log|out|err|tap)$")
RUN = "".join(f"tests/test_cart.py::test_total_{n} PASSED [{n // 2:3}%]\n" for n in range(200))
RUN = f"===== test session starts =====\n{RUN}===== 200 passed in 1.20s =====\n"
WHOLE = {
    "unknown command": lambda name: Call("./show", exit_code=0),
    "unknown command, no exit code": lambda name: Call("python show.py"),
    "MCP tool": lambda name: Call(tool="mcp__wiki__get_page", arguments={"id": 7}),
}


def texts(folders, seed):
    """Each kind of file in turn, so that the commonest does not crowd out the rest."""
    kinds = defaultdict(list)
    for folder, _, names in chain.from_iterable(map(os.walk, folders)):
        for name in names:
            if not SKIPPED.search(name):
                kinds[os.path.splitext(name)[1]].append(os.path.join(folder, name))
    for kind, paths in kinds.items():
        paths.sort()
        random.Random(f"{seed}{kind}").shuffle(paths)
    for path in map(Path, filter(None, chain.from_iterable(zip_longest(*map(kinds.get, sorted(kinds)))))):
        try:
            if SMALLEST <= path.stat().st_size <= LARGEST and "\0" not in (text := path.read_bytes().decode()):
                yield path, text
        except (OSError, UnicodeError):
            continue


def fold(text, call):
    return pipeline.fold(text, Memory(), terms_of(call, text, Options()).options)


def harming_routes(path, text):
    if fold(text, Call(f"cat tests/data/{path.name}")).text != text:
        yield "cat as test data"
    if GOLDEN.search(path.name):
        return
    for route, call in (EXACT | WHOLE).items():
        result = fold(text, call(path.name))
        if result.omitted or (route in EXACT and result.text != text):
            yield route
    if text not in fold(text + RUN, Call("cat src/a.py; pytest -v", exit_code=0)).text:
        yield "cat before a run"
    if text not in fold(RUN + text, Call("pytest -v; cat src/a.py", exit_code=0)).text:
        yield "cat after a run"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    harmed, kinds = Counter(), Counter()
    for _, (path, text) in zip(range(args.files), texts(args.folders, args.seed), strict=False):
        kinds[path.suffix] += 1
        routes = list(harming_routes(path, text))
        harmed.update(routes)
        if routes:
            print(f"{path}: {'; '.join(routes)}")
    print(f"{kinds.total()} files with {len(kinds)} extensions")
    for route in [*EXACT, *WHOLE, "cat as test data", "cat before a run", "cat after a run"]:
        print(f"{harmed[route]:6} harmed by {route}")
    return 1 if harmed else 0


if __name__ == "__main__":
    sys.exit(main())
