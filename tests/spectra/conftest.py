import pytest

from copolylib import read_spectrum


@pytest.fixture
def read_content(tmp_path):
    """Write text or bytes to a file, and read it with `read_spectrum`."""

    def read_file(content, unit=None, name="scan.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_spectrum(tmp_path / name, unit)

    return read_file
