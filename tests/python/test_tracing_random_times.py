"""Random traced functions of times and lags against the same functions run as Python loops.

Each seed makes one operator of many expressions. `SCANJIT_RANDOM_SECONDS` adds further seeds for
that long, from `SCANJIT_RANDOM_SEED` on.
"""

import random
import re

import numpy as np
import pandas as pd
import pytest
import scanjit
from more_seeds import check_more_seeds
from test_tracing_random import Unsuitable, forms

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS, LENGTH = 36, 12
UNITS = ["ns", "us", "ms", "s", "m", "h", "D", "W", "M", "Y", "15m"]
SECONDS = [0, 1, -1, 7, 59, -3601, 86_399, -86_400, 951_782_400, -2_203_891_200, 1_709_251_199]
NUMBERS = [0, 1, 2, -3, 7, 1000, True, 0.5, -2.5, 0.0, 1e30, np.int8(-2), np.float32(0.1)]
FORMS = forms("""
    _ + _; _ + _; _ - _; _ - _; _ - _; _ * _; _ * _; _ / _; _ / _; _ // _; _ // _; _ % _; -_; +_;
    abs(_); _ < _; _ <= _; _ > _; _ >= _; np.equal(_, _); np.not_equal(_, _); np.maximum(_, _);
    np.minimum(_, _); np.fmax(_, _); np.fmin(_, _); np.clip(_, _, _); np.isnat(_); pd.isna(_);
    np.isfinite(_); where(flag, _, _); where(np.isnat(_), _, _); np.max((_, _)); np.mean((_, _));
    _.astype("M8[UNIT]"); _.astype("m8[UNIT]"); _.astype("M8[UNIT]"); _.astype(np.int64);
    _.astype(float); lag(COLUMN, BACK); lag(COLUMN, BACK, _); lag(COLUMN, BACK, _)
""")
SCOPE = {"np": np, "pd": pd, "where": scanjit.where}


def is_time(value):
    return isinstance(value, np.datetime64 | np.timedelta64)


