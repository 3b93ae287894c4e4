"""What a release saved with joblib loads whole, and predicts the same.

Each folder in `fixtures` is named after a release, by its commit or its version, or after what
its models first held. These tests need only the library.
"""

import json
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

import nextsample as ns

FOLDERS = "a6d9bc9", "d394452", "0.3.0", "blanks-1"
FIRST, *LATER = (Path(__file__).parent / "fixtures" / name for name in FOLDERS)
STORED = json.loads((FIRST / "results.json").read_text(encoding="utf-8"))["stored"]
EXPECTED = {
    folder / f"{name}.joblib": expected
    for folder in LATER
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items()
}

# scikit-learn warns when its own classes were saved by another of its versions.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def assert_predicts(model, table, expected):
    table = table.head(len(expected["predict"]))
    assert model.predict(table).tolist() == expected["predict"]
    for method in expected.keys() - {"predict"}:
        np.testing.assert_allclose(getattr(model, method)(table), expected[method], atol=1e-10)


def assert_holds(current, released, where="json"):
    """Keys may have been added since."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(current[key], value, f"{where}.{key}")
    elif isinstance(released, list):
        for now, then in zip(current, released, strict=True):
            assert_holds(now, then, where)
    else:
        assert current == pytest.approx(released), where


def test_the_first_releases_model_loads_predicts_and_refits():
    model, applicants = joblib.load(FIRST / "model.joblib"), pd.read_csv(FIRST / "applicants.csv")
    X = applicants[STORED["features"]]
    assert type(model) is ns.FairLogisticRegression
    assert_predicts(model, X, STORED["model"])
    assert "true_positive_rate" in repr(model)

    fresh = ns.FairLogisticRegression(**model.get_params())
    for one in (model, fresh):
        one.fit(X, applicants["repaid"], sensitive_features=applicants["region"])
    np.testing.assert_allclose(model.predict_proba(X), fresh.predict_proba(X))
    assert not [name for name in STORED["model_attributes"] if not hasattr(fresh, name)]


def test_the_first_releases_certification_loads_whole():
    result = joblib.load(FIRST / "certification.joblib")
    X = pd.read_csv(FIRST / "applicants.csv")[STORED["features"]]
    assert type(result) is ns.Certification
    assert_predicts(result.model, X, STORED["certified_model"])
    assert not [name for name in STORED["certification_attributes"] if not hasattr(result, name)]
    for name, value in STORED["certification"].items():
        assert getattr(result, name) == pytest.approx(value), name
    for shown in (str(result), result.report_html()):
        assert f"{result.accuracy:.1%}" in shown or f"{result.accuracy:.3f}" in shown


@pytest.mark.parametrize("path", EXPECTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_what_a_later_release_saved_loads_whole(path):
    stored, expected = joblib.load(path), EXPECTED[path]
    if expected["predictions"]:
        X = pd.read_csv(path.with_name("applicants.csv"))[expected["columns"]]
        assert_predicts(getattr(stored, "model", stored), X, expected["predictions"])
    if expected["json"]:
        assert_holds(json.loads(json.dumps(stored.to_dict(), allow_nan=False)), expected["json"])
        assert str(stored) and expected["json"]["checksum"] in stored.report_html()


@pytest.mark.slow
def test_no_stored_model_needs_the_book():
    program = (
        "import joblib, sys; [joblib.load(path) for path in sys.argv[1:]]; "
        "sys.exit(', '.join({'IPython', 'matplotlib', 'nbformat'} & set(sys.modules)) or None)"
    )
    paths = sorted(FIRST.parent.glob("*/*.joblib"))
    run = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
