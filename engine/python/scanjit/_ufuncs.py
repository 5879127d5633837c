"""What each of NumPy's operations is in C++, once its operands have the types that NumPy picks."""

CPP_TYPES = {
    "bool": "bool",
    **{f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "float32": "float",
    "float64": "double",
}

COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}

FLOORED_QUOTIENT = "{0} / {1} - ({0} % {1} != 0 && ({0} < 0) != ({1} < 0))"
FLOORED_REMAINDER = "{0} % {1} != 0 && ({0} % {1} < 0) != ({1} < 0) ? {0} % {1} + {1} : {0} % {1}"

#: These are not NumPy's, and have the types of `exp`.
SPECIAL = ("erf", "erfc", "lgamma")

_SAME = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh fabs signbit"
_INVERSE = "sin cos tan sinh cosh tanh"

#: `{0}` and `{1}` are the operands, and `{bits}` is their width. Where the formula depends on their
#: kind, each key lists kinds: `b`ool, `i`nt, `u`nsigned and `f`loat.
FORMULAS: dict[str, str | dict[str, str]] = {
    **dict.fromkeys(CPP_TYPES, "{0}"),
    **{name: f"{{0}} {sign} {{1}}" for name, sign in COMPARISONS.items()},
    **{name: f"std::{name}({{0}})" for name in _SAME.split()},
    **{f"arc{name}": f"std::a{name}({{0}})" for name in _INVERSE.split()},
    **{name: f"std::{name}({{0}}, {{1}})" for name in ("hypot", "copysign", "gcd", "lcm")},
    **{name: {"f": f"std::{name}({{0}})", "biu": "{0}"} for name in ("floor", "ceil", "trunc")},
    **{name: f"std::{name}({{0}})" for name in SPECIAL},
    "like": "{0}",  # In the type of the second operand.
    "largest": {"biu": "{0}", "f": "{bits} == 32 ? FLT_MAX : DBL_MAX"},  # Of its type.
    "asarray": "{0}",  # Follows a call of NumPy's, whose result is never one of Python's numbers.
    "where": "{0} ? {1} : {2}",
    **dict.fromkeys(("promote", "as_summed", "as_averaged"), "{0}"),  # These change only the type.
    "isna": {"biu": "false", "f": "std::isnan({0})"},
    "notna": {"biu": "true", "f": "!std::isnan({0})"},
    "round_to_int": {"biu": "{0}", "f": "std::rint({0})"},
    "add": {"b": "{0} || {1}", "iuf": "{0} + {1}"},
    "subtract": "{0} - {1}",
    "multiply": {"b": "{0} && {1}", "iuf": "{0} * {1}"},
    "divide": "{0} / {1}",
    "floor_divide": {
        "u": "{0} / {1}",
        "i": FLOORED_QUOTIENT,
        "f": "numpy::floor_divide({0}, {1})",
    },
    "remainder": {
        "u": "{0} % {1}",
        "i": FLOORED_REMAINDER,
        "f": "numpy::remainder({0}, {1})",
    },
    "fmod": {"iu": "{0} % {1}", "f": "std::fmod({0}, {1})"},
    "power": "std::pow({0}, {1})",
    "float_power": "std::pow({0}, {1})",
    "square": "{0} * {0}",
    "reciprocal": "1 / {0}",
    "negative": "-{0}",
    "positive": "{0}",
    "absolute": {"bu": "{0}", "if": "std::abs({0})"},
    "sign": {"iu": "({0} > 0) - ({0} < 0)", "f": "std::isnan({0}) ? {0} : ({0} > 0) - ({0} < 0)"},
    "rint": "std::rint({0})",
    "arctan2": "std::atan2({0}, {1})",
    "logaddexp": "numpy::logaddexp({0}, {1})",
    "maximum": {"biu": "std::max({0}, {1})", "f": "std::isnan({1}) ? {1} : std::max({0}, {1})"},
    "minimum": {"biu": "std::min({0}, {1})", "f": "std::isnan({1}) ? {1} : std::min({0}, {1})"},
    "fmax": {"biu": "std::max({0}, {1})", "f": "std::fmax({0}, {1})"},
    "fmin": {"biu": "std::min({0}, {1})", "f": "std::fmin({0}, {1})"},
    "isnan": {"biu": "false", "f": "std::isnan({0})"},
    "isnat": "false",  # NumPy takes only times, whose formulas are apart.
    "isinf": {"biu": "false", "f": "std::isinf({0})"},
    "isfinite": {"biu": "true", "f": "std::isfinite({0})"},
    "bitwise_and": {"b": "{0} && {1}", "iu": "{0} & {1}"},
    "bitwise_or": {"b": "{0} || {1}", "iu": "{0} | {1}"},
    "bitwise_xor": {"b": "{0} != {1}", "iu": "{0} ^ {1}"},
    "invert": {"b": "!{0}", "iu": "~{0}"},
    "left_shift": "uint64_t({1}) < {bits} ? {0} << {1} : 0",
    "right_shift": {
        "u": "uint64_t({1}) < {bits} ? {0} >> {1} : 0",
        "i": "{0} >> (uint64_t({1}) < {bits} ? {1} : {bits} - 1)",
    },
    "logical_and": "bool({0}) && bool({1})",
    "logical_or": "bool({0}) || bool({1})",
    "logical_xor": "bool({0}) != bool({1})",
    "logical_not": "!bool({0})",
}

