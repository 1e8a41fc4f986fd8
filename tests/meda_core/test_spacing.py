import re

from hypothesis import given
from hypothesis import strategies as st

from meda_core.spacing import count_tokens


@given(st.text() | st.text("aÆ5²_.– \xa0μ\u2003"))
def test_tokens_are_runs_of_letters_and_digits_and_single_marks(text):
    assert count_tokens(text) == len(re.findall(r"[^\W_]+|\S", text))
