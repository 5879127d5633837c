"""pandas, whose columns are NumPy's, masked or Arrow's. Only the last kind needs PyArrow."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import library_of
from ._frames import Columns, Frames, PyArrow, several_columns, spread
from ._results import Holder, Result, Time, frame_times


class Pandas(Frames):
    holder = Holder.PLAIN

    def names(self, data: Any) -> Sequence[Any] | None:
        if hasattr(type(data), "ngroups"):
            raise TypeError("scanjit does its own grouping; pass the frame, and the keys as by=")
        return data.columns if data.ndim == 2 else None

    def column(self, frame: Any, name: Any) -> Any:
        column = frame[name]
        if column.ndim != 1:
            raise several_columns(name)
        return column

    def unwrapped(self, column: Any) -> Any:
        import pandas as pd

        dtype = column.dtype
        if isinstance(dtype, np.dtype):
            return column.to_numpy()
        array = getattr(column, "array", column)
        if isinstance(array, pd.arrays.ArrowExtensionArray):
            return array.__arrow_array__()
        if isinstance(
            array, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
        ):
            return np.ma.MaskedArray(array._data, array._mask)  # No public way shares the memory.
        if isinstance(dtype, pd.DatetimeTZDtype):
            return array.to_numpy(dtype.base)
        if dtype.kind == "f" or not (nulls := np.asarray(array.isna())).any():
            return array.to_numpy()
        return np.ma.MaskedArray(spread(array[~nulls].to_numpy(), nulls), nulls)

    def stand_in(self, key: Any, ordered: bool) -> Any:
        import pandas as pd

        if key.dtype.kind != "O":
            return key
        array = getattr(key, "array", key) if key.dtype != object else None
        if isinstance(array, pd.arrays.ArrowExtensionArray):
            return key
        if isinstance(array, pd.Categorical):
            codes = array.codes
        else:
            codes = (key if array is None else pd.Series(array, copy=False)).factorize(
                sort=ordered
            )[0]
        return np.ma.MaskedArray(codes, codes < 0)

    def own(self, result: Any, name: Any) -> Any:
        import pandas as pd

        if not isinstance(result, Result):
            return result
        values, nulls, time, holder = result
        if holder == Holder.ARROW and isinstance(time and time.zone, str | None):
            return pd.arrays.ArrowExtensionArray(PyArrow().own(result, name))
        if time:
            return self._times(frame_times(result, name, dates=False), time)
        kind = values.dtype.kind
        if nulls is None or kind == "c" or not (holder or (kind != "f" and nulls.any())):
            return values
        if kind == "f":
            wide = np.promote_types(values.dtype, np.float32)
            return pd.arrays.FloatingArray(values.astype(wide, copy=False), nulls)
        return (pd.arrays.BooleanArray if kind == "b" else pd.arrays.IntegerArray)(values, nulls)

    def _times(self, times: Any, time: Time) -> Any:
        import pandas as pd

        array = pd.array(times, copy=False)
        return array.tz_localize("UTC").tz_convert(time.zone) if time.zone else array

    def wrap(self, outputs: Columns, like: Any, aligned: bool) -> Any:
        import pandas as pd

        index = like if isinstance(like, pd.Index) else getattr(like, "index", None)
        return self._indexed(outputs, like, index if aligned else None)

    def wrap_groups(self, outputs: Columns, like: Any, keys: Columns) -> Any:
        import pandas as pd

        taken = [pd.Index(key, name=getattr(key, "name", None)) for key in keys.values()]
        index = taken[0] if len(taken) == 1 else pd.MultiIndex.from_arrays(taken)
        return self._indexed(outputs, like, index)

    def takes(self, key: Any) -> bool:
        return library_of(key) == "pandas"

    def adopt(self, keys: Any, name: Any) -> Any:
        return keys

    def take(self, key: Any, rows: Any) -> Any:
        import pandas as pd

        if not isinstance(key.dtype, pd.ArrowDtype):
            return key.take(rows)
        taken = PyArrow().take(self.unwrapped(key), rows)
        if (type := str(taken.type)).endswith("_view"):  # An index cannot hold those.
            taken = taken.cast(f"large_{type.removesuffix('_view')}")
        return pd.Index(pd.arrays.ArrowExtensionArray(taken), name=getattr(key, "name", None))

    def scalar(self, result: Result, name: Any) -> Any:
        return self.own(result, name)[0]

    def _indexed(self, outputs: Columns, like: Any, index: Any) -> Any:
        import pandas as pd

        if len(outputs) > 1:
            return pd.DataFrame(outputs, index, copy=False)
        ((name, values),) = outputs.items()
        name = getattr(like, "name", None) if like.ndim == 1 else name
        return pd.Series(values, index, name=name, copy=False)


PANDAS = Pandas()