#: The halves of `np.clip`, which differ from these only in ignoring a bound beyond the type.
CLIPS = {"clip_below": "maximum", "clip_above": "minimum"}

#: These look closely at their second operand, so that should be the one that the state feeds least.
SYMMETRIC = ("maximum", "minimum", "logaddexp")

#: Spellings for floats that differ from the above in the derivative at a tie: half goes to each
#: operand, or all to the value that is clipped. They are slower, and each hides the monoid of some
#: steps, so they serve only for gradients.
_CLIPS_AT_TIES = {
    "clip_below": "std::isnan({0}) ? {0} : {1} <= {0} ? {0} : {1}",
    "clip_above": "std::isnan({0}) ? {0} : {1} >= {0} ? {0} : {1}",
}
TIES = (
    {
        "maximum": "std::isnan({1}) ? {1} : std::isnan({0}) ? {0} : std::fmax({0}, {1})",
        "minimum": "std::isnan({1}) ? {1} : std::isnan({0}) ? {0} : std::fmin({0}, {1})",
        **_CLIPS_AT_TIES,
    },
    {
        "maximum": "std::isnan({1}) ? {1} : {0} <= std::fmax({0}, {1}) ? std::fmax({0}, {1}) : {0}",
        "minimum": "std::isnan({1}) ? {1} : {0} >= std::fmin({0}, {1}) ? std::fmin({0}, {1}) : {0}",
        **_CLIPS_AT_TIES,
    },
)

#: Python rounds a quotient down, and gives a remainder the divisor's sign. It rounds to digits by
#: the exact value, so where scaling lands on a tie, the error of that scaling decides. A
#: remainder of zero is made from `rest`, and so keeps its derivative.
HELPERS = """namespace numpy {
template <class T> T remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  const T zero = b < 0 ? -(T(0) - rest) : rest + T(0);
  return rest == 0 ? zero : (rest < 0) != (b < 0) ? rest + b : rest;
}
template <class T> T floor_divide(T a, T b) {
  const T rest = std::fmod(a, b);
  const T whole = (a - rest) / b - T(rest != 0 && (rest < 0) != (b < 0));
  if (b == 0) return a / b;
  if (whole == 0) return std::copysign(T(0), a / b);
  return std::floor(whole) + T(whole - std::floor(whole) > T(0.5));
}
template <class T> T logaddexp(T a, T b) {
  if (b == T(-INFINITY)) return a;
  if (b == T(INFINITY)) return std::log(std::exp(a) + std::exp(b));
  return std::fmax(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}
inline double round_scaled(double x, double scaled, double error, double factor, bool up) {
  const bool tie = std::abs(scaled - std::rint(scaled)) == 0.5 && error != 0;
  const double whole = tie ? (error > 0 ? ceil(scaled) : floor(scaled)) : std::rint(scaled);
  return std::abs(scaled) < 0x1p53 ? (up ? whole / factor : whole * factor) : x;
}
inline double round_fraction(double x, double factor) {
  return round_scaled(x, x * factor, std::fma(x, factor, -(x * factor)), factor, true);
}
inline double round_whole(double x, double factor) {
  return round_scaled(x, x / factor, std::fma(-(x / factor), factor, x), factor, false);
}
inline double wraps(int64_t low_bits, double estimate) {
  return std::rint((estimate - double(low_bits)) * 0x1p-64);
}
}"""
