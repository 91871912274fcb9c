"""Commands that go on until they are stopped: watchers, servers and followed logs."""

import re

_START = "(^|[;&|(/\n] *|(npx|bunx|uvx|run|exec|sudo|nohup|time|timeout [^ ]+|-m|-c|-lc|=[^ ]*) +'?)"
_ARGUMENTS = r"( [^;&|]*)? "
_END = "([ ;)'\n]|$)"
_PROGRAMS = "watch|watchexec|nodemon|ptw|pytest-watch|uvicorn|gunicorn|hypercorn|http[.-]server|sphinx-autobuild|stern"
_HOSTS = (
    "npm|pnpm|yarn|bun|deno|make|just|task|rake|turbo|nx|gradlew?|mvnw?|cargo|dotnet|mix|next|nuxt|astro|vite|vitest"
    "|ng|webpack|mkdocs|hugo|jekyll|rails|artisan|manage[.]py|fastapi|refold"
)
_TASKS = "dev|serve|server|runserver|phx[.]server|start|watch|preview|storybook|bootRun|spring-boot:run|dashboard"

_PATTERN = "|".join(
    [
        rf" --(watch|watchAll|looponfail|continuous|reload|follow|pdb)(=true)?{_END}",
        rf"{_START}({_PROGRAMS}|flask run|streamlit run){_END}",
        rf"{_START}({_HOSTS})( run| task)? ([a-z-]+:)?({_TASKS})(:[a-z:-]+)?{_END}",
        rf"{_START}(tsc|webpack|rollup|mocha|vitest|babel|sass){_ARGUMENTS}-w{_END}",
        rf"({_START}(tail|journalctl)| logs){_ARGUMENTS}-[a-zA-Z]?[fF]{_END}",
    ]
)
_LONGEST = 2_000  # characters; beyond these stands a script, not options


def is_endless(command: str) -> bool:
    return re.search(_PATTERN, command[:_LONGEST]) is not None
