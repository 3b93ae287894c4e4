"""The long runs of *Geometrization of Bias*: Table 1, Figures 1 to 3, and checks on them.

Each learner's run on each table is one file in the format of `Retrains.save`.
"""

import json
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nextsample._files import write_atomically
from nextsample._validation import Floats, Integers, Seed, check_choice, check_seed
from nextsample.datasets import Dataset
from nextsample.experiments import RECORDED
from nextsample.experiments import _orientation_plan as plan
from nextsample.experiments._recording import load_tasks, record_tasks
from nextsample.orientation import Retrains

__all__ = ["TABLES", "load_runs", "load_time_gaps", "paper_table", "record", "split_holdout"]

TABLES = {"eeg": "EEG Eye State"} | plan.SUITE
_FORMAT = 1


def record(folder: Path, n_jobs: int) -> None:
    """Make every fit that `folder` lacks. It takes over an hour of one core in all."""
    # Imported here because importing pooch prints a warning in notebooks that lack ipywidgets.
    from nextsample.datasets.eeg import load_eeg_eye_state

    table = load_eeg_eye_state()
    eeg = plan.eeg_problem(table)
    if not (path := folder / "orientation" / "eeg_holdout.json").exists():
        holdout = {"rows": eeg.holdout.tolist(), "labels": eeg.y[eeg.holdout].tolist()}
        write_atomically(path, json.dumps({"format": _FORMAT} | holdout) + "\n")
    path = folder / "orientation" / "time_gaps.json.gz"
    record_tasks(path, partial(plan.time_gap, table), plan.time_gap_tasks(), n_jobs)
    path = folder / "orientation" / "scaled_time_gaps.json.gz"
    scaled = partial(plan.time_gap, table, study="eeg_scaled")
    record_tasks(path, scaled, plan.scaled_time_gap_tasks(), n_jobs)
    problems = {study: plan.eeg_problem(table, study) for study in plan.EEG_STUDIES}
    problems |= {study: plan.suite_problem(study) for study in plan.SUITE}
    for study, name, n_train_sets, n_repeats in plan.runs():
        problems[study].retrain(
            plan.learner_of(study, name),
            n_train_sets=n_train_sets,
            n_repeats=n_repeats,
            n_jobs=n_jobs,
            path=plan.file_of(folder, study, name),
        )


def _load(path: Path, n_repeats: int) -> Retrains:
    """Keep a deterministic learner's one fit, since copies for all points take half a gigabyte."""
    once = Retrains.load(path, n_repeats=1)
    return (
        once if once.deterministic or n_repeats == 1 else Retrains.load(path, n_repeats=n_repeats)
    )


def _with_repeats(run: Retrains, n_repeats: int) -> Retrains:
    copies = n_repeats // run.predictions.shape[1]
    unconverged = None if run.unconverged is None else run.unconverged.repeat(copies, axis=1)
    return replace(run, predictions=run.predictions.repeat(copies, axis=1), unconverged=unconverged)


@lru_cache(maxsize=16)
def _study(
    study: str, n_repeats: int, folder: Path
) -> tuple[dict[str, Retrains], Integers, NDArray[np.bool_]]:
    """Whole runs, the true labels, and which holdout points each training set contains."""
    names = [name for s, name, _, repeats in plan.runs() if (s, repeats) == (study, n_repeats)]
    runs = {name: _load(plan.file_of(folder, study, name), n_repeats) for name in names}
    longest = max(runs.values(), key=lambda run: len(run.predictions)).train_indices
    if study in plan.SUITE:
        problem = plan.suite_problem(study)
        pool, points, y_true = problem.pool, problem.holdout, problem.y[problem.holdout]
    else:
        holdout = json.loads((path := folder / "orientation" / "eeg_holdout.json").read_bytes())
        if holdout["format"] != _FORMAT:
            raise ValueError(f"{path} has format {holdout['format']}. Upgrade nextsample.")
        pool, points, y_true = plan.eeg_rows()[0], holdout["rows"], np.array(holdout["labels"])
    trained = np.array([np.isin(points, pool[rows], kind="table") for rows in longest])
    return {name: replace(run, train_indices=None) for name, run in runs.items()}, y_true, trained


