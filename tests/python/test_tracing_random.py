"""Random traced functions against the same functions run as Python loops, on awkward data.

Each seed makes one operator of many expressions. `SCANJIT_RANDOM_SECONDS` adds further seeds for
that long, from `SCANJIT_RANDOM_SEED` on.
"""

import itertools
import random
import re

import numpy as np
import pandas as pd
import pytest
import scanjit
from more_seeds import check_more_seeds

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = 40
TYPES = [np.dtype(code).type for code in "?bBhHiIlLfd"]
INTEGERS = [0, 1, 2, 3, 7, -1, -3, 100, 127, 128, 255, 300, -200, 70_000, 2**31, 2**40]
SETTINGS = [*INTEGERS, True, False, 0.0, 0.5, 0.1, -2.5, 2.675, 1e-300, 1e10, 1e300]
NUMBERS = [*SETTINGS, 2**63, 10**20]
FLOATS = [0.0, -0.0, 0.1, 1, -1, 2.5, 0.125, -7.35, 255, 1e-40, 1e9, 3e38, np.inf, -np.inf, np.nan]


def forms(text):
    """From a list of expressions with `_` for each operand."""
    return [re.sub(r"\b_\b", "{}", each.strip()) for each in text.split(";")]


# Every one is exact or correctly rounded, so results must be equal.
OPERATORS = forms("""
    _ + _; _ + _; _ + _; _ - _; _ - _; _ * _; _ * _; _ / _; _ // _; _ % _; _ & _; _ | _; _ ^ _;
    _ << _; _ >> _; _ < _; _ <= _; _ > _; _ == _; _ != _; -_; +_; ~_; abs(_); _ ** 2;
    where(_, _, _); where(_ > 2, _, _); round(_); round(_, 2); round(_, -1); pd.isna(_); pd.notna(_)
""")
EXTREMES = forms("""
    np.maximum(_, _); np.fmin(_, _); np.clip(_, _, _); np.clip(_, None, _); np.clip(_, _, None);
    np.max((_, _, _)); np.min([_, _])
""")
FUNCTIONS = forms("""
    np.add(_, _); np.multiply(_, _); np.less(_, _); np.logical_or(_, _); np.divide(_, _); np.abs(_);
    np.invert(_); np.sign(_); np.floor(_); np.sqrt(_); np.logical_not(_); np.isnan(_);
    np.where(_, _, _)[()]; np.round(_, 1); _.astype(np.float32);
    np.sum((_, _, _)); np.mean([_, _, _]); np.prod((_, _))
""")
GROWING = forms("""
    _ * _; _ ** 3; _ + _; _ - _; _ / _; _ % _; _ & _; _ << _; _ >> _; _ < _; where(_ > 2, _, _); -_
""")
# A choice between two of Python's types has the wider, whichever is chosen.
MIXED = [{bool, int}, {bool, float}, {int, float}]
SCOPE = {"np": np, "pd": pd, "where": scanjit.where}


def column(chance, type):
    if type is np.bool_:
        values = [False, True]
    elif issubclass(type, np.floating):
        values = FLOATS if chance.random() < 0.5 else FLOATS[:9]
    else:
        low, high = np.iinfo(type).min, np.iinfo(type).max
        values = [0, 1, 2, 3, 7, 12, 100, high, high - 1, low, low + 1, -1, -3, -100]
        values = [each for each in values[: chance.choice([7, 14])] if each >= low]
    return np.array(chance.choices(values, k=ROWS), type)


class Unsuitable(Exception):
    """The loop has no result here, or the manual says that a scan's is another."""


