import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpbenchy
from binpacking.output import PackingOutput
from binpacking.reading import parse
from cpbenchy.testing import check_output, instances


def test_the_output_keeps_the_protocol_and_the_optima_are_those_of_brute_force():
    check_output(PackingOutput, examples=10)


@settings(deadline=None, max_examples=20)
@given(instances("bpp"), st.data())
def test_a_file_that_was_cut_short_is_refused(case, data):
    lines = case.text.splitlines(keepends=True)
    with pytest.raises(cpbenchy.FormatError):
        parse("".join(lines[: data.draw(st.integers(0, len(lines) - 1))]))
