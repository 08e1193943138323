"""`copolylib run`."""

import signal
import subprocess
import time
from pathlib import Path

import nbformat
import psutil
import pytest
from tiny_notebooks import (
    CLI_COMMAND,
    read_csv_rows,
    read_html,
    read_record_json,
    run_cli,
    write_notebook,
)

from copolylib.runner import notebooks

pytestmark = pytest.mark.usefixtures("shipped")


def test_run_saves_successful_notebooks_when_others_fail(shipped, capsys):
    write_notebook(shipped / "01_first.ipynb", "value = 1 / 0")
    write_notebook(shipped / "02_second.ipynb", parameters="splits = 1")
    write_notebook(shipped / "03_killed.ipynb", "import os; os._exit(1)")
    before = {path: path.read_bytes() for path in shipped.iterdir()}

    assert run_cli("run", "-p", "seed", 5, "-p", "splits", 2) == 1

    out = Path("results")
    assert [(row["notebook"], row["obtained"]) for row in read_csv_rows(out / "claims.csv")] == [
        ("02_second", "5 K")
    ]
    assert "ZeroDivisionError" in (out / "01_first.ipynb").read_text()
    assert "Kernel died" in read_record_json(out, "03_killed")["error"]
    assert read_record_json(out, "02_second")["parameters"] == {
        "profile": "quick", "source": "local", "seed": 5, "out": "results",
    }  # fmt: skip
    assert notebooks.read_notebook(out / "02_second.ipynb").injected["splits"] == 2
    assert "splits" not in notebooks.read_notebook(out / "01_first.ipynb").injected
    assert before == {path: path.read_bytes() for path in shipped.iterdir()}
    output = capsys.readouterr().out
    assert "5 K, reproduced on a stand-in" in output
    assert "Failed: 01_first, 03_killed." in output

    index = read_html(out / "index.html")
    assert [" ".join(cell.text.split()) for cell in index.select(".ledger tbody tr > *")] == [
        "T7", "Tg <script>holds</script>", "4.8 K", "–",
        "reproduced on a stand-in 5 K ± 1; stand-in data",
    ]  # fmt: skip
    assert "<b>caption</b>" in index.figcaption.text
    for document in map(read_html, out.glob("*.html")):
        assert not document.select("script, link")
        for tag in document.select("a[href], img"):
            address = (tag.get("href") or tag["src"]).partition("#")[0]
            assert address.startswith("https://doi.org/") or (out / address).exists()
    assert read_html(out / "01_first.html").select("math msup")
    assert read_html(out / "01_first.html").select("a[href^='02_second.html']")


def test_rerun_replaces_results_but_keeps_edited_notebook(shipped, capsys):
    write_notebook(shipped / "01_first.ipynb")
    out = Path("my {results} & more")
    assert run_cli("run", "1", "--out", out, "--data", "practice") == 0
    assert "Run on practice data" in capsys.readouterr().out
    assert read_html(out / "01_first.html").h1.text.strip() == "A tiny study (practice data)"

    assert run_cli("run", "01_first", "--out", out, "-p", "seed", 2) == 0
    assert [path.name for path in out.glob("*.ipynb")] == ["01_first.ipynb"]
    assert [path.name for path in (out / "figures").iterdir()] == ["01_first_seed2.png"]
    assert "practice data" not in read_html(out / "01_first.html").h1.text

    edited = nbformat.read(out / "01_first.ipynb", 4)
    edited.cells[3].source = "value = 10 * seed"
    nbformat.write(edited, out / "01_first.ipynb")
    saved = (out / "01_first.ipynb").read_bytes()
    assert run_cli("run", out / "01_first.ipynb", "--out", out) == 0
    assert (out / "01_first.ipynb").read_bytes() == saved
    assert read_record_json(out, "01_first")["file"] == "01_first.rerun.ipynb"
    # The edit ran, with the seed that the earlier run had injected.
    assert read_csv_rows(out / "scores" / "01_first.csv")[0]["value"] == "20"


def test_sigint_kills_kernels(tmp_path):
    code = "import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(600)"
    slow = write_notebook(tmp_path / "slow.ipynb", code)
    with subprocess.Popen(
        [*CLI_COMMAND, "run", slow],
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        while not (Path("pid").exists() and Path("pid").read_text()):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        stderr = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert "Traceback" not in stderr
    assert not psutil.pid_exists(int(Path("pid").read_text()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sed", "2"], "Did you mean seed? Accepted: profile, source, seed"),
        (["-p", "seed", "two"], "01_first: Parameter seed: Input should be a valid integer"),
        (["-p", "seed", "1", "-p", "seed", "2"], "given twice"),
        (["--profile", "smoke", "-p", "profile", "paper"], "given twice"),
        (["-p", "out", "there"], "--out"),
        (["7"], "one of: 01_first"),
        (["broken.ipynb"], "isn't a Jupyter notebook"),
        (["1", "site/01_first.ipynb"], "same name"),
        (["--out", "checkout"], "shipped notebooks or figures"),
        (["--out", "checkout/notebooks"], "shipped notebooks or figures"),
        (["--out", "broken.ipynb"], "is a file"),
        (["--out", "site"], "would overwrite site/index.html"),
    ],
)
def test_run_rejects_invalid_arguments_before_execution(shipped, capsys, arguments, message):
    write_notebook(shipped / "01_first.ipynb")
    write_notebook(Path("site/01_first.ipynb"))
    Path("site/index.html").write_text("My home page")
    Path("broken.ipynb").write_text("print(1)")
    assert run_cli("run", *arguments) == 1
    assert message in capsys.readouterr().err
    assert not Path("results").exists()
