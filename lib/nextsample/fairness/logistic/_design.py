"""From a table to a standardised design matrix that keeps its indicator columns sparse."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nextsample._validation import Floats, check_finite, listing
from nextsample.core.people import factorize
from nextsample.datasets import holds_dates, holds_identifiers

_MOST_INDICATORS = 2_000  # the descent holds a dense square matrix of this many rows
_LARGEST_DENSE_COPY = 10_000_000
_NUMBER_AS_TEXT = r"[\s$£€(+−-]*[.,]?\d[\d.,\s]*([eE][+-]?\d+)?[\s%$£€)]*"

Table: TypeAlias = pd.DataFrame | sparse.csc_array


def from_array(array: Any) -> Table:
    """Name an array's columns. A large sparse matrix stays sparse."""
    if not sparse.issparse(array):
        return pd.DataFrame(array).add_prefix("x")
    if array.shape[0] * array.shape[1] <= _LARGEST_DENSE_COPY:
        return from_array(array.toarray())
    return sparse.csc_array(array)


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype != object:
        return pd.api.types.is_numeric_dtype(column)
    return all(isinstance(value, Real | Decimal) for value in column.dropna())


def _refuse_if_not_categories(name: Any, column: pd.Series, levels: pd.Index) -> None:
    """Text that measures or identifies would be memorised, one value at a time."""
    if len(levels) <= 2 or isinstance(column.dtype, pd.CategoricalDtype):
        return
    if holds_dates(levels.to_series()):
        kind = "dates"
    elif levels.astype(str).str.fullmatch(_NUMBER_AS_TEXT).mean() > 0.5:
        kind = "numbers as text"
    elif holds_identifiers(str(name), column):
        kind = "identifiers"
    else:
        return
    raise ValueError(
        f"Column {name!r} seems to hold {kind}, such as {listing(levels, 3)}. Convert it to "
        "numbers or drop it. If each value is a category, say so with .astype('category')."
    )


@dataclass(frozen=True, eq=False)
class Encoding:
    """Which columns are numbers, and which categories of the others get an indicator.

    Each column's commonest category gets none, and a category unseen in training counts as it.
    A blank number counts as its column's entry in `medians`. Stored models may have none.
    """

    numeric: list[int]
    categories: dict[int, pd.Index]
    names: list[str]
    medians: Floats | None = None

    @classmethod
    def learn(cls, X: Table, weights: Floats) -> "Encoding":
        if not isinstance(X, pd.DataFrame):
            if (width := X.shape[1]) > _MOST_INDICATORS:
                raise ValueError(
                    f"X has {width:,} sparse columns, past the limit of {_MOST_INDICATORS:,}. Keep "
                    "fewer, for example with SelectKBest or TruncatedSVD."
                )
            return cls(list(range(width)), {}, [f"x{i}" for i in range(width)])
        numeric, categories, indicators = [], {}, []
        for position, (name, column) in enumerate(X.items()):
            if _is_numeric(column):
                numeric.append(position)
                continue
            if column.dtype.kind in "mM":
                raise ValueError(f"Column {name!r} holds times. Turn it into a number or drop it.")
            codes, levels = factorize(column, f"Column {name!r}")
            categories[position] = levels.delete(int(np.bincount(codes, weights).argmax()))
            indicators += [f"{name}={level}" for level in categories[position]]
            if len(indicators) > _MOST_INDICATORS:
                raise ValueError(
                    f"Column {name!r} has {len(levels):,} categories, which takes the table past "
                    f"the limit of {_MOST_INDICATORS:,}. If it is an identifier, drop it; if it "
                    "holds numbers as text, convert it."
                )
            _refuse_if_not_categories(name, column, levels)
        medians = X.iloc[weights > 0, numeric].astype(float).median().fillna(0).to_numpy()
        return cls(numeric, categories, [str(X.columns[i]) for i in numeric] + indicators, medians)

    def transform(self, X: Table) -> tuple[Floats, sparse.csc_array]:
        """Return the dense columns and the sparse ones, which for a DataFrame are indicators."""
        if not isinstance(X, pd.DataFrame):
            return np.empty((X.shape[0], 0)), X
        numbers = np.empty((len(X), len(self.numeric)), order="F")
        for i, position in enumerate(self.numeric):
            column = X.iloc[:, position]
            if self.medians is not None and column.hasnans:
                column = np.where(column.isna(), self.medians[i], column.astype(object))
            numbers[:, i] = check_finite(column, f"Column {X.columns[position]!r}")
        blocks = [sparse.csc_array((len(X), 0))]
        for position, kept in self.categories.items():
            codes, levels = factorize(X.iloc[:, position], f"Column {X.columns[position]!r}")
            column = kept.get_indexer(levels)[codes]
            rows = np.flatnonzero(column >= 0)
            ones = np.ones(len(rows)), (rows, column[rows])
            blocks.append(sparse.csc_array(ones, (len(X), len(kept))))
        return numbers, sparse.hstack(blocks, format="csc")


class Design:
    """Products with [1, standardised numbers, standardised indicators].

    Centring would fill the sparse columns, so it is applied to the coefficients instead.
    """

    def __init__(self, numbers: Floats, indicators: sparse.csc_array, shares: Floats) -> None:
        self._split = numbers.shape[1] + 1
        self._centre = shares @ numbers
        self._dense = np.ones((len(shares), self._split), order="F")
        self._dense[:, 1:] = numbers - self._centre
        self._sparse = indicators
        self._sparse_t = indicators.T
        self._shift = np.append(0.0, self._sums(shares)[1:])
        square = np.concatenate([shares @ self._dense**2, self._sparse_t.power(2) @ shares])
        variance = square - self._shift**2
        # An infinite scale turns a constant column into zeros, whatever its rounding errors.
        self._scale = np.sqrt(np.where(variance > 1e-10 * square, variance, np.inf))
        self.n_columns = len(self._scale)

    def _sums(self, values: Floats) -> Floats:
        return np.concatenate([values @ self._dense, self._sparse_t @ values])

    def _uncentred(self, beta: Floats) -> Floats:
        weights = beta / self._scale
        weights[0] -= weights @ self._shift
        return weights

    def _centred(self, sums: Floats) -> Floats:
        """Turn sums over the stored columns (last axis) into sums over the standardised ones."""
        return (sums - sums[..., :1] * self._shift) / self._scale

    def scores(self, beta: Floats) -> Floats:
        """Return X β."""
        weights = self._uncentred(beta)
        scores = self._sparse @ weights[self._split :]
        scores += self._dense @ weights[: self._split]
        return scores

    def pull_back(self, slopes: Floats) -> Floats:
        """Return Xᵀ `slopes`: the gradient in β of something with these slopes in the scores."""
        return self._centred(self._sums(slopes))

    def gram(self, weights: Floats) -> Floats:
        """Return Xᵀ diag(`weights`) X."""
        dense = self._dense * weights[:, None]
        weighted = self._sparse_t.copy()
        weighted.data *= weights[weighted.indices]
        cross = self._sparse_t @ dense
        blocks: Any = [
            [self._dense.T @ dense, cross.T],
            [cross, (weighted @ self._sparse).toarray()],
        ]
        return self._centred(self._centred(np.block(blocks)).T)

    def in_original_units(self, beta: Floats) -> tuple[Floats, float]:
        """Return the coefficients and the intercept for the columns as they were given."""
        weights = self._uncentred(beta)
        return weights[1:], float(weights[0] - weights[1 : self._split] @ self._centre)