class Case:
    """An operator, grown by one statement at a time while its Python loop still runs."""

    def __init__(self, seed):
        chance = self.chance = random.Random(seed)
        #: Whether Python's integers may outgrow 64 bits, which a scan may then refuse.
        self.unbounded = seed % 4 == 3
        self.data = {f"x{i}": column(chance, t) for i, t in enumerate(chance.sample(TYPES, 4))}
        self.captured = {f"c{i}": self.number() for i in range(6)}
        self.parameters = {f"p{i}": chance.choice(SETTINGS) for i in range(2)}
        self.start = [chance.choice([0, 2**21 - 20, 2**31]) if self.unbounded else 0]
        self.results = ["s0 + 1"]
        self.step, self.emit = [], []
        self.names = itertools.count()
        while len(self.start) < (3 if self.unbounded else 6):
            self.attempt(self.add_variable)
        while len(self.emit) < (10 if self.unbounded else 70):
            self.attempt(self.add_output)

    def number(self):
        number = self.chance.choice(NUMBERS)
        if self.chance.random() < 0.25 and abs(number) < 128:
            return np.array(number).astype(self.chance.choice(TYPES))[()]
        return number

    def attempt(self, grow):
        before = [list(each) for each in (self.start, self.results, self.step, self.emit)]
        try:
            with np.errstate(all="ignore"):
                grow()
        except (ArithmeticError, AttributeError, TypeError, ValueError, Unsuitable):
            self.start, self.results, self.step, self.emit = before

    def statement(self, earlier, first=None):
        chance = self.chance
        state = [f"s{i}" for i in range(len(self.start))]
        made = [name for name, *_ in earlier] or state
        kinds = [GROWING] if self.unbounded else [OPERATORS] * 3 + [EXTREMES, FUNCTIONS]
        form = chance.choice(chance.choice(kinds))
        traced = [state, state, made, made, list(self.data), list(self.parameters)]
        if self.unbounded:
            traced += [["s0"], made[-1:]] * 4
        plain = [list(self.captured), [f"({number!r})" for number in NUMBERS]]
        # NumPy's reductions take only traced values, and any other form needs one.
        pools = traced if "(({" in form or "([{" in form else traced + plain * 2
        operands = [chance.choice(chance.choice(pools)) for _ in range(form.count("{}"))]
        position = 0 if "where" in form else chance.randrange(len(operands))
        operands[position] = first or chance.choice(chance.choice(traced))
        return f"v{next(self.names)}", form, operands

    def add_variable(self):
        self.start.append(self.chance.choice([0, 0, 1, False, 0.5, self.number()]))
        latest = f"s{len(self.results)}"
        for _ in range(self.chance.randint(1, 3)):
            self.step.append(self.statement(self.step, self.chance.choice([latest] * 3 + [None])))
            latest = self.step[-1][0]
        self.results.append(latest)
        self.states, self.largest = self.run_checked(self.start)

        # The state has one type, which must hold its start, and has it from the first row on.
        start, last = self.start[-1], self.states[-1][-1]
        widest = start | last if isinstance(last, bool | np.bool_) else start + last
        if largest_integer([start]) >= 2**63:
            raise Unsuitable
        if type(last) is not (type(start) if isinstance(start, np.generic) else type(widest)):
            raise Unsuitable
        settled = [type(end)(each) for each, end in zip(self.start, self.states[-1], strict=True)]
        if repr(self.run_checked(settled, True)[0]) != repr(self.states):
            raise Unsuitable
        # Among float32 rows, NumPy's functions of a Python start do not widen the state.
        narrow = any(np.float32 in map(type, row.values()) for row in self.rows[:1])
        if narrow and type(last) is np.float64 and type(start) is not np.float64:
            raise Unsuitable
        # Nor do they among integers of 32 bits or more.
        if type(start) in (bool, int) and type(last) in (np.int64, np.float64):
            met = {type(each) for each in self.rows[0].values()}
            if met & {np.int32, np.uint32, np.uint64} and self.calls_numpy():
                raise Unsuitable
        self.rows = [self.scope(state, row) for row, state in enumerate(self.states)]

    def calls_numpy(self):
        return any("np." in form for _, form, _ in self.step)

    def scope(self, state, row):
        columns = {name: values[row] for name, values in self.data.items()}
        state = {f"s{i}": value for i, value in enumerate(state)}
        return SCOPE | self.captured | self.parameters | columns | state

    def run_checked(self, state, typed=False):
        states, self.rows = [], []
        for row in range(ROWS):
            scope = self.scope(state, row)
            for statement in self.step:
                self.execute(statement, scope)
            state = [eval(result, scope) for result in self.results]
            states.append(state)
            self.rows.append(scope)
        if typed and any(len({type(row[v]) for row in self.rows}) > 1 for v, *_ in self.step):
            raise Unsuitable
        return states, largest_integer(row[v] for row in self.rows for v, *_ in self.step)

    def add_output(self):
        self.emit.append(statement := self.statement(self.emit))
        values = [self.execute(statement, scope) for scope in self.rows]
        if len(set(map(type, values))) > 1:
            raise Unsuitable

    def execute(self, statement, scope):
        name, form, texts = statement
        operands = [scope[text] if text in scope else eval(text) for text in texts]
        whole = [each for each in operands if type(each) is int]
        if "<<" in form and type(operands[1]) is int and operands[1] > 200:
            raise Unsuitable
        value = scope[name] = eval(form.format(*texts), scope)
        if type(value) not in (*TYPES, bool, int, float):
            raise Unsuitable
        if type(value) is int and abs(value) >= (2**400 if self.unbounded else 2**63):
            raise Unsuitable
        # An integer that is given must fit where it is used, even on the side that is not chosen.
        if "where" in form and not isinstance(value, float | np.floating):
            np.array([each for each in operands[1:] if type(each) is int], type(value))
        if "where" in form and {type(each) for each in operands[1:]} in MIXED:
            raise Unsuitable
        given = [eval(text, scope) for text in texts if text[0] in "cp("]
        is_pythons = all(type(each) in (bool, int) for each in operands)
        if (is_pythons or "np." in form) and largest_integer(
            given if is_pythons else whole
        ) >= 2**63:
            raise Unsuitable
        # NumPy leaves open which zero is the greater, and what rounding out of range gives.
        if form in EXTREMES and len({np.signbit(each) for each in operands if each == 0}) > 1:
            raise Unsuitable
        # With crossed bounds, it shows that np.clip drops one by its first operand's type alone.
        if form == "np.clip({}, {}, {})" and whole and operands[1] > operands[2] >= 127:
            raise Unsuitable
        if "-1)" in form and not isinstance(value, float) and abs(int(operands[0])) > 2**30:
            raise Unsuitable
        if (
            "** 2" in form and value != operands[0] * operands[0]
        ):  # The C library's may round badly.
            raise Unsuitable
        return value

    def source(self):
        state = "".join(f"s{i}, " for i in range(len(self.start)))
        arguments = ", ".join([*self.data, *self.parameters])
        # A wider output is certain to be refused, which would hide what is computed from it.
        shown = [v for v, *_ in self.emit if largest_integer(row[v] for row in self.rows) < 2**63]
        outputs = ", ".join(f"{name!r}: {name}" for name in shown)
        outputs = "".join(f"'s{i}': s{i}, " for i in range(len(self.start))) + outputs
        lines = []
        for name, statements, result in [
            ("step", self.step, ", ".join(self.results)),
            ("emit", self.emit, f"{{{outputs}}}"),
        ]:
            lines += [f"def {name}(state, {arguments}):", f"    {state}= state"]
            lines += [f"    {v} = {form.format(*operands)}" for v, form, operands in statements]
            lines += [f"    return {result}"]
        return "\n".join(lines)


