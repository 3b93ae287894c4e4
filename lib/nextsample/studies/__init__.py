"""Plumbing for the three studies. Like the chapters' kit, it is not a public interface."""

from nextsample.certification.path import tilt_path
from nextsample.fairness.criteria import WITH_FIXED_CELLS as CRITERIA
from nextsample.reporting.numbers import stated_points
from nextsample.studies._groups import fit_for_study, merged
from nextsample.studies._learners import (
    ENCODING,
    at_cost,
    check_calibration,
    check_classes,
    encoder,
    named_learners,
    retrain_all,
    save_model,
)
from nextsample.studies._rates import (
    rate_names,
    rates_by_group,
    scarcest,
    widest_gap,
    widest_pair,
)

__all__ = [
    "CRITERIA",
    "ENCODING",
    "at_cost",
    "check_calibration",
    "check_classes",
    "encoder",
    "fit_for_study",
    "merged",
    "named_learners",
    "rate_names",
    "rates_by_group",
    "retrain_all",
    "save_model",
    "scarcest",
    "stated_points",
    "tilt_path",
    "widest_gap",
    "widest_pair",
]
