"""Every spelling of a value gives way to its placeholder."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.basics.phrases import code, shorten
from gate.secrets.redactor import Redactor, Secret

VALUE = "Zq8x!Kv 41/Lm9?3&Tt7w~~~Pé😀\\n%41`\\"
SPELLINGS = {
    "as it is": str,
    "url": lambda value: quote(value, safe=""),
    "url, in part": lambda value: quote(value, safe="!/é"),
    "url, in lower case": lambda value: "".join(f"%{byte:02x}" for byte in value.encode()),
    "url, twice": lambda value: quote(quote(value)),
    "form": quote_plus,
    "json": lambda value: json.dumps(value)[1:-1],
    "json of go and php": lambda value: json.dumps(value)[1:-1].replace("&", r"\u0026").replace("/", r"\/"),
    "json in json": lambda value: json.dumps(json.dumps(value)[1:-1])[1:-1],
    "html": html.escape,
    "hex": lambda value: value.encode().hex().upper(),
    "base64": lambda value: base64.b64encode(value.encode()).decode(),
    "base64url": lambda value: base64.urlsafe_b64encode(value.encode()).decode().rstrip("="),
    "base64 in a url": lambda value: quote(base64.b64encode(value.encode()), safe=""),
}
values = st.text(st.sampled_from("abXY019 +/&%\\\"'é😀\n"), min_size=8, max_size=30).map(lambda text: f"k{text}z")


def redactor(*values, credential=True, keep_words=False):
    return Redactor([Secret(value, "${KEY}", credential) for value in values], keep_words)


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_spelling_is_replaced_whole(spell):
    assert redactor(VALUE).text(f"a%20b\\n ({spell(VALUE)}) c") == "a%20b\\n (${KEY}) c"


@given(values, st.sampled_from(list(SPELLINGS.values())), st.text('\\%"u0 ', max_size=4), st.booleans())
def test_the_quick_look_misses_nothing(value, spell, around, ascii_only):
    text = f"{around} {spell(value)}"
    assert "${KEY}" in redactor(value).text(text)
    assert redactor(value).may_be_in(json.dumps({"a": text}, ensure_ascii=ascii_only))


@given(values, st.sampled_from(list(SPELLINGS.values())), st.integers(1, 4))
def test_a_value_is_found_among_many(value, spell, margin):
    among_many = redactor(value, *(f"other-value-{number}" for number in range(30)))
    assert among_many.text(" " * margin + spell(value)) == " " * margin + "${KEY}"


def test_the_quick_look_passes_over_other_text():
    assert not redactor(VALUE).may_be_in(json.dumps({"description": "Lists 100%20 of\nthe Zq8x rows…"}))


@pytest.mark.parametrize("user", ["bo:", "bob:", "bobs:"])
def test_base64_at_any_offset_leaves_nothing_that_depends_on_the_value(user):
    def redacted(value):
        return redactor(value).text(base64.encodebytes(f"{user}{value}".encode()).decode().strip())

    assert redacted("hunter2") == redacted("Another-" * 20) == redacted("\N{SNOWMAN}/token/0001")


def test_a_long_value_in_another_case_or_cut_short():
    token = "Zq8xKv41Lm93`Tt7wPp"
    assert redactor(token).text(f"{token.lower()} {shorten(token, 9)} {code(token)}") == "${KEY} ${KEY}… `${KEY}`"


def test_overlapping_values_both_go():
    assert redactor("first-shared", "shared-second", "t-shared").text("first-shared-second") == "${KEY}${KEY}"


@pytest.mark.parametrize(
    ("value", "text"),
    [("/root", "/rooted"), ("debug", "debug mode"), ("eu-west", "EU-WEST"), ("https://a.example", "https://…")],
)
def test_prose_stays(value, text):
    assert redactor(value, credential=False, keep_words=True).text(text) == text


def test_a_placeholder_is_not_redacted_again():
    assert redactor("KEY").text("${KEY} KEY") == "${KEY} ${KEY}"


def test_a_placeholder_that_holds_a_token_is_not_used():
    secret = Secret("some-value", "<env.ghp_q7Rm2Xv9Lp4Tz8Kd1Wn6>", credential=True)
    assert Redactor([secret], keep_words=False).text("some-value") == "<credential>"