def load_runs(
    study: str = "eeg", *, holdout: int = 0, n_repeats: int = 1, folder: str | Path = RECORDED
) -> tuple[dict[str, Retrains], Integers]:
    """Return each learner's recorded run on five holdout points, and their true labels.

    Parameters
    ----------
    study : str
        A key of `TABLES`; ``"eeg_scaled"``, for eight learners behind a ``StandardScaler``;
        ``"eeg_doubled"``, for three learners on training sets twice as large; or
        ``"eeg_halved"``, for all twenty on training sets half as large.
    holdout : int
        Which five points: 0 to 40 for EEG, where 0 is the paper's, and 0 to 19 for other tables.
        EEG's other points lie in the pool, so the training sets that hold one are left out. Those
        that remain are uniform draws from the pool without the five.
    n_repeats : int
        1; or, for ``"eeg"``, 20 (on 100 training sets) or 100 (three forests, on 30).
    folder : str or Path
        Where ``nextsample record orientation`` wrote. By default, the copy that ships.

    Examples
    --------
    >>> runs, y_true = load_runs("eeg")
    >>> runs["KNN 1"], y_true.tolist()
    (<Retrains: 2,000 training sets, 1 repeat, 5 holdout points, 2 classes>, [0, 0, 0, 1, 1])
    """
    check_choice(study, [*plan.EEG_STUDIES, *plan.SUITE], "study")
    check_choice(n_repeats, (1, 20, 100) if study == "eeg" else (1,), "n_repeats")
    runs, y_true, trained = _study(study, n_repeats, Path(folder))
    check_choice(holdout, range(len(y_true) // 5), "holdout")
    points = slice(5 * holdout, 5 * holdout + 5)
    unseen = trained[:, points].sum(axis=1) == 0
    return {
        name: _with_repeats(
            run.select(points=points, train_sets=unseen[: len(run.predictions)]), n_repeats
        )
        for name, run in runs.items()
    }, y_true[points].copy()


def load_time_gaps(folder: str | Path = RECORDED, *, scaled: bool = False) -> pd.DataFrame:
    """Return the EEG runs in which no row within ``gap`` readings of the holdout could train.

    For each ``learner``, ``holdout`` and ``gap``, ``count`` of the ``n_train_sets`` training sets
    gave ``n_correct`` right labels out of five. The learners are two neighbour rules and a forest
    or, if `scaled`, the three-layer network behind a ``StandardScaler``.
    """
    name = "scaled_time_gaps" if scaled else "time_gaps"
    return load_tasks(Path(folder) / "orientation" / f"{name}.json.gz")


def split_holdout(
    data: Dataset, *, random_state: Seed = None
) -> tuple[Floats, Integers, Floats, Integers]:
    """Prepare a table for a live run: return the pool's X and y, and those of five random rows.

    Categories become 0/1 columns, and a missing number becomes its column's median.
    """
    if len(data) < 10:
        raise ValueError(f"{data.name} has only {len(data)} rows. Use a larger table.")
    table = pd.get_dummies(data.X).astype(float)
    X, y = table.fillna(table.median().fillna(0)).to_numpy(), data.y.to_numpy()
    holdout, pool = np.split(check_seed(random_state).permutation(len(y)), [5])
    return X[pool], y[pool], X[holdout], y[holdout]


def paper_table() -> pd.DataFrame:
    """Return Table 1 as the paper prints it, under the names of `paper_learners`."""
    values: dict[str, Any] = {
        "KNN 1": (2.109, 2.109, 0.700),
        "KNN 3": (2.377, 2.377, 0.685),
        "KNN 11": (2.477, 2.477, 0.585),
        "KNN 49": (3.257, 3.257, 0.023),
        "KNN 51": (3.176, 3.176, -0.009),
        "Forest 1": (4.661, 1.134, 0.165),
        "Forest 5": (4.089, 1.099, 0.301),
        "Forest 10": (3.120, 0.421, 0.440),
        "Forest 25": (2.424, 0.833, 0.610),
        "Forest 100": (1.512, 0.813, 0.719),
        "Naive Bayes": (2.335, 2.335, 0.081),
        "Decision tree": (3.960, 3.244, 0.376),
        "Logistic regression": (1.474, 1.474, -0.120),
        "SGD hinge": (1.308, 0.150, -0.164),
        "SGD log": (1.288, 0.147, -0.168),
        "MLP 1 layer": (1.661, 0.338, -0.169),
        "MLP 3 layers": (1.778, 0.138, -0.184),
        "SVC linear kernel": (3.313, 3.313, -0.095),
        "LinearSVC": (1.020, 0.055, -0.187),
        "SVC RBF": (0.000, 0.000, -0.188),
    }
    columns = ["expressivity", "capacity", "algorithmic_bias"]
    return pd.DataFrame.from_dict(values, orient="index", columns=columns).rename_axis("learner")
