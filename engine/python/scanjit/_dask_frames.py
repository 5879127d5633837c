"""Dask's frames and series, as expressions of its query planner.

Dask pairs two collections' partitions only if it knows that they come from the same rows, and
otherwise may shuffle both by their index. It knows that of its cumulative aggregations, so a scan
has to be one, although the class is not public.
"""

import functools
from typing import Any

import pandas as pd
from dask.dataframe import map_partitions
from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._cumulative import CumulativeAggregations
from dask.dataframe.dask_expr._expr import Expr, are_co_aligned

from ._dask_graph import Graph
from ._errors import ArgumentError
from ._pandas import PANDAS
from ._partitions import Job, PartialResult, Rows
from ._results import Holder, Result


def run_frames(job: Job, data: Any, columns: list[Any]) -> Any:
    aligned = not job.final and not job.operator.untyped().analysis.compacts
    keys = tuple(getattr(key, "name", None) for key in columns[len(job.operator.inputs) or 1 :])
    frame = new_collection((AlignedScan if aligned else Scan)(_joined(columns).expr, job, keys))
    if job.final and not keys:
        # The maximum of one row is that row, as a scalar.
        values = {name: frame[name].max(skipna=False) for name in job.outputs}
        return values if len(values) > 1 else values[job.outputs[0]]
    if len(job.outputs) > 1:
        return frame
    series = frame[job.outputs[0]]
    return series.rename(data.name) if getattr(data, "ndim", None) == 1 else series


class Scan(Expr):  # type: ignore[misc]
    _parameters = ["frame", "job", "key_names"]  # noqa: RUF012

    @functools.cached_property
    def _name(self) -> str:
        return f"scanjit-{self.deterministic_token}"

    @functools.cached_property
    def _meta(self) -> Any:
        return self._wrap()(self.job.alone(*_columns(self.frame._meta))).iloc[:0]

    def _divisions(self) -> tuple[Any, ...]:
        return (None,) * (2 if self.job.final else self.frame.npartitions + 1)

    def _wrap(self) -> Any:
        return functools.partial(_reduced if self.job.final else _kept, self.key_names)

    def _layer(self) -> dict[Any, Any]:
        graph = Graph(self.job, self._name)
        places = [(i,) for i in range(self.frame.npartitions)]
        blocks = [[(self.frame._name, *place)] for place in places]
        pieces = graph.line(places, functools.partial(_rows, self.job), blocks)
        if self.job.final:
            pieces = [graph.add("gather", (0,), self.job.gather, *pieces)]
        for i, piece in enumerate(pieces):
            graph.add("", (i,), self._wrap(), piece)
        return graph.tasks


class AlignedScan(Scan, CumulativeAggregations):  # type: ignore[misc]
    """Has the rows of its frame."""

    def _divisions(self) -> tuple[Any, ...]:
        return tuple(self.frame.divisions)

    def _wrap(self) -> Any:
        return _aligned

    def _lower(self) -> None:
        """It is its own tasks."""

    def _simplify_up(self, parent: Any, dependents: Any) -> None:
        """Its columns are not the frame's, so a projection cannot pass through."""


def _joined(columns: list[Any]) -> Any:
    """One frame, whose columns are named by their positions."""
    if not all(hasattr(column, "divisions") and column.ndim == 1 for column in columns):
        raise ArgumentError("dask", "the columns of one call are all arrays or all Dask's series")
    first, *rest = columns
    paired = first.known_divisions and all(each.divisions == first.divisions for each in rest)
    if not paired and not are_co_aligned(*(column.expr for column in columns)):
        raise ArgumentError(
            "index", "the series are partitioned differently; put them in one frame"
        )
    series = [each.to_series() if isinstance(each._meta, pd.Index) else each for each in columns]
    if not rest:
        return series[0].to_frame("0")
    meta = _side_by_side(*(each._meta for each in series), check=False)
    return map_partitions(_side_by_side, *series, meta=meta, enforce_metadata=False)


def _side_by_side(*series: Any, check: bool = True) -> Any:
    """Rows pair up by position. pandas would fill in those that only some series have."""
    index = series[0].index
    if check and not all(each.index.equals(index) for each in series):
        raise ArgumentError("index", "the series have different rows; put them in one frame")
    return pd.DataFrame({str(i): each.array for i, each in enumerate(series)}, index, copy=False)


def _columns(frame: Any) -> list[Any]:
    return [frame[str(i)] for i in range(frame.shape[1])]


def _rows(job: Job, frame: Any) -> Rows:
    return job.rows(*_columns(frame))


def _outputs(piece: PartialResult) -> dict[str, Any]:
    """Every partition has the types of the meta, so integers are nullable if any could be null."""
    columns = {}
    for name, result in piece.outputs.items():
        least = Holder.PLAIN if result.values.dtype.kind == "f" else Holder.MASKED
        flat = None if result.nulls is None else result.nulls.reshape(-1)
        result = Result(result.values.reshape(-1), flat, result.time, max(result.holder, least))
        columns[name] = PANDAS.own(result, name)
    return columns


def _aligned(piece: PartialResult) -> Any:
    return pd.DataFrame(_outputs(piece), piece.labels, copy=False)


def _kept(key_names: tuple[Any, ...], piece: PartialResult) -> Any:
    return pd.DataFrame(_outputs(piece), copy=False)


def _reduced(key_names: tuple[Any, ...], piece: PartialResult) -> Any:
    if not key_names:
        return pd.DataFrame(_outputs(piece), [0])
    index = pd.MultiIndex.from_frame(piece.segmented.keys, names=key_names)
    return pd.DataFrame(
        _outputs(piece), index.get_level_values(0) if len(key_names) == 1 else index
    )
