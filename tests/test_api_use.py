"""The API as its users meet it: in the manual, in a notebook, and inside their own process."""

import sys

import nbformat
from api_examples import run_examples
from helpers import ENVIRONMENT, ROOT, run
from nbclient import NotebookClient


def test_the_examples_run_and_write_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failures, tries = run_examples()
    assert failures == 0 and tries > 30
    assert not list(tmp_path.iterdir())


def test_the_process_is_left_as_it_was_and_hears_warnings(tmp_path):
    output = run(tmp_path, sys.executable, ROOT / "tests" / "api_process.py")
    assert output.count("warning: nothing reads the param 'unread'") == 1


def test_the_notebook_runs_and_shows_tables_and_figures(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "dice-lesson.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    NotebookClient(notebook, timeout=300).execute(
        cwd=str(tmp_path), env=ENVIRONMENT | {"IPYTHONDIR": str(tmp_path)}
    )
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output.output_type for output in outputs] == ["execute_result"] * len(cells), outputs
    pages = [output.data.get("text/html", "") for output in outputs]
    assert sum("<table" in page and "<img" in page for page in pages) == 3
    assert "Fraction(17492167, 60466176)" in [output.data["text/plain"] for output in outputs]
