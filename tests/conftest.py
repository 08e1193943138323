import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from copolylib.datasets import get_status, load_dataset

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def published():
    """Load a published data set that is on disk; tests never download one."""

    @cache
    def load_published(name):
        if get_status(name) == "missing":
            pytest.skip(f"{name} isn't on disk: run `copolylib data`, or set COPOLYLIB_DATA")
        return load_dataset(name)

    return lambda name: load_published(name).copy()


@pytest.fixture(scope="session")
def instrument_files():
    """Real instrument exports, which belong to others and so don't ship."""
    directory = os.environ.get("COPOLYLIB_INSTRUMENT_FILES")
    if not directory:
        pytest.skip("COPOLYLIB_INSTRUMENT_FILES doesn't name a directory of instrument exports")
    return Path(directory)