class Case:
    """An operator, grown by one statement at a time while its Python loop still runs."""

    def __init__(self, seed):
        chance = self.chance = random.Random(seed)
        self.data = {f"x{i}": self.times(kind, ROWS) for i, kind in enumerate("MMmm")}
        for name in ("x0", "x2"):
            self.data[name][np.isnat(self.data[name])] = np.zeros_like(self.data[name][0])
        self.data["real"] = np.array(chance.choices([0, 0.5, -1.25, 3, np.nan, np.inf], k=ROWS))
        self.data["whole"] = np.array(chance.choices(range(-4, 9), k=ROWS), np.int16)
        self.data["flag"] = np.array(chance.choices([False, True], k=ROWS))
        self.captured = {f"c{i}": self.times(kind, 1)[0] for i, kind in enumerate("MMmmm")}
        self.captured |= {f"n{i}": each for i, each in enumerate(NUMBERS)}
        self.captured["nat"] = np.datetime64("NaT")
        self.parameters = {f"p{i}": self.times(kind, 1)[0] for i, kind in enumerate("Mm")}
        self.parameters["back"] = chance.randrange(4)
        self.start, self.step, self.emit = [], [], []
        while len(self.step) < 4:
            self.attempt(self.add_variable)
        while len(self.emit) < 60:
            self.attempt(self.add_output)

    def times(self, kind, count):
        seconds = np.array(self.chance.choices(SECONDS, k=count), f"{kind}8[s]")
        fine = seconds + np.array(self.chance.choices([0, 1, -999_999], k=count), "m8[ns]")
        times = fine.astype(f"{kind}8[{self.chance.choice(UNITS)}]")
        times[[self.chance.random() < 0.1 for _ in range(count)]] = "NaT"
        return times

    def attempt(self, grow):
        before = [list(each) for each in (self.start, self.step, self.emit)]
        try:
            with np.errstate(all="ignore"):
                grow()
        except (ArithmeticError, AttributeError, TypeError, ValueError, Unsuitable):
            self.start, self.step, self.emit = before

    def statement(self, name, made, first=None):
        chance = self.chance
        form = chance.choice(FORMS).replace("UNIT", chance.choice(UNITS))
        form = form.replace("COLUMN", chance.choice(list(self.data)))
        form = form.replace("BACK", chance.choice(["1", "back", "back + 2", "n2"]))
        state = [f"s{i}" for i in range(len(self.start))]
        traced = [state, made or state, list(self.data), ["p0", "p1"]]
        pools = traced if "(({" in form else [*traced, list(self.captured)]
        operands = [chance.choice(chance.choice(pools)) for _ in range(form.count("{}"))]
        if operands:
            operands[chance.randrange(len(operands))] = first or chance.choice(
                chance.choice(traced)
            )
        return name, form, operands

    def add_variable(self):
        self.start.append(self.times(self.chance.choice("Mm"), 1)[0])
        index = len(self.step)
        self.step.append(self.statement(f"next{index}", [], f"s{index}"))
        state, rows = self.start, []
        for row in range(ROWS):
            scope = self.scope(state if row % LENGTH else self.start, row)
            state = [self.execute(statement, scope) for statement in self.step]
            if [each.dtype for each in state] != [each.dtype for each in self.start]:
                raise Unsuitable
            rows.append(self.scope(state, row))
        self.rows = rows

    def scope(self, state, row):
        def lag(x, n, *fill):
            column = self.data[x]
            has_row = row % LENGTH >= n
            is_zero = not fill or (type(fill[0]) is int and fill[0] == 0)
            return self.choose(
                has_row, column[row - n], np.zeros_like(column[0]) if is_zero else fill[0]
            )

        columns = {name: values[row] for name, values in self.data.items()}
        state = {f"s{i}": value for i, value in enumerate(state)}
        names = SCOPE | {"lag": lag, "where": self.choose}
        return names | self.captured | self.parameters | columns | state

    @staticmethod
    def choose(condition, a, b):
        """NumPy would take a duration for a time, where a scan refuses."""
        if len({np.asarray(each).dtype.kind == "M" for each in (a, b)}) > 1:
            raise Unsuitable
        return np.where(condition, a, b)[()]

    def add_output(self):
        statement = self.statement(f"v{len(self.emit)}", [name for name, *_ in self.emit])
        self.emit.append(statement)
        for scope in self.rows:
            self.execute(statement, scope)

    def execute(self, statement, scope):
        name, form, texts = statement
        operands = [scope[text] for text in texts]
        if not (re.search("lag|8", form) or any(map(is_time, operands))):
            raise Unsuitable
        value = scope[name] = eval(re.sub(r"lag\((\w+)", r"lag('\1'", form).format(*texts), scope)
        if not isinstance(value, np.generic | bool) or np.asarray(value).dtype.kind not in "bifmM":
            raise Unsuitable
        if any(type(each) is bool for each in operands) or self.overflows(value, operands):
            raise Unsuitable
        kinds = {np.asarray(each).dtype.kind for each in (value, *operands)}
        if re.search("astype|max|clip", form) and kinds >= {"m", "M"}:
            raise Unsuitable
        # NumPy gives a month its average length, where a scan refuses.
        if (
            "astype" in form
            and kinds == {"m"}
            and len({str(e.dtype)[-2] in "MY" for e in (value, *operands)}) > 1
        ):
            raise Unsuitable
        return value

    @staticmethod
    def overflows(value, operands):
        """NumPy leaves open what a time gives that is out of another unit's range."""
        times = [each for each in (value, *operands) if is_time(each) and not np.isnat(each)]
        ticks = [abs(int(each.astype(np.int64))) for each in times]
        sizes = [
            np.ones((), f"m{each.dtype.str[2:]}").astype("m8[ns]").astype(float) for each in times
        ]
        return any(count * size > 9e18 for count, size in zip(ticks, sizes, strict=True))

    def source(self):
        state = "".join(f"s{i}, " for i in range(len(self.start)))
        arguments = ", ".join([*self.data, *self.parameters])
        outputs = [f"s{i}" for i in range(len(self.start))] + [name for name, *_ in self.emit]
        lines = []
        for name, statements, result in [
            ("step", self.step, ", ".join(name for name, *_ in self.step)),
            ("emit", self.emit, f"{{{', '.join(f'{each!r}: {each}' for each in outputs)}}}"),
        ]:
            lines += [f"def {name}(state, {arguments}):", f"    {state}= state"]
            lines += [f"    {v} = {form.format(*operands)}" for v, form, operands in statements]
            lines += [f"    return {result}"]
        return "\n".join(lines)


def check(seed):
    """Returns how many outputs were times."""
    case = Case(seed)
    scope = SCOPE | {"lag": scanjit.lag} | case.captured
    exec(case.source(), scope)
    about = f"seed {seed}: {case.start}, {case.captured}, {case.parameters}\n{case.source()}"
    options = {"start": tuple(case.start), "emit": scope["emit"], "parameters": case.parameters}
    # In a column of times NaT is a null, so the columns that have some are given as ticks.
    options["types"] = {name: case.data[name].dtype for name in ("x1", "x3")}
    data = case.data | {name: case.data[name].view(np.int64) for name in options["types"]}
    try:
        results = scanjit.scan(scope["step"], data, length=LENGTH, strategy="serial", **options)
    except scanjit.Error as error:
        pytest.fail(f"{error}\n{about}")
    for name, got in results.items():
        wanted = np.array([row[name] for row in case.rows])
        assert got.dtype == wanted.dtype, f"the type of {name} in {about}"
        np.testing.assert_array_equal(got, wanted, f"{name} in {about}")
    return sum(each.dtype.kind in "mM" for each in results.values())


def test_random_functions_of_times_and_lags_agree_with_their_loops():
    assert sum(map(check, range(6))) > 120


def test_more_random_functions_of_times_and_lags():
    counts = check_more_seeds(check, first=6)
    print(f"{len(counts)} operators, {sum(counts)} outputs that are times")
    assert sum(counts) > 0
