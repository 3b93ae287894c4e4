"""Numbers as people type them: decimal commas, thousands, percentages and currency signs."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nextsample._validation import listing
from nextsample.core.errors import OptionNeeded
from nextsample.core.names import MISSING_WORDS, fold, tidy

_NO_VALUE = MISSING_WORDS | {"", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
_CURRENCY = "$¢-¥֏؋৲৳૱௹฿៛\u20a0-\u20cf﷼﹩＄￠￡￥￦"
_SIGN = re.compile(f"[%{_CURRENCY}]")
_NUMBER = {
    mark: re.compile(
        rf"(?a)([{_CURRENCY}] ?)?[-−+]?([{_CURRENCY}] ?)?"
        rf"((\d+|[1-9]\d?\d?(([{other}]\d\d\d)+|([ '’]\d\d\d)+))([{mark}]\d*)?|[{mark}]\d+)"
        rf"([eE][-−+]?\d+| ?[%{_CURRENCY}])?"
    )
    for mark, other in (".,", ",.")
}
# An exponent rounds 56.7% to the same float as 0.567, which a division would not.
_AS_PYTHON = str.maketrans({",": ".", "−": "-", "%": "e-2"})


def _finite(numbers: np.ndarray) -> np.ndarray:
    return np.where(np.isinf(numbers), np.nan, numbers)


@dataclass
class NumberReader:
    """Reads one column, piece by piece, and holds it to one decimal mark and one scale.

    Parameters
    ----------
    column : str
        What to call the column in a message.
    decimal : str, optional
        The decimal mark. By default the values must show which it is.
    point_is_decimal : bool
        Whether ``1.234`` needs no further evidence, as in a file separated by commas.
    from_workbook : bool
        Whether text that ends in a space is a true number, as `_calamine` writes one.

    Attributes
    ----------
    signs : dict
        A value that was read with each sign, such as ``%``. Under ``""`` is one over 1 with none.

    Examples
    --------
    >>> NumberReader("score").read(pd.Series(["0,5", "1.234,5", "n/a"])).tolist()
    [0.5, 1234.5, nan]
    """

    column: str
    decimal: str | None = None
    point_is_decimal: bool = True
    from_workbook: bool = False
    signs: dict[str, str] = field(default_factory=dict)

    def read(self, values: pd.Series) -> np.ndarray:
        """Return the numbers, with NaN for missing ones. The index of `values` names the rows."""
        numbers, unread = self.attempt(values)
        if unread.any():
            raise self.refusal(values[unread])
        return numbers

    def refusal(self, unread: pd.Series) -> ValueError:
        """Make the error for the first of some values that are no numbers."""
        mark = f" with {self.decimal!r} as the decimal mark" if self.decimal else ""
        return ValueError(
            f"Row {unread.index[0]} of {self.column} holds {unread.iloc[0]!r:.60}, which is not a "
            f"number{mark}. Correct it, or leave it blank if it is missing."
        )

    def attempt(self, values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers, and which rows hold something else."""
        unread = np.zeros(len(values), bool)
        if values.dtype.kind in "biuf":
            # Single precision is kept, so that a score of 0.7 still reaches a threshold of 0.7.
            single = re.match(r"(?i)float(32|\[)", str(values.dtype))
            return _finite(values.to_numpy("f4" if single else "f8", na_value=np.nan)), unread
        if pd.api.types.infer_dtype(values) == "string":
            with suppress(pa.ArrowInvalid):
                return self._bare(values), unread
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        if self.from_workbook:
            distinct = [float(v) if str(v).endswith(" ") else v for v in distinct]
        self.decimal = self.decimal or self._infer_mark(distinct)
        numbers = list(map(self._number, distinct))
        unread = np.array([number is None for number in numbers], bool)
        return _finite(np.array(numbers, float))[codes], unread[codes]

    def _bare(self, values: pd.Series) -> np.ndarray:
        """Read bare numbers and gaps in one step, which is far quicker. Other text fails."""
        text = pa.array(values, pa.string(), from_pandas=True)
        mark = self.decimal or ("." if self.point_is_decimal else None)
        if mark != ".":  # so that a point fails, until it is known to be the decimal mark
            text = pc.replace_substring(pc.replace_substring(text, ".", "x"), mark or ".", ".")
        try:
            cast = text.cast("float64")
        except pa.ArrowInvalid:
            text = pc.ascii_lower(pc.ascii_trim_whitespace(text))
            text = pc.if_else(pc.is_in(text, pa.array(_NO_VALUE)), None, text)
            cast = text.cast("float64")
        if not self.decimal and pc.any(pc.match_substring(text, ".")).as_py():
            self.decimal = "."
        numbers = _finite(np.asarray(cast))
        if (above := numbers > 1).any():
            self._meet("", values.iloc[above.argmax()])
        return numbers

    def _number(self, value: Any) -> Any:
        """Return one value's number, NaN if it is missing, or None if it is something else."""
        text = tidy(value)
        mark = self.decimal or "."
        if isinstance(value, Real | Decimal):
            number = float(value)
        elif _NUMBER[mark].fullmatch(text):
            number = float(re.sub(rf"[^-−+\deE%{mark}]", "", text).translate(_AS_PYTHON))
        else:
            return np.nan if fold(text) in _NO_VALUE else None
        if (sign := "".join(_SIGN.findall(text))) or 1 < number < np.inf:
            self._meet(sign, text)
        return number

    def _meet(self, sign: str, value: str) -> None:
        """Refuse two currencies, and percentages beside any other amount."""
        self.signs.setdefault(sign, value)
        if len(self.signs.keys() - {""}) > 1 or self.signs.keys() >= {"%", ""}:
            raise ValueError(
                f"{listing(self.signs.values())} are all in {self.column}, so its scale is "
                "unclear. Give amounts in one currency, and a per cent sign to all or to none."
            )

    def _infer_mark(self, values: Any) -> str | None:
        marked = [tidy(v) for v in values if isinstance(v, str) and re.search("[.,]", v)]
        points, commas = (list(filter(pattern.fullmatch, marked)) for pattern in _NUMBER.values())
        if points != commas:
            return "." if len(points) >= len(commas) else ","
        for text in points:
            if "," in text or not self.point_is_decimal:
                raise OptionNeeded(
                    f"In {self.column}, the mark in {text!r} could be a decimal mark or could "
                    "separate thousands.",
                    "Set {decimal} to '.' or ',', or save the table as an Excel workbook.",
                )
        return "." if points else None
