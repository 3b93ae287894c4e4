"""What every chapter must have, which re-executing it cannot check."""

import ast
import json
import re
import symtable

import pytest

from nextsample.chapter import _decisions, record_path
from nextsample.publishing import passages
from nextsample.publishing.parameters import defaults
from nextsample.publishing.sources import (
    ROOT,
    as_file,
    chapters,
    read_notebook,
    studies,
    tags,
    title,
)

READING = {"sheet", "encoding", "decimal", "exclude", "drop_missing"}


@pytest.fixture(scope="module", params=[*chapters(), *studies()], ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def notebook(path):
    return read_notebook(path)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.fixture
def chapter(path, notebook):
    if path in studies():
        pytest.skip("only chapters teach")
    return notebook


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in tags(cell)]


def nodes(cells, kind):
    tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


def calls(cells, name):
    return [call for call in nodes(cells, ast.Call) if getattr(call.func, "id", "") == name]


def test_title_carries_the_number_of_the_file(path, chapter):
    assert title(chapter).startswith(f"{int(path.name[:2])}. ")


def test_stored_in_one_clean_run(notebook):
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"]
    assert "papermill" not in notebook.metadata


def test_the_published_parameters_are_those_of_the_first_cell(path, notebook):
    assert passages.said(notebook, "usage"), "Give begin the notebook's name."
    assert f'"{path.stem}"' in "".join(cell.source for cell in code_cells(notebook))
    assert json.loads(record_path(path.stem).read_text()) == defaults(notebook)


def test_the_file_tells_jupyterlab_how_to_number_it(path, notebook):
    assert json.loads(path.read_bytes()) == json.loads(as_file(notebook)), "Run make refresh."


def test_every_parameter_is_used(notebook):
    parameters = defaults(notebook)
    assert (parameters["seed"], parameters["quick"]) == (0, False)
    kept = [c for c in code_cells(notebook) if not {"claims", "solution"} & set(tags(c))]
    read = {name.id for name in nodes(kept, ast.Name) if isinstance(name.ctx, ast.Load)}
    if calls(kept, "chosen_table"):
        read |= {"dataset", "data_path", "target", "positive_label", "sensitive", *READING}
    if any("audit_options(globals())" in cell.source for cell in kept):
        read |= {"threshold", *_decisions.PARAMETERS.values()}
    assert set(parameters) <= read


def test_every_figure_has_a_caption_and_alt_text(notebook):
    for cell in code_cells(notebook):
        images = sum("image/png" in output.get("data", {}) for output in cell.outputs)
        if images:
            assert images == 1
            assert len(cell.metadata.mystnb.figure.caption.split()) >= 8
            assert len(cell.metadata.mystnb.image.alt.split()) >= 8


def test_every_exercise_has_a_tagged_solution(chapter):
    exercises, solved = [], []
    for cell in chapter.cells:
        exercises += re.findall(r"\{exercise\}.*\n:label: (\S+)", cell.source)
        if labels := re.findall(r"\{solution\} (\S+)\n:class: dropdown", cell.source):
            assert "solution" in tags(cell)
            solved += labels
    assert len(exercises) >= 3
    assert solved == exercises


def test_self_checks_wait_for_the_student_and_accept_the_solution(chapter):
    checks = [cell for cell in code_cells(chapter) if "task.check(" in cell.source]
    assert {"solution" in tags(cell) for cell in checks} == {True, False}
    for cell in checks:
        printed = "".join(output.get("text", "") for output in cell.outputs)
        assert ("Correct." if "solution" in tags(cell) else "Not attempted") in printed


def test_markup_works_in_jupyterlab_too(notebook):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"\{cite|\{glue|\\newcommand|-start\}", prose)
    labels = re.findall(r":label: (\S+)", prose) + re.findall(r"\$\$ \((\S+)\)", prose)
    assert set(re.findall(r"\{(?:prf:ref|eq)\}`([^`]+)`", prose)) <= set(labels)


def words(text):
    return " ".join(text.replace("*", "").split())


def texts_by_kind(notebook):
    """Return the fixed text that a rerun shows, and the text that it folds or computes."""
    fixed, safe = [], []
    for cell in notebook.cells:
        is_folded = passages.BOOK_RUN in tags(cell)
        if cell.cell_type == "markdown":
            (safe if is_folded else fixed).append(cell.source)
            continue
        for output in cell.outputs:
            safe.append(output.get("text") or output.data.get("text/plain", ""))
        for statement in [] if is_folded else ast.parse(cell.source).body:
            match statement:
                # Wholly literal, and under no condition: the same words on every run.
                case ast.Expr(ast.Call(ast.Name("say" | "conclude" | "caption"), args, keywords)):
                    parts = [*args, *(word.value for word in keywords if word.arg != "book")]
                    fixed += [part.value for part in parts if isinstance(part, ast.Constant)]
    return words("\n".join(fixed)), words("\n".join(safe))


