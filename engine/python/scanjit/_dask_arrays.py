"""Dask's arrays. Each line of blocks along the axis is scanned apart from the others."""

import itertools
import math
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from ._dask_graph import Graph
from ._errors import ArgumentError
from ._frames import beside
from ._keys import keys_at
from ._partitions import Job, PartialResult
from ._results import numpy_of


def run_arrays(job: Job, columns: list[Any], key_names: list[str]) -> Any:
    """A reduction has its keys beside its outputs if they have names."""
    arrays = _aligned(columns)
    keyed = job.form != "axis"
    like, axis = arrays[0], job.axis
    name = f"scanjit-{tokenize(job, [array.name for array in arrays])}"
    graph = Graph(job, name)
    others = [range(count) for each, count in enumerate(like.numblocks) if each != axis]
    for line in itertools.product(*others):
        places = [(*line[:axis], i, *line[axis:]) for i in range(like.numblocks[axis])]
        blocks = [[(array.name, *place) for array in arrays] for place in places]
        pieces = graph.line(places, job.rows, blocks)
        if job.final:
            graph.add("", (0,) if keyed else line, job.gather, *pieces)
        else:
            for place, piece in zip(places, pieces, strict=True):
                graph.add("", place, _same, piece)

    chunks = like.chunks
    if job.final:
        chunks = ((math.nan,),) if keyed else chunks[:axis] + chunks[axis + 1 :]
    elif job.operator.untyped().analysis.compacts:
        chunks = ((math.nan,) * like.npartitions,)
    tasks = HighLevelGraph.from_collections(name, graph.tasks, dependencies=arrays)
    blocks = da.Array(tasks, name, chunks, meta=np.empty((0,) * len(chunks), object))

    sample = job.alone(*(np.empty((0,) * like.ndim, array.dtype) for array in arrays))
    outputs = {
        output: blocks.map_blocks(
            _output,
            output,
            meta=_meta(blocks, result.time.type if result.time else result.values.dtype),
        )
        for output, result in sample.outputs.items()
    }
    if job.final and key_names:
        types = [array.dtype for array in arrays[-len(key_names) :]]
        keys = {
            key: blocks.map_blocks(_key, i, types[i], meta=_meta(blocks, types[i]))
            for i, key in enumerate(key_names)
        }
        return beside(keys, outputs)
    return outputs if len(outputs) > 1 else outputs[job.outputs[0]]


def _aligned(columns: list[Any]) -> list[Any]:
    """With the chunks of the first that is Dask's."""
    if any(hasattr(column, "divisions") for column in columns):
        raise ArgumentError("dask", "the columns of one call are all arrays or all series")
    arrays = [da.asanyarray(column) for column in columns]
    like = next((column for column in columns if isinstance(column, da.Array)), arrays[0])
    for array in arrays:
        # An unknown size is NaN, which equals itself only as text.
        known = not any(map(math.isnan, array.shape + like.shape))
        if array.shape != like.shape if known else repr(array.chunks) != repr(like.chunks):
            raise ArgumentError(
                "column-length",
                f"the columns have the shapes {like.shape} and {array.shape}"
                + ("" if known else "; call compute_chunk_sizes() first"),
            )
    return [a if repr(a.chunks) == repr(like.chunks) else a.rechunk(like.chunks) for a in arrays]


def _meta(like: Any, dtype: Any) -> Any:
    return np.empty((0,) * like.ndim, dtype)


def _same(piece: PartialResult) -> PartialResult:
    return piece


def _output(piece: PartialResult, name: str) -> Any:
    return numpy_of(piece.outputs[name], name)


def _key(piece: PartialResult, number: int, dtype: Any) -> Any:
    keys = piece.segmented.keys[number]
    taken = keys_at(keys, np.arange(len(keys)))
    return taken if taken.dtype.kind == "O" and keys.hasnans else taken.astype(dtype)
