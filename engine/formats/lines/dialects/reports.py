"""How test runners and runtimes lay out the report of a failure."""

import re

# Around a failing test's name.
MARKS = re.compile(
    r"^(?:[-_]{1,200} |\d+:\d+ \+[\d ~-]+: |[●✖✕✗✘×❌]\ufe0f? |\d+\) +|not ok \d*(?: -)? ?|\[gw\d+\] "
    r"|\[ *\d+%\] |\[ *FAIL(?:ED)? *\] |(?:FAIL(?:ED)?|ERROR|Failed)(?::|\s)\s*(?!at |coll)|test (?=\S+ \.\.\. ))+"
    r"|(?: (?:stdout )?[-_]{1,200}| \[E\]| ─{3,}| [(\[]?\d[\d.]* ?m?s[)\]]?"
    r"| (?:\.\.\. |--- )?(?:FAILED|FAIL|ERROR)(?: +\[ *\d+%\])?)$"
)
OWNER = re.compile(r"^.*(?:::| [›>] |\.(?=test)|ERROR (?:collecting|at \w+ of) )")  # before the test's own name
RUNNING = re.compile(r"=== RUN|\[ RUN|Start |\S+::|.*(?:STARTED|\.\.\.)$")  # a test that has started
DETAIL = re.compile(r"(?:duration_ms|type|failureType|stack|operator|generatedMessage): |(?:---|\.\.\.|E)$")
CHANGE = re.compile(r"(?:E +)?(?P<sign>[-+<>!])(?! +where | +and )[-+]? ?")  # a line of a diff between two values
QUOTES_SOURCE = re.compile(r"File \"|.*:\d+: in \S")  # a frame that has its source on the next line
INNERMOST_LAST, INNERMOST_FIRST = re.compile(r"File \"|\S+\.py:"), "most recent call first"
ASSERTS = re.compile(r"(?i)assert|expect[(e]|should|panicked at")  # a library only reports what the project did
ASKS_FOR_PRINTS = re.compile(
    r"(?<!\S)(?:-[vxq]*s[vxq]*|-r\w*[PA]\w*|--(?:no-?capture|capture[= ]no|show-output))(?!\S)"
)

# pytest fences a report's title, marks the failing line and the message, and quotes whole functions.
FENCE, FAILING_MARK, MESSAGE_MARK = "_", ">", "E "
IN_A_FUNCTION = (" ", FAILING_MARK, "self = ", "[gw")
TAP_FAILURE, TAP_VALUE_BELOW = "not ok", ": |-"
THREAD, TRACEBACK = "goroutine", "Traceback"
FAILING_ROW = re.compile(r"(?:^| )[.sxX]*+[FE][.sxXFE]*+(?: |$)")  # of one mark for each test
SAYS_NO_VALUE = re.compile(r"expect\(|\s+\+ +where|\W*$")  # a line of a message
# What a runner itself changes from run to run: addresses of objects, ids of threads, durations and a panic's place.
VOLATILE = re.compile(
    r"(?<= at )0x[0-9a-fA-F]{6,}(?=>)|(?<=^duration_ms: )[\d.]+|(?<=^goroutine )\d+|(?<=^\[gw)\d+"
    r"|(?<=') \(\d+\)(?= panicked at )|(?<=\.rs):\d+:\d+(?=:$)|(?<=pytest-)\d+(?=[/\\])"
)