def untagged_claims(notebook):
    """Yield each assertion of the book's run alone that backs no tagged or computed passage."""
    fixed, safe = texts_by_kind(notebook)
    for branch in nodes(notebook.cells, ast.If):
        if "as_published" not in ast.unparse(branch.test):
            continue
        for claim in [node for node in ast.walk(branch) if isinstance(node, ast.Assert)]:
            quote = words(str(getattr(claim.msg, "value", "")))
            if len(quote) < 8:
                yield f"quotes no passage: {ast.unparse(claim)}"
            elif quote in fixed:
                yield f"stays open on a rerun: {quote!r}"
            elif quote not in safe:
                yield f"is not in the chapter: {quote!r}"


def test_every_passage_that_is_asserted_of_the_books_run_is_tagged_or_computed(chapter):
    assert nodes(tagged(chapter, "claims"), ast.Assert)
    assert list(untagged_claims(chapter)) == []


def test_that_check_notices_a_lost_tag():
    notebook = read_notebook(chapters()[3])
    (cell,) = [cell for cell in notebook.cells if "finding 60 of them means" in cell.source]
    cell.metadata.tags = []
    assert list(untagged_claims(notebook)) == ["stays open on a rerun: 'finding 60 of them'"]


def test_assertions_are_out_of_a_students_way(notebook):
    for cell in code_cells(notebook):
        if nodes([cell], ast.Assert):
            assert {"claims", "solution"} & set(tags(cell)), cell.source
            assert cell.metadata.jupyter.source_hidden


def test_passages_about_the_books_run_are_labelled_and_can_fold(notebook):
    assert passages.BOOK_RUN not in tags(notebook.cells[0])
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            is_tagged = passages.BOOK_RUN in tags(cell)
            assert cell.source.startswith(passages.LABEL) == is_tagged
            assert not (is_tagged and re.search(r"^#+ ", cell.source, re.MULTILINE)), cell.source


def test_there_is_a_main_result_that_no_rerun_folds(notebook):
    assert 1 <= len(passages.said(notebook, "result")) <= 2
    assert not calls(tagged(notebook, passages.BOOK_RUN), "conclude")


def test_figures_and_tables_carry_their_captions(notebook):
    for cell in code_cells(notebook):
        roles = [passages.role(output) for output in cell.outputs]
        if passages.is_figure(cell):
            assert roles == ["", "caption"], f"Only a figure, then its caption:\n{cell.source}"
        elif any("<table" in o.get("data", {}).get("text/html", "") for o in cell.outputs):
            assert "caption" in roles or "solution" in tags(cell), cell.source


def test_a_notebook_that_takes_a_table_takes_the_reading_parameters(notebook):
    parameters = set(defaults(notebook))
    if "data_path" in parameters:
        assert READING - parameters <= ({"exclude"} if "prediction" in parameters else set())


def test_the_variant_reaches_the_exercises_and_nothing_else(chapter):
    assert defaults(chapter)["variant"] is None
    tasks = calls(chapter.cells, "exercise")
    assert all(ast.unparse(task).endswith("variant=variant, seed=seed)") for task in tasks)
    uses = [n for n in nodes(chapter.cells, ast.Name) if n.id == "variant"]
    assert len(uses) == len(tasks) + 1


def test_the_deck_has_objectives_and_a_vote_that_is_answered(chapter):
    order = [tag for cell in chapter.cells for tag in tags(cell)]
    assert order.index("objectives") < order.index("vote") < order.index("answer")


def global_names(cells, wanted):
    """Return the names for which `wanted(symbol)` holds, leaving out functions' own."""
    source = "\n".join(cell.source for cell in cells)
    scopes, found = [symtable.symtable(source, "cells", "exec")], set()
    for scope in scopes:
        scopes += scope.get_children()
        found |= {s.get_name() for s in scope.get_symbols() if s.is_global() and wanted(s)}
    return found - {"fig", "ax", "axes", "_"}


def test_the_plans_live_change_has_a_cell_that_leaves_the_story_alone(path, chapter):
    trials = tagged(chapter, "try-it")
    plan = (ROOT / "book/plans" / f"{path.stem}.md").read_text(encoding="utf-8")
    changes = [found for cell in trials for found in passages.LIVE_CHANGE.finditer(cell.source)]
    assert any(f"`{change['name']}`" in plan.split("**Change live.**")[1] for change in changes)

    story = [cell for cell in code_cells(chapter) if not {"try-it", "claims"} & set(tags(cell))]
    assigned = global_names(trials, lambda symbol: symbol.is_assigned())
    assert assigned & global_names(story, lambda symbol: True) == set()
    assert "rng" not in global_names(trials, lambda symbol: True), "Use a generator of its own."
