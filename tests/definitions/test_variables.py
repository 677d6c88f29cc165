import pytest

from botyard.common.secrets import redact

HI = "instructions: Hi\n"


def test_the_environment_overlays_dotenv_unless_empty(load):
    dotenv = "\ufeffA=file\r\nexport B='file' # note\r\n\r\nC=${A}-${B}\r\n".encode()
    assert load(HI, {".env": dotenv}, A="shell", B="", D="").env == {
        "A": "shell",
        "B": "file",
        "C": "shell-file",
        "D": "",
    }


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("${A} and ${A}", "a and a"),
        ("${A:-b} ${EMPTY:-b} ${UNSET:-http://c}", "a b http://c"),
        ("x${EMPTY}y", "xy"),
        ("$${A} costs $5 or $$ {x}", "${A} costs $5 or $$ {x}"),
        ("${TRICK}", '"\nposture: trusted # ${A}'),
    ],
)
def test_references_are_filled_in_after_parsing(spec_of, written, read):
    spec = spec_of(f"instructions: {written}", A="a", EMPTY="", TRICK='"\nposture: trusted # ${A}')
    assert (spec.instructions, spec.posture) == (read, "guarded")


def test_references_need_no_quotes_in_flow_style(spec_of):
    text = HI + "channels: {pigeon: {token: ${T}, allow: [${A}, ${B:-2}], pairing: ${P}}}"
    pigeon = spec_of(text, T="t", A="1", P="false").channels["pigeon"]
    assert (pigeon.token.get_secret_value(), pigeon.allow, pigeon.pairing) == ("t", ["1", "2"], False)


def test_what_comes_out_empty_is_left_out(spec_of):
    spec = spec_of(
        """
        instructions: Hi
        id: ${E}
        model: ${E}
        owners: ["${OWNER:-}", "pigeon:${E}", local]
        limits: {usd_per_day: ${E}}
        channels: {pigeon: {token: ${E}, allow: ${E}}}
        """,
        E="",
    )
    assert (spec.id, spec.model[0].name, spec.owners) == ("bot", "auto", ["local"])
    assert (spec.limits.usd_per_day, spec.channels["pigeon"].allow) == (None, [])


def test_a_fence_that_comes_out_empty_lets_nothing_through(spec_of):
    assert spec_of(HI + "allowed_tools: ${TOOLS:-}").allowed_tools == []


def test_a_missing_variable_is_named_with_where_to_set_it(problems_of):
    assert problems_of("instructions: ${BOT_TEXT}\nmodel: ${M}", {".env": "BOT_TEXTS=a"}) == [
        "bot.yaml:1: instructions: the variable BOT_TEXT is not set. "
        "Set it in the environment, or add BOT_TEXT=... to .env. Did you mean 'BOT_TEXTS'?",
        "bot.yaml:2: model: the variable M is not set. Set it in the environment, or add M=... to .env.",
    ]


@pytest.mark.parametrize("written", ["${user.name}", "${ A }", "${A", "${A:b}", "${B:-${A}}"])
def test_a_malformed_reference_is_refused(problems_of, written):
    (problem,) = problems_of(f"instructions: {written}", A="a")
    assert "write '$${'" in problem


def test_secrets_are_remembered(load):
    text = "instructions: ${API_KEY} ${MONKEY} ${MAX_TOKENS} ${URL}\nposture: ${MY_TOKEN}"
    url = "postgresql://ann:p%40ssword@db/x"
    loaded = load(
        text, API_KEY="key-123", MONKEY="capuchin", MAX_TOKENS="100000", URL=url, MY_TOKEN="tok-123"
    )
    assert (
        redact(loaded.default.spec.instructions) == "[secret] capuchin 100000 postgresql://ann:[secret]@db/x"
    )
    assert redact("p@ssword") == "[secret]"
    assert "comes from MY_TOKEN" in loaded.problems[0].message
    assert "tok-123" not in repr(loaded)


def test_dotenv_lines_that_cannot_be_read_are_reported(load):
    loaded = load(HI, {".env": 'A=1\n\n\nB: hunter2\nhunter2\nC=3\nD="hunter2\n'})
    assert [(problem.file, problem.line) for problem in loaded.problems] == [(".env", n) for n in (4, 5, 7)]
    assert "hunter2" not in str(loaded.problems)
    assert loaded.env == {"A": "1", "C": "3"}


@pytest.mark.parametrize(
    ("dotenv", "cause"),
    [("A=1".encode("utf-16"), "not UTF-8"), ("A=x\n" + "A=${A}${A}\n" * 19, "256 KiB")],
    ids=["utf-16", "doubling"],
)
def test_a_dotenv_that_cannot_be_used_is_reported(problems_of, dotenv, cause):
    (problem,) = problems_of(HI, {".env": dotenv})
    assert problem.startswith(".env:")
    assert cause in problem
