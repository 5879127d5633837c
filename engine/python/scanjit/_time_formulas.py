"""What NumPy's operations on times are in C++, where a time is its ticks and NaT is the least."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ._tape import refuse
from ._times import ATTOSECONDS, is_time, tick_of
from ._ufuncs import COMPARISONS, FLOORED_QUOTIENT, FLOORED_REMAINDER, FORMULAS

_NAT = "numpy::nat"


class Formula(NamedTuple):
    text: str
    with_nat: str | None = None  #: The result if an operand is NaT, unless `text` gives it anyway.


_SCALED = Formula("numpy::ticks({0} * {1})", _NAT)
_SHARE = Formula("numpy::ticks({0} / {1})", _NAT)
_TRUNCATED = Formula(f"{{1}} == 0 ? {_NAT} : {{0}} / {{1}}", _NAT)

#: Where the formula depends on the operands, each key is the kind of the one that may be no time.
TIME_FORMULAS: dict[str, Formula | dict[str, Formula]] = {
    **{
        name: Formula(str(FORMULAS[name]), "true" if name == "not_equal" else "false")
        for name in COMPARISONS
    },
    **dict.fromkeys(("asarray", "positive", "promote", "as_summed", "as_averaged"), Formula("{0}")),
    **dict.fromkeys(("isnat", "isnan", "isna"), Formula("false", "true")),
    **dict.fromkeys(("isfinite", "notna"), Formula("true", "false")),
    "isinf": Formula("false"),
    "where": Formula("{0} ? {1} : {2}"),
    "add": Formula("{0} + {1}", _NAT),
    "subtract": Formula("{0} - {1}", _NAT),
    "negative": Formula("-{0}"),
    "absolute": Formula("std::abs({0})"),
    "multiply": {"i": Formula("{0} * {1}", _NAT), "f": _SCALED},
    "divide": {"i": _TRUNCATED, "f": _SHARE, "m": Formula("double({0}) / double({1})", "NAN")},
    # By a number, NumPy's `//` is its `/`, and does not round down.
    "floor_divide": {"i": _TRUNCATED, "f": _SHARE, "m": Formula(FLOORED_QUOTIENT, "0")},
    "remainder": Formula(f"{{1}} == 0 ? {_NAT} : {FLOORED_REMAINDER}", _NAT),
    **dict.fromkeys(("maximum", "fmax"), Formula("std::max({0}, {1})")),
    **dict.fromkeys(("minimum", "fmin"), Formula("std::min({0}, {1})")),
}

# One tick less makes NaT the greatest. Unlike a test for NaT, that leaves these their monoid.
_WITH_NAT_LAST = {
    "maximum": "{0} - 1 < {1} - 1 ? {1} : {0}",
    "fmin": "{1} - 1 < {0} - 1 ? {1} : {0}",
}

#: Months and days count from 1970. In between, years start in March, so that leap days come last,
#: and 400 of them have 146,097 days.
TIME_HELPERS = """namespace numpy {
constexpr int64_t nat = INT64_MIN;
inline int64_t ticks(double x) { return std::abs(x) < 0x1p63 ? int64_t(x) : nat; }
inline int64_t whole(int64_t ticks, int64_t size) { return ticks / size - (ticks % size < 0); }
inline int64_t day_of(int64_t months) {
  const int64_t from_march = months + 1970 * 12 - 2;
  const int64_t year = whole(from_march, 12), month = from_march - 12 * year;
  const int64_t leap_days = whole(year, 4) - whole(year, 100) + whole(year, 400);
  return 365 * year + leap_days + (153 * month + 2) / 5 - 719468;
}
inline int64_t month_of(int64_t days) {
  const int64_t era = whole(days + 719468, 146097), day = days + 719468 - 146097 * era;
  const int64_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
  const int64_t month = (5 * (day - (365 * year + year / 4 - year / 100)) + 2) / 153;
  return 12 * (400 * era + year - 1970) + month + 2;
}
}"""


def time_formula(
    name: str, types: Sequence[str], operands: Sequence[str], doubtful: Sequence[str]
) -> str:
    """`doubtful` has those of the operands that may be NaT."""
    formula = TIME_FORMULAS[name]
    if isinstance(formula, dict):
        formula = formula[next((np.dtype(t).kind for t in types if not is_time(t)), "m")]
    text = _WITH_NAT_LAST.get(name, formula.text) if doubtful else formula.text
    return _unless_nat(
        text.format(*operands), doubtful if formula.with_nat else (), formula.with_nat
    )


def converted(ticks: str, own: str, type: str, may_be_nat: bool) -> str:
    """In another unit, rounded down as `astype` rounds."""
    tick, new_tick = tick_of(own), tick_of(type)
    of_months, to_months = (np.datetime_data(each)[0] in ("M", "Y") for each in (own, type))
    if own[0] != type[0] or (tick and of_months != to_months and own.startswith("timedelta")):
        refuse(f"{own} has no exact value in {type}")
    if own == type or not tick:
        return ticks
    day, month = ATTOSECONDS["D"], ATTOSECONDS["M"]
    if of_months == to_months:
        text = _scaled(ticks, tick, new_tick)
    elif of_months:
        text = _scaled(f"numpy::day_of({_scaled(ticks, tick, month)})", day, new_tick)
    else:
        text = _scaled(f"numpy::month_of({_scaled(ticks, tick, day)})", month, new_tick)
    return f"({_unless_nat(text, [ticks] * may_be_nat, _NAT)})"


def _scaled(ticks: str, tick: int, new_tick: int) -> str:
    factor = Fraction(tick, new_tick)
    if max(factor.numerator, factor.denominator) >= 2**63:
        refuse("these units of time are too far apart for 64 bits; bring them nearer with astype")
    text = ticks if factor.numerator == 1 else f"{ticks} * {factor.numerator}"
    return text if factor.denominator == 1 else f"numpy::whole({text}, {factor.denominator})"


def _unless_nat(text: str, doubtful: Sequence[str], result: str | None) -> str:
    tests = " || ".join(f"{each} == {_NAT}" for each in doubtful)
    return f"{tests} ? {result} : {text}" if tests else text
