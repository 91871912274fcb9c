import json
import string

import pytest
from engine_support import Memory
from lines_support import service_log
from secrets_support import SECRET, made_up

from refold.engine import compress
from refold.engine.hints import secrets

LOG = "\n".join(service_log(300)) + "\n"
KEY = [
    "-----BEGIN " + "PRIVATE KEY-----",
    made_up(64),
    made_up(65),
    made_up(10) + "==",
    "-----END " + "PRIVATE KEY-----",
]


@pytest.mark.parametrize(
    "form",
    [
        *('{"token": "@"}', '{"SessionToken":"@","a":1}', "api-key: @", "password_hash = '@'", "DB_PASS=@ make"),
        *("Authorization: Bearer @", "authorization: Basic @", "GET /a?access_token=@&page=2", "login --password @ -v"),
        *("postgres://app:@\0db/shop", r'"{\"client_secret\": \"@\"}"', "<password>@</password>", "password    @"),
        *('{"name": "X-Api-Key",\n "value": "@"}', "- name: DB_PASSWORD\n  value: @", "Cookie: @", "u=1;Pwd=@;v=2"),
        *("Access key ID,Secret access key\nabc,@\n", " id | password\n----+---\n 1  | @\n", "curl -u ann:@ localhost"),
        *("İ token=@.", "AWS_SECRET_ACCESS_KEY=@", "'api_key' => '@',"),
    ],
)
def test_a_credential_is_masked_and_nothing_else(form):
    text, masked = (form.replace("@", value).replace("\0", "@") for value in (SECRET, secrets.MASK))
    assert secrets.mask(text) == masked == secrets.mask(masked)


@pytest.mark.parametrize("others", [0, 60])
def test_a_value_is_masked_wherever_it_stands_again(others):
    text = "".join(f"token={SECRET}{n}\n" for n in range(others)) + 'password=tulip\n{"secret": "a\\u0026b-9"}\n'
    assert secrets.mask(f"{text}tried=tulip, a&b-9 tulips").endswith("tried=[masked], [masked] tulips")


@pytest.mark.parametrize(
    "text", ["--- PASS: TestCart1 (0.01s)", "3 passed: 1200ms", "ssh://git@host/a", "app:v1@sha256:0be1", "\x1b[1mok"]
)
def test_ordinary_output_is_not_masked(text):
    assert secrets.mask(text) == text


@pytest.mark.parametrize(
    "token",
    [
        "AK" + "IA" + made_up(16, string.ascii_uppercase),
        "gh" + "p_" + made_up(36),
        "sk-" + "ant-" + made_up(40),
        "sk_" + "live_" + made_up(24),
        ".".join(["ey" + "J" + made_up(20), made_up(30), made_up(40)]),
    ],
    ids=len,
)
def test_a_token_is_known_by_its_form(token):
    assert secrets.mask(f"refused {token} twice") == "refused [masked] twice"


@pytest.mark.parametrize("joint", ["\n", "\r\n", "\\n", "\n10:00:01 app | "])
def test_a_private_key_is_masked_line_by_line(joint):
    assert secrets.mask(joint.join(KEY)) == joint.join([KEY[0], *[secrets.MASK] * 3, KEY[-1]])


@pytest.mark.parametrize(
    "text",
    [
        *("token: 5", "max_tokens=100000", f"commit {'3fa9c1d2' * 5}", f"sha256:{'0be1' * 16}", "PWD=/home/ann"),
        *(
            "tests/test_token.py::test_password PASSED",
            "test_reset_password: FAILED",
            "password: ***",
            "secret=$SECRET",
        ),
        *("password = request.form['password']", "login(password=password)", "error: password: must be longer"),
        *(
            "Unexpected token: identifier",
            f'"NextToken": "{SECRET}"',
            "http://localhost:8080/a@b",
            "token expired 12h30m",
        ),
        *(
            "assert token == other_1234",
            "password=None",
            "secret: /run/secrets/db",
            "bypass=always",
            "task-" + "a" * 40,
        ),
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert secrets.find(text) == []


@pytest.mark.parametrize(
    "command",
    [
        *("env", "env | sort", "sudo env", "printenv", "export -p", "set", "make; env", "bash -c 'env'"),
        *("kubectl -n a get secrets -o yaml", "kubectl get secret/db -o json | jq .data", "terraform output -json"),
        *("vault kv get app/db", "docker exec api env", "aws secretsmanager get-secret-value", "cat secrets/db.out"),
    ],
)
def test_a_command_that_prints_secrets_is_never_stored(command):
    store = Memory()
    result = compress(LOG, store=store, command=command, exit_code=1, kind="log", budget=100)
    assert (result.text, result.reason, store.held) == (LOG, "secret", {})


@pytest.mark.parametrize(
    "command", ["env CI=1 pytest", "set -e; export A=1; pytest", "pytest tests/secrets", "tail /var/log/auth.log"]
)
def test_a_command_that_only_sounds_so_is_folded(command):
    assert compress(LOG, store=Memory(), command=command).compressed


@pytest.mark.parametrize(
    "dump",
    [
        "".join(f"SETTING_{n}=/opt/tool/{n}\n" for n in range(80)) + f"API_TOKEN={SECRET}\n",
        json.dumps({"items": [{"kind": "Secret", "data": {f"k{n}": SECRET}} for n in range(40)]}, indent=2),
        json.dumps([{"user": f"u{n}", "password": f"{SECRET}{n}"} for n in range(40)]),
        "user,api key\n" + "".join(f"u{n},{SECRET}{n}\n" for n in range(40)),
        "\n".join(KEY * 10),
    ],
    ids=["environment", "kubernetes", "records", "export", "keys"],
)
def test_a_dump_is_known_by_its_content(dump):
    store = Memory()
    assert (compress(dump, store=store, command="./job", exit_code=1).reason, store.held) == ("secret", {})


def test_a_log_with_a_credential_on_every_line_is_folded():
    assert compress(LOG.replace("\n", f" token={SECRET}\n"), store=Memory()).compressed
