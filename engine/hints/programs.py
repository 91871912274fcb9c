"""Tables of programs and file names, for the `auto` policy."""

import re

from ..options import Kind, Use


def _names(table: str) -> frozenset[str]:
    """Names are separated by spaces; `git:diff,show` stands for `git diff` and `git show`."""
    names = set()
    for entry in table.split():
        program, _, subcommands = entry.partition(":")
        names |= {f"{program} {sub}".replace("/", " ").strip() for sub in subcommands.split(",")}
    return frozenset(names)


_PROGRAMS: dict[tuple[Use, Kind | None], str] = {
    (Use.RUN, "test"): """
        pytest py.test unittest nose nose2 tox nox behave robot doctest jest vitest mocha ava tap uvu jasmine
        karma cypress:run playwright:test rspec cucumber phpunit pest prove bats ctest busted
        cargo:test,nextest,bench go:test gotestsum npm:test,t pnpm:test yarn:test bun:test deno:test
        dotnet:test mix:test swift:test dart:test flutter:test zig:test stack:test cabal:test rails:test
        meson:test bazel:test rebar3:eunit,ct coverage:run node:--test r:CMD""",
    (Use.RUN, "build"): """
        ninja cmake meson gcc g++ cc c++ clang clang++ gfortran rustc javac kotlinc scalac swiftc tsc webpack
        esbuild rollup vite:build next:build ng:build cargo:build,check,doc go:build,install dotnet:build
        msbuild xcodebuild bazel:build swift:build zig:build mix:compile stack:build cabal:build dune:build
        docker:build,buildx,compose/build podman:build sphinx-build mkdocs:build latexmk pdflatex configure
        doxygen protoc ocamlfind ghc nim pio:run platformio:run catkin_make scons bitbake buck unity
        xelatex lualatex pyinstaller makepkg rpmbuild dpkg-buildpackage vue-tsc svelte-check
        terraform:plan,apply,destroy tofu:plan,apply,destroy""",
    (Use.RUN, "lint"): """
        ruff:check mypy pyright basedpyright pylint flake8 bandit pycodestyle eslint oxlint stylelint
        biome:check,lint markdownlint rubocop shellcheck yamllint hadolint cppcheck clang-tidy phpstan
        phpcs psalm golangci-lint staticcheck swiftlint ktlint cargo:clippy go:vet deno:lint,check
        pre-commit:run luacheck php:-l phpcbf vale proselint textlint write-good
        prettier:--check,-c black:--check ruff:format gofmt:-l cargo:fmt
        perlcritic htmlhint codespell vulture actionlint checkstyle sqlfluff:lint terraform:validate tofu:validate""",
    (Use.RUN, "install"): """
        pip:install,wheel,download,uninstall uv:sync,add,lock,pip/install,pip/sync pipx:install
        poetry:install,add,update,lock pipenv:install pdm:install npm:install,i,ci,update,add
        pnpm:install,i,add,update yarn:install,add bun:install,add apt:install,update,upgrade
        apt-get:install,update,upgrade dnf:install yum:install apk:add brew:install,upgrade
        conda:install,create mamba:install,create micromamba:install,create gem:install bundle:install
        composer:install,update,require cargo:install,fetch go:get,mod/download,mod/tidy
        dotnet:restore mix:deps.get dpkg:-i,--install ansible-playbook""",
    (Use.RUN, "ci"): "gh:run/view,run/watch glab:ci/trace act gitlab-ci-local travis:logs drone:log bk:job/log",
    (Use.RUN, "log"): """
        journalctl dmesg docker:logs,compose/logs docker-compose:logs podman:logs kubectl:logs stern
        heroku:logs pm2:logs aws:logs/tail adb:logcat valgrind qemu-system-x qemu-system-i qemu-system-aarch
        uvicorn gunicorn nodemon docker:compose/up docker-compose:up""",
    # These start the project's own program.
    (Use.UNKNOWN, None): """
        npm:start go:run cargo:run dotnet:run,watch java:-jar swift:run deno:run,task mix:run rails:s
        mpirun mpiexec torchrun accelerate:launch celery alembic:upgrade vercel""",
    (Use.DIFF, None): "diff git:diff,show,format-patch,range-diff,stash/show gh:pr/diff hg:diff svn:diff",
    (Use.ITEMS, None): """
        grep egrep fgrep zgrep rg ag ack find fd ls dir tree tar unzip zipinfo du df wc ps lsof
        sort uniq cut column
        git:status,log,grep,ls-files,ls-tree,branch,tag,reflog,shortlog,stash/list gh:api glab:api""",
    (Use.DATA, None): """
        jq curl wget http aws gcloud az gh kubectl:get,top helm:list docker:ps,images,inspect
        psql mysql mariadb sqlite3 duckdb mongosh redis-cli pip:list,freeze,show,inspect uv:pip/list,tree
        npm:ls,list,view,outdated,audit pnpm:ls,list cargo:tree,metadata go:list conda:list dpkg apt:list""",
    (Use.READ, None): """
        man info perldoc pydoc go:doc git:blame,cat-file,config,help yq xxd hexdump od objdump strings base64 iconv
        cargo:expand helm:template kustomize kubectl:explain,kustomize docker:compose/config docker-compose:config
        pg_dump pg_dumpall mysqldump mariadb-dump crontab iptables-save systemctl:cat pdftotext pandoc xmllint
        json.tool envsubst cpp m4 paste comm join rev fold fmt expand
        refold:expand,compress,inspect,board refold.server:expand,compress,inspect,board""",
}
# These run whatever the project defines, so the task's name decides. The kind is for any other task.
_TASK_RUNNERS: dict[Kind | None, str] = {
    "build": "make gmake mvn mvnw gradle gradlew sbt ant",
    None: "npm:run,run-script pnpm yarn bun:run just task mise:run rake composer turbo nx hatch:run",
}

