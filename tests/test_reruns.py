"""Every chapter as a student gets it, rerun with other parameters. For one: ``-m slow -k 04-``."""

import re

import pytest
from nbformat.v4 import new_code_cell

from nextsample import datasets
from nextsample.publishing import sources
from nextsample.publishing.course import copy_notebooks
from nextsample.publishing.running import execute
from nextsample.publishing.sources import chapters, defaults, read_notebook, studies, tags

pytestmark = pytest.mark.slow

VARIANTS = (1, 102)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    copy_notebooks(folder, student=True)
    people = datasets.LendingPopulation(0.3).sample(1500, random_state=5)
    region = people.sensitive_features.map({"majority": "North", "minority": "Süd"}).astype(str)
    table = people.X.round(3).assign(
        region=region.mask(people.X.index % 4 == 0, "West"),
        tenure=(people.X.savings > 0).map({True: "own", False: "rent"}),
        outcome=people.y.map({1: "repaid", 0: "defaulted"}),
    )
    table.loc[::11, "savings"] = None
    table["channel"] = ["web", "branch", None] * 500
    table.to_csv(folder / "loans.csv", index=False)
    return folder


def own_table(folder, known):
    own = {
        "data_path": str(folder / "loans.csv"),
        "target": "outcome",
        "positive_label": "repaid",
        "sensitive": "region",
        "prediction": "income",
        "threshold": "0",
        "cross_with": "tenure",
        "within": "tenure",
    }
    # A notebook that needs a column which this table lacks runs on its bundled one.
    fits = "target" in known and "time" not in known
    return {key: value for key, value in own.items() if fits and key in known}


def extra(kind, source):
    return new_code_cell(source, metadata={"tags": [kind]})


def solutions_in_other_variants(notebook):
    """Yield each self-check with its solution, as the book has them, for several students."""
    name = "variant" if "variant" in defaults(notebook) else "seed"
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    checks = [cell for cell in code if re.search(r"\btask\b", cell.source)]
    for variant in VARIANTS:
        yield extra("variant", f"{name} = {variant}")
        for cell in checks:
            is_marked = "solution" in tags(cell) and "task.check(" in cell.source
            yield extra("marked" if is_marked else "variant", cell.source)


def shown(cell):
    outputs = [o for o in cell.get("outputs", []) if o.get("name") != "stderr"]
    return "".join(o.get("text") or "".join(map(str, o.data.values())) for o in outputs)


@pytest.mark.parametrize("path", [*chapters(), *studies()], ids=lambda path: path.name)
def test_a_rerun_on_ones_own_table_with_the_solutions(folder, path):
    """One kernel does both, because starting and running a chapter is the whole cost."""
    is_chapter = path in chapters()
    notebook = read_notebook(folder / path.name if is_chapter else path)
    values = own_table(folder, defaults(notebook)) | {"seed": 3, "quick": True}
    solutions = solutions_in_other_variants(read_notebook(path)) if is_chapter else []
    notebook.cells = [*notebook.cells, *solutions]
    result = execute(notebook, values, progress=False)

    everything = "".join(map(shown, result.cells))
    assert "Quick mode" in everything
    assert str(folder) not in everything
    if is_chapter:
        assert "Not attempted" in everything
        marks = [shown(cell) for cell in result.cells if "marked" in tags(cell)]
        assert len(marks) >= len(VARIANTS)
        assert [mark for mark in marks if "Correct." not in mark] == []
    if sources.said(result, "changes"):
        assert sources.said(result, "result")
        outputs = [output for cell in result.cells for output in cell.get("outputs", [])]
        assert [o.text for o in outputs if o.get("name") == "stderr"] == []
        prose = [o.data["text/plain"] for o in outputs if sources.role(o)]
        assert [text for text in prose if re.search(r"\b(nan|inf)\b", text)] == []


@pytest.mark.parametrize("target", ["", "repaid"])
def test_the_audit_chapter_copes_with_a_tiny_table_and_awkward_names(folder, tmp_path, target):
    rows = ["$a_{$,yes,1", "$a_{$,no,0", "$a_{$,yes,0", "<b>{{x}},no,1", "<b>{{x}},no,0"]
    (tmp_path / "tiny.csv").write_text("\n".join(["it's $g$,repaid,approved", *rows]))
    values = {
        "data_path": str(tmp_path / "tiny.csv"),
        "prediction": "approved",
        "target": target,
        "sensitive": "it's $g$",
        "reference": "<b>{{x}}",
        "report_path": str(tmp_path / "report.html"),
        "quick": True,
    }
    execute(read_notebook(folder / "23-audit.ipynb"), values, progress=False)
    assert "&lt;b&gt;{{x}}" in (tmp_path / "report.html").read_text(encoding="utf-8")
