"""The squares that are offered to `nlinarith`."""

from fractions import Fraction

from hypothesis import given, strategies as st

from sorryless.evaluate.polynomials import as_text, completed_squares, plus, times

ROOTS = [("x",), ("y",), ("z",), ()]
linear = st.fixed_dictionaries({root: st.integers(-5, 5).map(Fraction) for root in ROOTS})


@given(st.lists(linear, max_size=4))
def test_a_sum_of_squares_is_the_completed_squares_and_a_constant(forms):
    whole = {}
    for form in forms:
        whole = plus(whole, times(form, form))
    rest = whole
    for base in completed_squares(whole):
        weight = rest[next(iter(base)) * 2]
        assert weight > 0
        rest = plus(rest, times(base, base), -weight)
    assert rest.keys() <= {()} and rest.get((), 0) >= 0


def test_a_polynomial_is_written_with_whole_coefficients():
    whole = {("x", "x"): Fraction(1), ("y",): Fraction(-3, 2), (): Fraction(1, 2)}
    assert as_text(whole) == "2 * x * x - 3 * y + 1"
