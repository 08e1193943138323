"""Fixtures of the runner's tests."""

import pytest
from tiny_notebooks import use_empty_checkout


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    return use_empty_checkout(tmp_path, monkeypatch)
