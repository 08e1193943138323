"""The pytest configuration that the tests and the notebooks share."""

import os
import tempfile

import pytest

from copolylib import config
from copolylib.datasets import get_status
from copolylib.study.profiles import NOTEBOOKS

# Two test processes share the cores, and small matrices gain nothing from more threads.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
config.disable_cache()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def _has_missing_data(item):
    return any(get_status(name) == "missing" for name in NOTEBOOKS[item.path.stem].datasets)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    if item.path.suffix != ".ipynb" or item.parent.kernel:
        return (yield)
    # nbval starts a notebook's kernel here, and passes it nothing but the environment.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(config.PROFILE_VARIABLE, os.environ.get(config.PROFILE_VARIABLE, "smoke"))
        patch.setenv(config.SOURCE_VARIABLE, config.get_default_source("local"))
        yield
    # The kernel starts in the notebook's directory, which may hold a reader's own results.
    directory = tempfile.TemporaryDirectory()
    item.parent.addfinalizer(directory.cleanup)
    item.parent.kernel.execute_cell_input(f"__import__('os').chdir({directory.name!r})")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if item.path.suffix != ".ipynb" or not item.options["check"]:
        return (yield)
    if config.get_default_source() != "practice" and not _has_missing_data(item):
        return (yield)
    item.options["check"] = False
    yield
    pytest.skip(
        "ran on practice data, so not compared: run `copolylib data`, or set COPOLYLIB_DATA"
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report
