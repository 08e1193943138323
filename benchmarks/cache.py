"""Time notebooks with an empty fit cache, and again with the cache that this filled.

    python benchmarks/cache.py [--out DIR] [NOTEBOOK ...]

It runs the `quick` profile on the published data, and prints a Markdown table. The cache is a
temporary directory, so the user's own is neither read nor written.
"""

import argparse
import os
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from copolylib.config import CACHE_VARIABLE
from copolylib.runner.result_files import read_records

COMMAND = Path(sysconfig.get_path("scripts"), "copolylib")


def time_notebooks(
    notebooks: list[str], output_directory: Path, cache_directory: Path
) -> dict[str, float]:
    """Return the seconds that each notebook took, and those of the whole command."""
    start = time.perf_counter()
    subprocess.run(
        [
            COMMAND,
            "run",
            *notebooks,
            "--profile=quick",
            "--data=published",
            f"--out={output_directory}",
        ],
        env=os.environ | {CACHE_VARIABLE: str(cache_directory)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    total_seconds = time.perf_counter() - start
    seconds = {name: record.seconds for name, record in read_records(output_directory).items()}
    return seconds | {"The whole command": total_seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="(default: all)")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the results and the cache")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.out or Path(temporary_directory)
        cache_directory = directory / "cache"
        cache_directory.mkdir(parents=True)
        cold, warm = (
            time_notebooks(arguments.notebooks, directory / name, cache_directory)
            for name in ("cold", "warm")
        )
        cache_bytes = sum(path.stat().st_size for path in cache_directory.rglob("*.zip"))
        ledgers = {(directory / name / "claims.csv").read_bytes() for name in ("cold", "warm")}
    print("| Notebook | Cold (s) | Warm (s) | Ratio |\n|---|---|---|---|")
    for name in cold:
        print(f"| {name} | {cold[name]:.0f} | {warm[name]:.0f} | {cold[name] / warm[name]:.1f}× |")
    comparison = "identical" if len(ledgers) == 1 else "DIFFERENT"
    print(f"\nThe cache holds {cache_bytes / 1e6:.0f} MB. The two ledgers are {comparison}.")


if __name__ == "__main__":
    main()