KNOWN: dict[str, tuple[Use, Kind | None]] = {
    **{name: (Use.RUN, kind) for kind, table in _TASK_RUNNERS.items() for name in _names(table)},
    **{name: meaning for meaning, table in _PROGRAMS.items() for name in _names(table)},
}
TASK_RUNNERS = _names(" ".join(_TASK_RUNNERS.values()))
TASKS: list[tuple[re.Pattern[str], Kind]] = [
    (re.compile(r"(?<![a-z])(?:tests?|spec|e2e|verify|jest|vitest|mocha)(?![a-z])"), "test"),
    (re.compile(r"lint|(?<![a-z])(?:typecheck|type-check)(?![a-z])"), "lint"),
    (re.compile(r"(?<![a-z])(?:build|compile|tsc)(?![a-z])"), "build"),
    (re.compile(r"^(?:dev|serve)(?:$|:)"), "log"),
]
# With one of these, a runner prints a list rather than a run.
LISTING_FLAGS = _names("--collect-only --co --list -list --listTests --list-tests --listFiles --dry-run --show-only")
LISTING_WORDS = _names("vitest:list ctest:-N cypress:info go:-list nextest:list")
# What these subcommands are, in any program.
SUBCOMMANDS: dict[str, Kind] = {
    "build": "build",
    "compile": "build",
    "test": "test",
    "lint": "lint",
    "install": "install",
    "serve": "log",
    "dev": "log",
}
# In the name of a script, a task or a subcommand, these say that it runs something.
RUNNING_WORD = re.compile(
    r"(?<![a-z])(?:build|tests?|lint|check|verify|analy[sz]e|install|setup|start|serve|server|runserver|dev|watch|run"
    r"|deploy|migrate|train|ci)(?![a-z])"
)
INTERPRETERS = _names("python py node ruby perl php sh bash zsh pwsh powershell tsx ts-node rscript")
FETCHERS = _names("curl wget http gh:api glab:api az gcloud")
LOG_URL = re.compile(r"(?i)[/.](?:logs?|consoleText|consoleFull|trace|log\.txt)/?(?:\?|$)")
# With one of these, any program prints a manual or its configuration.
MANUAL_FLAG = re.compile(
    r"--?help(?:[=-].*)?|--(?:usage|explain|fixtures.*|funcargs|markers|list-(?!different|tests).*)"
    r"|--?(?:show|print|dump|generate)-?(?:[\w-]*(?:[cC]onfig|settings|rcfile|specs|data-base).*)"
)
# The same for a runner or a compiler, where they mean no other thing.
MANUAL_WORDS = _names("""
    gcc:-E,-M,-MM,-dM g++:-E,-M,-MM cc:-E,-M,-MM c++:-E,-M,-MM clang:-E,-M,-MM clang++:-E,-M,-MM make:-n,-p,-np,-pn,-qp
    cmake:-L,-LA,-LH,-LAH ninja:-t pytest:-h mypy:-h tox:-l,-a,config nox:-l ruff:--diff""")
MANUAL_TASK = re.compile(r"(?:help|list|show|print|dump|cat)(?:$|[:_-])|tasks$|dependenc(?:ies|y:tree|y:list)$")
# Their purpose is to print secrets.
SECRET_PRINTERS = _names("""
    printenv get-secret vault:kv/get,read,login,token bao:kv/get,read terraform:output,state/pull tofu:output,state/pull
    terragrunt:output pulumi:--show-secrets helm:get/values heroku:config,config:get,auth:token doppler:secrets
    kubectl:get/secret,get/secrets,config/view,create/token oc:get/secret,get/secrets,whoami gh:auth/token
    aws:get-secret-value,batch-get-secret-value,--with-decryption,get-session-token,assume-role,create-access-key
    aws:get-login-password,get-authorization-token,export-credentials,configure/get,kms/decrypt,eks/get-token
    gcloud:versions/access,print-access-token,print-identity-token az:keyvault/secret,get-access-token,keys/list
    az:create-for-rbac,credential/show op:read,item/get,inject bw:get,list,export pass gopass sops:-d,--decrypt,decrypt
    gpg:-d,--decrypt,--export-secret-keys age:-d,--decrypt ansible-vault:view,decrypt infisical:secrets,export
    security:find-generic-password,find-internet-password,dump-keychain secret-tool git:credential
    rails:credentials:show systemctl:show-environment""")
