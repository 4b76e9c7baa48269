"""Many patterns at once."""

from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st
from strategies import many

from gate.basics.patterns import Patterns


@many
@given(st.lists(st.text("ab*?[]!", max_size=8), min_size=9), st.text("ab[]", max_size=8))
def test_indexed_patterns_match_as_fnmatch_does(patterns, name):
    assert {*Patterns.of(patterns).matching(name)} == {one for one in patterns if one == name or fnmatchcase(name, one)}
