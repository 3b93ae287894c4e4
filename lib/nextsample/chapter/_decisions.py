"""The reader's file of decisions, for the chapters that audit one."""

from collections.abc import Mapping
from typing import Any

from nextsample.auditing import audit_file
from nextsample.core.errors import OptionNeeded

# The keywords of `audit_file`, and the parameters that set them.
PARAMETERS = {"truth": "target", "groups": "sensitive"} | {
    name: name
    for name in [
        "prediction", "positive_label", "positive_prediction", "positive_truth", "count", "within",
        "reference", "favourable", "blank_is_no", "drop_missing", "method", "sheet", "encoding",
        "decimal",
    ]
}  # fmt: skip
_SPELLINGS = {
    "truth": "target",
    "bands": "the audit command's --band",
    "unknown": "the audit command's --unknown",
    "unknown_blank": "a word such as 'Unknown' in its place",
}
_NEED_A_FILE = ["prediction", "target", "sensitive", "count", "within", "positive_label"]


def audit_options(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords for `audit_file` that a notebook's parameters have set."""
    given = {keyword: namespace.get(name, "") for keyword, name in PARAMETERS.items()}
    if (threshold := namespace["threshold"]) not in ("", "median"):
        try:
            threshold = float(threshold)
        except ValueError:
            wanted = 'a number such as 0.5, or "median"'
            raise ValueError(f"threshold must be {wanted}, not {threshold!r}.") from None
    return {
        name: value for name, value in (given | {"threshold": threshold}).items() if value != ""
    }


def check_decisions(namespace: Mapping[str, Any]) -> None:
    """Refuse a file that cannot be audited, with advice that names the notebook's parameters."""
    options = audit_options(namespace)
    if not namespace["data_path"]:
        if given := [name for name in _NEED_A_FILE if namespace.get(name)]:
            raise ValueError(f"No file goes with {', '.join(given)}. Set data_path as well.")
        return
    if not {"prediction", "groups"} <= set(options):
        raise ValueError("With data_path, set prediction and sensitive to names of columns.")
    try:
        audit_file(namespace["data_path"], **options)
    except OptionNeeded as error:
        raise ValueError(error.worded(_SPELLINGS)) from None