# The same, when they are given nothing to run or to set.
ENVIRONMENT_PRINTERS = _names("env set export declare typeset")
ENTERS = _names("ssh docker:exec,run,compose podman:exec,run kubectl:exec oc:exec heroku:run")
SEARCHERS = _names("grep egrep fgrep zgrep rg ag ack git:grep")
PATCH_FLAGS = _names("-p -u --patch")

LAUNCHERS = _names("""
    sudo time timeout nice nohup command exec stdbuf xvfb-run xargs npx bunx uvx python:-m py:-m uv:run
    poetry:run pipenv:run pdm:run pipx:run pnpm:exec,dlx npm:exec yarn:dlx bundle:exec refold:run env""")
# Launchers' options whose value is the next word.
VALUED_OPTIONS = _names("""
    sudo:-u,-g,-h,-p,-C,-D,-R,-T,-U,--user,--group,--chdir time:-f,-o timeout:-s,-k,--signal,--kill-after nice:-n
    stdbuf:-i,-o,-e xvfb-run:-s,-n,-f,-e xargs:-I,-n,-P,-L,-d,-a,-s,-E env:-u,-C,--unset,--chdir exec:-a
    npx:-p,--package,-w,--workspace bunx:-p,--package npm:-w,--workspace,--package pnpm:--filter,-F,--package,-C
    yarn:-p,--package pipx:--spec,--python poetry:-C,--directory pdm:-p refold:--level,--budget,--group
    uvx:--from,--with,-w,--python,-p,--index uv:--with,-w,--with-requirements,--with-editable,--python,-p,--extra
    uv:--group,--only-group,--no-group,--package,--project,--directory,--env-file,--index""")
SHELLS = _names("sh bash zsh dash")
ECHOES = _names("echo printf")
QUIET = ECHOES | _names("cd pushd popd export unset set source . true false exit sleep mkdir rm touch test clear read")
READERS = _names("cat tac zcat head tail less more bat batcat bzcat xzcat zstdcat zless nl sed awk type get-content")
PASSES_ON = _names("cat head tail tee less more")

LOG_FILE = re.compile(r"(?i)(?:[._](?:log|out|output|err|tap)|(?:^|[/\\])syslog)(?:[.-]\d[\d-]*)?(?:\.gz)?$")
LOG_TEXT = re.compile(r"(?i)(?:logs?|(?<![a-z])(?:out|output|errors?|crash|debug))(?![a-z])[^/\\]{0,80}\.txt$")
LOG_FOLDER = re.compile(r"(?i)(?:^|[/\\])logs?[/\\]")
# Whatever else its path says, such a file is compared or processed line by line.
DATA_FILE = re.compile(
    r"(?i)\.(?:[ct]sv|json|dat|snap|golden|patch|diff|stdout|stderr|expect(?:ed)?|exp|ref|good|want|result)$"
    r"|(?:^|[/\\._-])(?:expected|golden|fixtures?|testdata|_*snapshots?_*|baselines?|approved)[/\\._-]"
    r"|(?:^|[/\\])_*(?:tests?|spec|testing|samples?|examples?)_*[/\\](?!.*\.log$)"
    r"|(?:^|[/\\])tests?[/\\](?:data|files|resources|inputs?)[/\\]"
)
AUTHORED_FILE = re.compile(
    r"""(?ix) \. (?: pyi? | ipynb | [cm]?[jt]sx? | [ch](?:pp|xx)? | cc | hh | cs | fs | go | rs | java | kts?
        | scala | swift | mm? | rb | erb | php | p[lm] | lua | r | jl | exs? | erl | hs | mli? | clj | dart
        | zig | nim | f90 | (?:ba|z|fi)?sh | ps1 | bat | sql | proto | graphql | tf | tfvars | hcl | nix | cmake
        | gradle | mk | vue | svelte | html? | s?css | less | xml | svg | mdx? | rst | adoc | tex | org | ya?ml
        | toml | ini | cfg | conf | config | env | properties | json[c5] | lock | mod | pem | key | csproj ) $
    | (?:^|[/\\]) (?: \.[^./\\][^/\\]* | (?:make|docker|gem|rake|just|jenkins|proc)file[^/\\]*
        | readme[^/\\]* | licen[cs]e[^/\\]* | changelog[^/\\]* | (?:requirements|constraints|cmakelists)[^/\\]*
        | (?:package(?:-lock)?|composer|deno|manifest|launch|tasks|mcp)\.json
        | [^/\\]{0,80}(?:config|settings|schema)[^/\\]{0,80}\.json ) $"""
)
