"""Node, npm, Jest, Vitest, Bun and their kin."""

from ..roles import Role
from .rule import AT, TOOK, lead, library, starts

RULES = [
    lead(r"npm (?:error|ERR!|warn|WARN|verbose stack)(?: |$)", "npm error "),
    starts(Role.ANNOUNCE, r"▶ |● Console$|std(?:out|err) \| \S+ > ", "stdout | a.test.ts > sums"),
    starts(Role.RULE, r"⎯++\[\d+/\d+\]⎯$", "⎯⎯⎯⎯[1/9]⎯"),
    starts(Role.SUITE_PASSED, rf"PASS +\S+[./]\S+{TOOK}$", "PASS test/cart.test.js"),
    starts(Role.SKIP, r"[○↓﹣] ", "  ○ skipped sums"),
    starts(Role.PASSED, r"\(pass\)", "(pass) sums"),
    starts(Role.TITLE, r"● |\(fail\)", "  ● cart › sums"),
    starts(Role.CHAIN, r"\[cause\]", "  [cause]: Error: closed"),
    starts(Role.FRAME, rf"[\w.<>$\[\] ]{{1,120}}+(?<= )\((?:node:[\w/]+:\d+:\d+\)|(?:file://)?{AT})$", "f (a.js:3:9)"),
    starts(Role.FRAME, r"at: \S.*:\d+\)?$|[\w.<>/]*+@https?://\S+:\d+$", "at: Test.run (test/a.js:3:9)"),
    starts(Role.LIBRARY, r"node:[\w/]+:\d", "node:internal/main:12"),
    starts(Role.FIGURE, r"[\w#.,() -]{1,90}+(?<= ops)/sec", "parse x 1,204 ops/sec ±0.4%"),
    starts(Role.CHATTER, r"npm (?:silly|sill|verbose|verb|http|timing|info) ", "npm http fetch GET 200"),
    library(r"node_modules|\bnode:|\(internal/", "at run (/app/node_modules/a/b.js:3:9)"),
]
