"""C, C++ and Rust: compilers, make, test frameworks, debuggers and sanitizers."""

from ..roles import Role
from .rule import AT, FILE, ends, lead, library, starts

_TOOLS = r"(?<=\bcc)|(?<=\bgcc|\b[gc]\+\+)|(?<=\bclang)|(?<=\bclang\+\+)|(?<=gfortran|libtool:)|(?<=\bar)|(?<=ranlib)"

RULES = [
    lead(r"==\d+== ?", "==4242== "),
    starts(Role.ANNOUNCE, r"\[ RUN +\]|\[-+\] |Start +\d+: ", "[ RUN      ] Cart.Sums"),
    starts(Role.PASSED, r"[^\s:]++:\d+:(?: (?:PASSED|SUCCESS):|.* Passed$|\w+:PASS$)", "t.c:9:test_sum:PASS"),
    starts(Role.TITLE, r"---- .* (?:stdout|stderr) ----$", "---- cart::sums stdout ----"),
    starts(Role.PRELUDE, rf"In file included from |from {FILE}:\d+(?::\d+)?[,:]$", "In file included from a.c:1:"),
    starts(Role.PRELUDE, rf"{FILE}: (?:In|At|Dans|En) \w.*:$", "a.c: In function 'sum':"),
    starts(Role.PRELUDE, rf"{AT}: +(?:recursively )?required (?:from|by) ", "a.cpp:2:3:   required from here"),
    starts(Role.FRAME, r"(?:at|by) \dx\w+: |#\d+ +(?:\dx\w+ |\S+ \(.*\) at |.*\+\dx\w+\)$)", "#0 0x4f2 in sum a.c:3"),
    starts(Role.CALLER, r"\d+: +(?:\dx\w+ - )?(?:\S+|<.*)::\S", "   3: cart::total"),
    starts(Role.FIGURE, r"test \S+ +\.\.\. bench:|(?:\S++ ++)?time: +\[\d", "sum   time:   [1.2 ns 1.3 ns 1.4 ns]"),
    starts(Role.FIGURE, r"\S++ ++\d[\d.]* [num]?s +\d[\d.]* [num]?s +\d", "BM_Sum/8   21.3 ns   21.2 ns   3200"),
    starts(Role.CHATTER, rf"(?:CC|CXX|LD|AR|AS|CCLD|GEN) |\S++(?:{_TOOLS}) +[-a-z]", "gcc -c a.c"),
    starts(Role.CHATTER, r"g?make(?:\[\d+\])?: (?:Entering|Leaving)", "make[1]: Leaving directory '/a'"),
    ends(Role.SKIP, r"\*Skipped +\d.*", "Test #2: sums ...***Skipped   0.01 sec"),
    library(r"/rustc/|\.cargo/|\.rustup/|/include/c\+\+", "at /rustc/abc/library/core/src/ops.rs:3:9"),
    library(
        r"\blib(?:c|stdc\+\+)[.-]|__libc_|\b_start\b|sysdeps/|libsanitizer|vg_replace", "#4 0x7f1 in __libc_start_main"
    ),
]
