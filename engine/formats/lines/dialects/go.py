"""The Go toolchain."""

from ..roles import Role
from .rule import library, starts

RULES = [
    starts(Role.ANNOUNCE, r"=== (?:RUN|PAUSE|CONT|NAME)\b|PASS$|\? +\t", "=== RUN   TestSum"),
    starts(Role.SUITE_PASSED, r"ok +\t(?!.*\tcoverage: \d)", "ok  \tshop/cart\t0.01s"),
    starts(Role.PASSED, r"--- PASS", "--- PASS: TestSum (0.00s)"),
    starts(Role.TITLE, r"--- FAIL", "--- FAIL: TestSum (0.00s)"),
    starts(Role.TRACE, r"goroutine \d+ (?:gp=.*)?\[", "goroutine 7 [chan receive]:"),
    starts(Role.PRELUDE, r"# [\w.-]+/\S+(?: \[\S+\])?$", "# shop/cart [shop/cart.test]"),
    starts(Role.CALLER, r"(?=[\w/-]++\.)(?=[^ (]++\()\S++(?:(?<=,) \S++)*+(?<=\))$", "main.total(0x1, 0x2)"),
    starts(Role.CALLER, r"created by \S|panic\(", "created by main.run"),
    starts(Role.FIGURE, r"Benchmark\S+\s+\d+\s+\d|ok +\t", "BenchmarkSum-2 \t 2000\t 49.6 ns/op"),
    starts(Role.CHATTER, r"go: (?:downloading|finding|extracting) ", "go: downloading example.org/a v1.0.0"),
    library(r"/pkg/mod/|/go[\d.]*/src/|_testmain\.go", "\t/opt/go/src/testing/testing.go:9 +0x1d"),
]
