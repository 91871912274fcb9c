"""Java, Kotlin, Scala and .NET, with their build tools."""

from ..roles import Role
from .rule import ends, lead, library, starts

_PLATFORMS = r"javax?|jdk|sun|com\.sun|jakarta|kotlinx?|scala|junit|System|Microsoft|Xunit|NUnit|io\.netty"
_FRAMEWORKS = r"junit|testng|opentest\d+j|assertj|hamcrest|mockito|gradle|apache|springframework|hibernate|eclipse"

RULES = [
    lead(r" *\[(?:javac|java|junit|exec)\](?: |$)", "    [javac] "),
    starts(Role.ANNOUNCE, r"\S++ > .{1,200} STARTED$", "CartTest > sums() STARTED"),
    starts(Role.PASSED, r"Passed \S.* \[.{1,20}\]$", "  Passed Shop.CartTests.Sums [4 ms]"),
    starts(Role.TITLE, r"Failed \S.* \[[^\]]{1,20}s\]$", "  Failed Shop.CartTests.Sums [4 ms]"),
    starts(Role.CHAIN, r"Caused by\b|Suppressed: ", "Caused by: java.io.IOException: closed"),
    starts(Role.LIBRARY, r"\.\.\. \d+ (?:more|common frames)", "\t... 12 more"),
    starts(Role.FIGURE, r"(?:\S++ ++){1,4}?(?:thrpt|avgt) +\d", "Cart.sum  avgt  5  3.1 ± 0.2  ns/op"),
    starts(Role.CHATTER, r"> Task :\S+(?: [A-Z-]+(?<!FAILED))?$", "> Task :app:classes UP-TO-DATE"),
    ends(Role.TITLE, r"<<< (?:FAILURE|ERROR)!|\*\*\* FAILED \*\*\*", "- sums a cart *** FAILED ***"),
    library(rf"at (?:[\w.@]+/+)?(?:{_PLATFORMS}|org\.(?:{_FRAMEWORKS}))\.", "\tat org.junit.Assert.fail(A.java:9)"),
]
