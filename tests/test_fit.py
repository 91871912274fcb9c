"""The line score can be fitted again from the manifest, which holds none of the logs' text."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from lines_support import WORDS, build_log
from support import ROOT

from refold.engine.formats.lines.choose.score import Model


@pytest.fixture
def fit(monkeypatch):
    pytest.importorskip("lightgbm", reason="needs the `fit` extra")
    monkeypatch.syspath_prepend(ROOT / "benchmarks/fit")
    return __import__("fit")


def test_listed_logs_are_fetched_and_fitted(fit, tmp_path, monkeypatch):
    (tmp_path / "own/build").mkdir(parents=True)
    for n, word in enumerate(WORDS):
        lines = build_log(200, n)
        lines[50 + n] = f"error: the {word} is missing"
        label = {"repo": f"shop/{word}", "commit": "c0", "path": "out.log", "command": "make", "exit_code": 2}
        label |= {"expect": "compress", "excerpt": str(51 + n), "evidence": [[f"{word} is missing"]]}
        (tmp_path / f"own/build/{word}.json").write_text(json.dumps(label))
        (tmp_path / f"host/shop/{word}/c0").mkdir(parents=True)
        for path in (f"own/build/{word}.txt", f"host/shop/{word}/c0/out.log"):
            (tmp_path / path).write_text("\n".join(lines))
    (tmp_path / f"host/shop/{WORDS[0]}/c0/out.log").unlink()
    monkeypatch.setattr(fit.manifest, "FILE", tmp_path / "logs.jsonl")
    fit.manifest.write(tmp_path / "own")
    assert "missing" not in fit.manifest.FILE.read_text()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "host")) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        fit.manifest.fetch(tmp_path / "fetched", f"http://127.0.0.1:{host.server_port}")
        host.shutdown()
    *known, stranger = cases = list(fit.labels.load(tmp_path / "fetched"))
    assert len(cases) == len(WORDS) - 1
    chances = Model.parse(fit.train(known, 1)).chances(stranger.described)
    assert "is missing" in stranger.output.run.lines[max(chances, key=chances.get)]
