"""Choices, numbers and seeds, checked in one place."""

from collections.abc import Collection, Hashable, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Seed = int | np.random.Generator | np.random.RandomState | None
Floats = NDArray[np.float64]
Integers = NDArray[np.intp]


def listing(values: Iterable[Any], limit: int = 8) -> str:
    """Quote the first few values, for an error message. A very long one is cut short."""
    quoted = (repr(v.item() if isinstance(v, np.generic) else v) for v in values)
    shown = [text if len(text) <= 100 else f"{text[:80]}…" for text in quoted]
    more = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + more


def suggestion(value: Any, choices: Iterable[Any]) -> str:
    """Return a sentence that offers the nearest choice, after a space, or nothing if none is near.

    >>> suggestion("SOCRE", ["age", "Score"])
    " Did you mean 'Score'?"
    """
    known = {str(choice).casefold(): str(choice) for choice in choices}
    near = get_close_matches(str(value).casefold(), known, n=1)
    return f" Did you mean {known[near[0]]!r}?" if near else ""


def check_choice(value: Any, choices: Collection[Any], name: str) -> None:
    """Refuse a value that is not among the choices, and suggest the nearest."""
    if isinstance(value, Hashable) and value in choices:
        return
    hint = suggestion(value, choices)
    raise ValueError(f"Unknown {name} {value!r}.{hint} Choose from {listing(choices, 40)}.")


def check_count(value: Any, name: str, *, minimum: int = 1) -> int:
    """Return a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(
    value: Any, name: str, *, low: float = 0, high: float = np.inf, strict: bool = False
) -> float:
    """Return a finite number between `low` and `high`, which `strict` excludes."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if np.isfinite(number) and (low < number < high if strict else low <= number <= high):
            return number
    if np.isfinite(high):
        wanted = f" {'strictly ' if strict else ''}between {low:g} and {high:g}"
    elif np.isfinite(low):
        wanted = f" {'above' if strict else 'of at least'} {low:g}"
    else:
        wanted = ""
    raise ValueError(f"{name} must be a finite number{wanted}, not {value!r}.")


def check_penalty_weights(penalty_weights: Any) -> list[float]:
    """Return one or more weights, none negative, in the order given."""
    given = list(penalty_weights) if isinstance(penalty_weights, Iterable) else []
    if not given:
        raise ValueError("penalty_weights must list at least one weight, such as [0, 1, 10].")
    return [check_number(weight, "Each of penalty_weights") for weight in given]


def check_level(confidence_level: Any) -> float:
    """Return a confidence level such as 0.95."""
    return check_number(confidence_level, "confidence_level", high=1, strict=True)


def check_verdict_level(confidence_level: Any) -> float:
    """Return the level of a one-sided test, which must be above one half."""
    if (level := check_level(confidence_level)) <= 0.5:
        raise ValueError(
            f"A confidence level of {confidence_level} is no better than a coin. "
            "Give one such as 0.95."
        )
    return level


def check_seed(random_state: Seed) -> np.random.Generator:
    """Return a generator for None, a whole number, or either kind of NumPy generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if random_state is not None and not isinstance(random_state, np.random.Generator):
        check_count(random_state, "random_state", minimum=0)
    return np.random.default_rng(random_state)


def check_finite(values: ArrayLike, name: str) -> Floats:
    """Return an array of finite floats."""
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only ({error}).") from None
    if bad := int(np.count_nonzero(~np.isfinite(array))):
        raise ValueError(
            f"{name} is NaN or infinite in {bad:,} of {array.size:,} places. "
            "Drop those rows or fill them in."
        )
    return array
