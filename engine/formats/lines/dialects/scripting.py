"""TAP, and the runners of Ruby, Perl, PHP, Lua, Erlang, Elixir and Dart."""

from ..roles import Role
from .rule import AT, FILE, ends, library, starts

_DART = r"\d+:\d+ \+\d+(?: [~-]\d+)*: "

RULES = [
    starts(Role.ANNOUNCE, r"# Subtest|\d+\.\.\d+$", "# Subtest: sums"),
    starts(Role.SKIP, r"ok \d.*# *(?i:skip|todo)", "ok 3 sums # SKIP slow"),
    starts(Role.PASSED, r"ok(?: \d|$)", "ok 3 sums"),
    starts(Role.TITLE, r"not ok\b", "not ok 3 sums"),
    starts(Role.TITLE, rf"{_DART}.* \[E\]$", "00:02 +4 -1: sums a cart [E]"),
    starts(Role.ANNOUNCE, rf"{_DART}(?!All |Some |.* \[E\]$)", "00:02 +4: sums a cart"),
    starts(Role.FRAME, rf"(?:from |# )?(?:{AT}|<[^>]+>[\w/.]*:\d+):(?:in [`'][^']*'$| \(test\))", "a.rb:3:in 'f'"),
    starts(Role.FRAME, r"#\d+ +(?:\S+\(\d+\): |\{main\})", "#0 /app/Cart.php(12): total()"),
    starts(Role.FRAME, rf"\([\w .]+\) {FILE}:\d+: ", "(shop 0.1.0) lib/cart.ex:3: Cart.total/1"),
    starts(Role.FRAME, r"in (?:call from|function) \S+ \(.*, line \d+\)$", "in function cart:sum/1 (cart.erl, line 3)"),
    starts(Role.LIBRARY, r"\[C\]: in ", "\t[C]: in function 'assert'"),
    ends(Role.TITLE, r"\*failed\*|\(FAILED - \d+\)", "  sums a cart (FAILED - 1)"),
    library(r"<internal:|/gems/|\((?:elixir|ex_unit|stdlib|kernel) [\d.]+\)|\(eunit_", "/x/gems/a.rb:3:in 'f'"),
]
