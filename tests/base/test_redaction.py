import random
import string

import pytest

from graphmind.base.redaction import (
    HIDDEN,
    MAX_CHARACTERS,
    without_constant_values,
    without_secret_literals,
    without_secrets,
)


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    """Made here, so that no scanner takes this file for a leak."""
    return "".join(random.Random(seed).choices(alphabet, k=length))


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("export DB_PASSWORD={} && run", "hunter"),
        ("PGPASSWORD={} psql", "hunter"),
        ('{{"apiKey": "{}", "a": 1}}', "two words"),
        ('{{\\"token\\": \\"{}\\"}}', "hunter"),
        ("secretAccessKey: {}", "hunter"),
        ("**Password:** {}", "hunter"),
        ("password:\n  {}", "hunter2"),
        ("<password>{}</password>", "hunter"),
        ("Password：{}", "hunter"),
        ("my password is {}", "hunter2"),
        ("my password is {}.", "swordfish"),
        ("the password for the staging db is {}", "s3cret"),
        ("log in with password {} please", "Tr0ub4dor"),
        ("use the api key {}", "abc123def456"),
        ("postgres://admin:{}@db/x", "p@ss/w0rd"),
        ("redis://:{}@db", "hunter"),
        ("git clone https://{}@example.org/a", noise(20)),
        ("https://example.org/a?x=1&sig={}", "abcdef12"),
        ("https://example.org/a?key={}&b", "abcdef12"),
        ("curl -H 'Authorization: Token {}' x", "hunter"),
        ("curl -u admin:{} x", "hunter"),
        ("mysql -u root -p{} db", "hunter"),
        ("sshpass -p {} ssh x", "hunter"),
        ("login --password {}", "hunter"),
        ("send Bearer {}", noise(14) + "1"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}", "abc\ndef"),
        ("https://hooks.slack.com/services/{}", "T01/B02/abcdefgh"),
        *[("try {} now", prefix + "a" * 24) for prefix in ("sk-ant-", "ghp_", "xoxb-", "sk_live_", "whsec_", "glpat-")],
        ('const API_TOKEN: &str = "{}";', "hunter"),
        ('os.getenv("DB_PASSWORD", "{}")', "hunter"),
        ("user.setPassword('{}')", "hunter"),
        ('if password == "{}":', "hunter"),
        ('#define WIFI_PASS "{}"', "hunter"),
        ("credentials: password: {}", "hunter"),
        ("fix <private>{}</private> now", "orchard\nplans"),
        ("<PRIVATE>a <private>b</private> {}</Private>", "orchard"),
        ("fix <private>{}", "never closed"),
        ("{}</private> now", "never opened"),
        *[("card {} 12/27", gap.join(["4111", "1111", "1111", "1111"])) for gap in ("", " ", "-", "\xa0", ".")],
        ("in 2024 {} 123", "5555 5555 5555 4444"),
        ("amex {}.", "3782 822463 10005"),
        ("cvv {}", "7373"),
        ("pay {} EUR", "DE89 3704 0044 0532 0130 00"),
        ("ssn {}", "219-09-9999"),
        ("try {} now", "AKIA" + "A" * 16),
        ("try {} now", "eyJ" + "a" * 9 + "." + "b" * 9 + ".c"),
        ("try {} now", noise(32, "0123456789abcdef")),
    ],
)
def test_a_secret_is_taken_out(form, secret):
    cleaned = without_secrets(form.format(secret))
    left = cleaned.replace(HIDDEN, "", 1)
    assert left != cleaned and all(
        left.count(fragment) <= form.count(fragment) for fragment in (secret[:4], secret[-4:])
    )


@pytest.mark.parametrize(
    "text",
    [
        "The token is expired, and the password is wrong.",
        "The password is hashed before it is stored",
        "Why does check_password() fail if token == None?",
        "AutoField(primary_key=True) with password=None",
        "Reset the password for user 42",
        "Fix the tokenizer: it drops quotes. Let the bypass: stay",
        "Revert 4696588f0c1d2e3a4b5c6d7e8f9012345678abcd",
        "See 01a2ae39-8b52-7a69-8dec-bacdb63c6f26 and https://example.org:8080/a/b@c",
        "django/contrib/auth/migrations/0012_alter_user_first_name_max_length.py",
        "test_parse_http2_frames_with_utf8_and_sha256 in AbstractBaseUserV2ManagerFactoryImpl",
        "At 1700000000004 on 2024-01-15, order 4111 1111 1111 1112 used ports 8080 8081 and pi 3.4111111111111111",
        "Make private methods stay",
        "mkdir -p build && Token::new() with max_tokens=500",
    ],
)
def test_ordinary_text_stays(text):
    assert without_secrets(text) == text


def test_random_keys_with_no_name_are_taken_out():
    keys = [noise(40, string.ascii_letters + string.digits + "/+", seed) for seed in range(300)]
    assert sum(key in without_secrets(f"try {key}") for key in keys) <= 3


@pytest.mark.parametrize(
    "piece", ["a", "token ", "://a:", "password", "-----BEGIN ", "eyJ-", "--a", " ", "mysql ", "4111 ", "token("]
)
def test_repetitive_text_is_cut_and_finishes(piece):
    assert len(without_secrets(piece * 10**6)) <= 2 * MAX_CHARACTERS


def test_code_loses_only_its_secret_values():
    code = 'def check(token: str):\n    headers["token"] = token\n    password = "{}"\nDB_PASS={}'
    assert without_secret_literals(code.format("hunter", "hunter")) == code.replace('"{}"', "{}").format(HIDDEN, HIDDEN)


@pytest.mark.parametrize(
    ("line", "is_constant"),
    [
        ('PW = "kumquat"', True),
        ("RATE: float = kumquat", True),
        ("#define SALT kumquat", True),
        ("export const greeting = 'kumquat';", True),
        ('    private static final String label = "kumquat";', True),
        ("const fruit = pick(kumquat);", False),
        ("if RATE == kumquat:", False),
        ("fruit = kumquat", False),
        ("send(URL=kumquat)", False),
    ],
)
def test_only_the_declaration_of_a_constant_loses_its_value(line, is_constant):
    assert ("kumquat" not in without_constant_values(line)) == is_constant