def largest_integer(values):
    return max((abs(each) for each in values if type(each) is int), default=0)


def check(seed):
    """Returns how many outputs were compared."""
    case = Case(seed)
    scope = SCOPE | case.captured
    exec(case.source(), scope)
    about = f"seed {seed}: {case.start}, {case.captured}, {case.parameters}\n{case.source()}"

    state, expected = tuple(case.start), []
    with np.errstate(all="ignore"):
        for row in zip(*case.data.values(), strict=True):
            state = scope["step"](state, *row, **case.parameters)
            expected.append(scope["emit"](state, *row, **case.parameters))
    options = {"start": tuple(case.start), "emit": scope["emit"], "parameters": case.parameters}
    try:
        results = scanjit.scan(scope["step"], case.data, strategy="serial", **options)
    except scanjit.Error as error:
        largest = max(case.largest, largest_integer(r[v] for r in case.rows for v, *_ in case.emit))
        outgrown = "beyond the 64 bits" in str(error) and largest >= 2**63
        assert outgrown or "the state starts as Python's" in str(error), f"{error}\n{about}"
        return 0

    for name, got in results.items():
        wanted = [row[name] for row in expected]
        assert got.dtype == np.dtype(type(wanted[-1])), f"the type of {name} in {about}"
        if got.dtype.kind != "f":
            assert got.tolist() == [int(each) for each in wanted], f"{name} in {about}"
        else:  # An integer of more than 53 bits is rounded before it is divided, and not after.
            tolerance = 1e-12 if case.unbounded else 0
            np.testing.assert_allclose(got, wanted, tolerance, err_msg=f"{name} in {about}")
    return len(results)


def test_random_functions_agree_with_their_loops():
    assert sum(map(check, range(16))) > 800


def test_more_random_functions():
    counts = check_more_seeds(check, first=16)
    print(f"{len(counts)} operators, {counts.count(0)} rightly refused, {sum(counts)} outputs")
    assert sum(counts) > 0
