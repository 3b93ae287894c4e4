"""Counting several of the reader's groups as one."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from nextsample._validation import listing
from nextsample.chapter import enough
from nextsample.core.names import fold
from nextsample.datasets import Dataset


def merged(data: Dataset, names: Sequence[object]) -> Dataset:
    """Return the table with these groups as one, whose name joins theirs with plus signs."""
    if not names or data.sensitive_features is None:
        return data
    groups = data.sensitive_features.astype(str)
    known = {fold(name): name for name in sorted(groups.unique())}
    if strangers := [name for name in names if fold(name) not in known]:
        raise ValueError(
            f"merge_groups names {listing(strangers)}, but the groups are "
            f"{listing(known.values(), 20)}."
        )
    chosen = list(dict.fromkeys(known[fold(name)] for name in names))
    if not 2 <= len(chosen) < len(known):
        raise ValueError(
            "merge_groups must name at least two groups, and leave one to compare them with. "
            f"The groups are {listing(known.values(), 20)}."
        )
    groups = groups.mask(groups.isin(chosen), " + ".join(chosen))
    return replace(data, sensitive_features=groups.astype("category"))


def fit_for_study(merge_groups: object) -> Callable[[Dataset], None]:
    """Require a table of a hundred rows that has the groups to be merged."""
    # Anything but a list is reported with the other parameters.
    names = merge_groups if isinstance(merge_groups, list | tuple) else []
    return lambda data: enough(rows=100)(merged(data, names))
