"""Polynomials, and the products of squares and signs that show an inequality."""

import math
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from sorryless.evaluate.certificates import contradiction
from sorryless.evaluate.polynomials import as_text, completed_squares, plus, times
from sorryless.evaluate.signs import Known, Sign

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
    assert as_text(whole) == "2 * x ^ 2 - 3 * y + 1"


def read(text):
    """From terms such as `-3*xxy`, with blanks between them."""
    terms = (term.partition("*") for term in text.split())
    return {tuple(sorted(names)): Fraction(number) for number, _, names in terms}


def refuted(negative, positive=(), zero=()):
    known = [Known(plus({}, read(negative), -1), Sign.POSITIVE)]
    known += (Known(read(text), Sign.POSITIVE) for text in positive)
    known += (Known(read(text), Sign.ZERO) for text in zero)
    return contradiction(known, lambda: 60)


@pytest.mark.parametrize(
    ("claim", "positive", "zero"),
    [
        ("1*xxx 1*yyy 1*zzz -3*xyz", ["1*x", "1*y", "1*z"], []),
        ("1*xxxx -32*x 48", [], []),
        ("1 -27*xyz", ["1*x", "1*y", "1*z"], ["1*x 1*y 1*z -1"]),
        ("5 -3*x -4*y", [], ["1*xx 1*yy -1"]),
        ("1*x -2", [], ["1*xxx -8"]),
        ("1*bb -4*ac", [], ["1*axx 1*bx 1*c"]),
    ],
)
def test_a_tight_inequality_has_products_and_a_slightly_stronger_one_has_none(
    claim, positive, zero
):
    assert refuted(claim, positive, zero)
    stronger = plus(read(claim), {(): Fraction(1, 100)}, -1)
    text = " ".join(f"{value}*{''.join(monomial)}" for monomial, value in stronger.items())
    assert refuted(text, positive, zero) is None


def test_a_square_that_no_short_list_would_have_is_found():
    products = refuted("4 -27*xx 27*xxx", ["1*x"])
    assert {as_text(product.base) for product in products} == {"1", "3 * x - 2"}


@given(
    st.lists(st.tuples(linear, linear), min_size=1, max_size=3),
    st.tuples(*[st.integers(-3, 3)] * 3),
)
def test_signs_that_hold_at_some_point_have_no_contradiction(pairs, values):
    point, known = dict(zip("xyz", values, strict=True)), []
    for whole in (times(a, b) for a, b in pairs):
        value = sum(x * math.prod(map(point.get, monomial)) for monomial, x in whole.items())
        known.append(
            Known(plus({}, whole, -1 if value < 0 else 1), Sign.POSITIVE if value else Sign.ZERO)
        )
    assert contradiction(known, lambda: 60) is None


def test_exponents_may_be_high():
    assert refuted(f"1*{'x' * 16} 1*{'y' * 16} -2*{'xy' * 8}")
    assert refuted(f"1*{'x' * 16} -1*y") is None
