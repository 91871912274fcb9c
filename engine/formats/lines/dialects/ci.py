"""The frames that CI systems put around a job's own output."""

from typing import NamedTuple


class System(NamedTuple):
    signs: tuple[str, ...]  # one of these is near an end of its logs
    step: str  # starts the line that opens a step
    failed: str  # is found in a line that says that a step failed; it may name the `command`
    cleanup: str  # starts a line from which on the job only tidies up
    own: str  # starts a line of the system's that tells nothing
    example: tuple[str, str, str]  # a step's first line, the line that fails it, and some clean-up
    echo_end: str = ""  # starts the line that ends the echo of a step's script
    tidies_first: bool = False  # and only then says that the job failed
    marks_errors: bool = False  # in the failing step


# What only the system's own viewer reads. It goes before anything else is read.
MARKUP = {
    "travis_": r"travis_(?:fold|time):(?:start|end):[^\r\n\x1b]*\r?",
    "section_start:": r"section_(?:start|end):\d+:[^\r\n\x1b]*\r?",
    "\x1b[8mha:": r"\x1b\[8mha:[^\x1b\n]*\x1b\[0m",
    "\x1b_bk;": r"\x1b_bk;[^\x07\n]*\x07",
}

SYSTEMS = {
    "Azure Pipelines": System(
        ("##[section]",),
        r"##\[section\]Starting: ",
        r"^##\[error\]",
        r"##\[section\]Starting: (?:Post-job|Finalize Job)",
        r"##\[(?:section\]Finishing|debug)|(?:Task|Description|Version|Author|Help) {2,}: |Generating script",
        ("##[section]Starting: Test", "##[error]Bash exited with code '1'.", "##[section]Starting: Finalize Job"),
        marks_errors=True,
    ),
    "GitHub Actions": System(
        ("##[group]", "##[error]"),
        r"##\[group\]Run ",
        r"^##\[error\]",
        r"Post job cleanup|Cleaning up orphan",
        r"##\[(?:endgroup|debug)\]|\[command\]",
        ("##[group]Run make", "##[error]Process completed with exit code 2.", "Post job cleanup."),
        echo_end="##[endgroup]",
        marks_errors=True,
    ),
    "Travis CI": System(
        ("travis_fold:", "travis_time:", "Done. Your build exited with", "Your build has been stopped"),
        r"\$ ",
        r'(?:^The command "(?P<command>[^"]{0,40}).*)?" (?:exited with [1-9]|failed and exited|failed 3 times)'
        r"|^No output has been received|^The job exceeded",
        r"Done\. Your build|Your build has been",
        r'The command ".*" exited with 0',
        ("$ make", 'The command "make" exited with 2.', "Done. Your build exited with 1."),
    ),
    "GitLab CI": System(
        ("Running with gitlab-runner", "section_start:", "ERROR: Job failed"),
        r"\$ ",
        r"^ERROR: Job failed",
        r"Running after.script|Uploading artifacts for failed|Cleaning up (?:project|file based)",
        r'Executing "step_script"|Preparing environment',
        ("$ make", "ERROR: Job failed: exit code 2", "Cleaning up project directory and file based variables"),
        tidies_first=True,
    ),
    "Jenkins": System(
        ("[Pipeline] ", "Finished: FAILURE", "Finished: UNSTABLE"),
        r"\[Pipeline\] (?:sh|bat|powershell)$|\[[^\]\n]+\] \$ ",
        r"^ERROR: script returned exit code|marked build as failure",
        r"\[Pipeline\] (?:\{ \(Declarative: Post|End of Pipeline)|Stage .* skipped due to earlier failure",
        r"\[Pipeline\] (?!\{ \()",
        ("[Pipeline] sh", "ERROR: script returned exit code 2", "[Pipeline] End of Pipeline"),
        tidies_first=True,
    ),
    "Buildkite": System(
        ("\x1b_bk;", "~~~ Running", "~~~ Preparing", "🚨 Error: "),
        r"~~~ |\$ ",
        r"^🚨 Error: ",
        r"~~~ (?:Running .*(?:pre-exit|post-command)|Uploading artifacts)",
        r"\^\^\^ \+\+\+",
        ("~~~ Running commands", "🚨 Error: The command exited with status 2", "~~~ Running global pre-exit hook"),
    ),
    "CircleCI": System(
        ("CircleCI received exit code", "Exited with code", "Build-agent version", "#!/bin/bash -eo pipefail"),
        r"#!/bin/(?:ba)?sh\b",
        r"^Exited with code|^Too long with no output",
        r"Uploading |Archiving the following",
        r"CircleCI received exit code 0",
        ("#!/bin/bash -eo pipefail", "Exited with code exit status 2", "Archiving the following test results"),
    ),
}
