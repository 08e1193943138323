"""Time the ratio maps, the spectrum readers and the spectral models. Prints Markdown tables.

    python benchmarks/spectra.py [maps] [readers] [models]

Each case runs in a separate process, which isolates its peak memory. That peak includes
Python and the libraries. All the spectra are simulated.
"""

import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from copolylib import make_model, read_spectrum
from copolylib.io.tables import read_table
from copolylib.models import SPECTRAL_MODELS
from copolylib.spectra.grid import resample_to_grid
from copolylib.spectra.ratios import ratio_maps
from copolylib.spectra.readers.scan_table import read_absorbances
from copolylib.spectra.simulation import simulate_phb

TYPICAL_POINT_COUNT = 3500


def simulate_films(
    scans: int, points: int, low: float = 800, high: float = 1800
) -> tuple[pd.DataFrame, np.ndarray]:
    """Ten scans per sample. Noise is added after interpolation, so the columns have full rank."""
    frame = simulate_phb(np.geomspace(4, 264, scans // 10).tolist(), noise=0, seed=scans)
    grid = np.linspace(low, high, points)
    values = resample_to_grid(frame, grid) + np.random.default_rng(0).normal(
        0, 0.0003, (scans, points)
    )
    return pd.DataFrame(values, columns=grid), frame["mw_kg_per_mol"].to_numpy()


def time_call[Result](function: Callable[..., Result], *arguments: object) -> tuple[float, Result]:
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def _run_with_peak_memory(case: Callable[..., tuple], *arguments: object) -> tuple:
    result = case(*arguments)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return *result, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def run_in_subprocess(case: Callable[..., tuple], *arguments: object) -> tuple:
    """Return the case's results, followed by its peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_with_peak_memory, case, *arguments).result()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def compute_reference_maps(spectra: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson, Spearman, slope and suitability, one numerator at a time."""

    def compute_correlation(series: np.ndarray, target: np.ndarray) -> np.ndarray:
        series, target = series - series.mean(axis=0), target - target.mean()
        return target @ series / (np.linalg.norm(series, axis=0) * np.linalg.norm(target))

    maps, ranks = np.empty((4, spectra.shape[1], spectra.shape[1])), rankdata(y)
    with np.errstate(invalid="ignore"):
        for row in range(spectra.shape[1]):
            ratios = spectra[:, [row]] / spectra
            maps[0, row] = compute_correlation(ratios, y)
            maps[1, row] = compute_correlation(rankdata(ratios, axis=0), ranks)
            maps[2, row] = (y - y.mean()) @ ratios / (len(y) * y.var())
    maps[3] = maps[1] * maps[2] / np.abs(maps[2]).max()
    return maps


def time_maps(scans: int, points: int, use_reference: bool) -> tuple[float, np.ndarray]:
    frame, y = simulate_films(scans, points)
    # The offset raises every point above the floor, so that all ratios are computed.
    absorbances = frame.to_numpy() + 0.03
    if use_reference:
        seconds, reference_maps = time_call(compute_reference_maps, absorbances, y)
        return seconds, reference_maps[3, ::50].copy()
    seconds, maps = time_call(ratio_maps, absorbances, y)
    return seconds, maps.suitability[::50].copy()


def print_maps_table() -> None:
    reference_seconds, expected, reference_peak = run_in_subprocess(time_maps, 70, 1001, True)
    rows = [
        (
            "70 × 1,001",
            "row-wise `rankdata`",
            f"{reference_seconds:.2f}",
            "",
            f"{reference_peak:.0f}",
        )
    ]
    for scans, points in [(70, 1001), (700, 1001), (700, 3500)]:
        seconds, actual, peak = run_in_subprocess(time_maps, scans, points, False)
        if scans == 70:
            np.testing.assert_allclose(actual, expected, atol=1e-9)
        speedup = f"{reference_seconds / seconds:.1f}×" if scans == 70 else ""
        rows.append(
            (f"{scans} × {points:,}", "`ratio_maps`", f"{seconds:.2f}", speedup, f"{peak:.0f}")
        )
    print_table(["Scans × wavenumbers", "All four maps by", "Seconds", "Speedup", "Peak MB"], rows)


def _encode_asdf_number(number: int, letters: str) -> str:
    """`letters` stand for the first digits 0 to 9 and then -1 to -9."""
    digits = str(abs(number))
    return letters[int(digits[0]) + 9 * (number < 0)] + digits[1:]


def _encode_dif_line(counts: np.ndarray) -> str:
    steps = (_encode_asdf_number(step, "%JKLMNOPQRjklmnopqr") for step in np.diff(counts))
    return _encode_asdf_number(counts[0], "@ABCDEFGHIabcdefghi") + "".join(steps)


def make_file_texts(points: int) -> dict[str, str]:
    spectrum = simulate_films(10, points, 700, 1900)[0].iloc[0]
    columns = spectrum.to_csv(header=False, float_format="%.6f")
    counts = np.rint(spectrum.to_numpy() * 1e6).astype(int)
    x_by_start = {start: f"{spectrum.index[start]:.2f}" for start in range(0, points - 1, 10)}
    jcamp = (
        f"##TITLE=film\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n##YFACTOR=1E-6\n##FIRSTX=700\n"
        f"##LASTX=1900\n##NPOINTS={points}\n##XYDATA=(X++(Y..Y))\n{{}}\n##END=\n"
    )
    jasco = f"XUNITS,1/CM\nYUNITS,ABSORBANCE\nNPOINTS,{points}\nXYDATA\n{columns}"
    return {
        "Two columns": columns,
        "JASCO, decimal commas": jasco.replace(",", "\t").replace(".", ","),
        "JCAMP-DX, plain": jcamp.format(
            "\n".join(
                " ".join(map(str, [x, *counts[start : start + 10]]))
                for start, x in x_by_start.items()
            )
        ),
        "JCAMP-DX, compressed": jcamp.format(
            "\n".join(
                x + _encode_dif_line(counts[start : start + 11]) for start, x in x_by_start.items()
            )
        ),
    }


def time_table_reading(scans: int, wide: bool) -> tuple[float]:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        if wide:
            simulate_films(scans, TYPICAL_POINT_COUNT)[0].to_csv(
                path, index=False, float_format="%.6f"
            )
        else:
            Path(directory, "scan.csv").write_text(
                make_file_texts(TYPICAL_POINT_COUNT)["Two columns"]
            )
            path.write_text("file,sample\n" + "scan.csv,a\n" * scans)
        return (time_call(lambda: read_absorbances(read_table(path, as_text=True), directory))[0],)


def print_readers_table() -> None:
    times: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as directory:
        for points in (TYPICAL_POINT_COUNT, 10 * TYPICAL_POINT_COUNT):
            for file_format, text in make_file_texts(points).items():
                Path(directory, "scan").write_text(text)
                best = min(time_call(read_spectrum, Path(directory, "scan"))[0] for _ in range(3))
                times.setdefault(file_format, []).append(f"{1000 * best:.1f}")
    header = [
        "One file",
        f"{TYPICAL_POINT_COUNT:,} points, ms",
        f"{10 * TYPICAL_POINT_COUNT:,} points, ms",
    ]
    print_table(header, ([file_format, *row] for file_format, row in times.items()))
    print_table(
        [f"A table, {TYPICAL_POINT_COUNT:,} points a scan", "70 scans", "700 scans"],
        (
            [
                file_format,
                *(
                    "{:.2f} s, {:.0f} MB".format(*run_in_subprocess(time_table_reading, n, wide))
                    for n in (70, 700)
                ),
            ]
            for file_format, wide in {"Of files": False, "Wide": True}.items()
        ),
    )


def time_model(name: str, scans: int, points: int) -> tuple[str, str]:
    frame, y = simulate_films(scans, points)
    fit_seconds, model = time_call(make_model(name).fit, frame, y)
    return f"{fit_seconds:.2f}", f"{time_call(model.predict, frame)[0]:.3f}"


def print_models_table() -> None:
    rows = []
    for name in SPECTRAL_MODELS:
        for scans, points in [(70, 1001), (700, 1001), (70, 10_001)]:
            *times, peak = run_in_subprocess(time_model, name, scans, points)
            rows.append([f"`{name}`", f"{scans} × {points:,}", *times, f"{peak:.0f}"])
    print_table(["Model", "Scans × wavenumbers", "Fit, s", "Predict, s", "Peak MB"], rows)


def main() -> None:
    os.environ["TQDM_DISABLE"] = "1"
    tables = {
        "maps": print_maps_table,
        "readers": print_readers_table,
        "models": print_models_table,
    }
    if unknown := set(sys.argv[1:]) - set(tables):
        sys.exit(f"Unknown table {', '.join(unknown)}. The tables are: {', '.join(tables)}.")
    for name in sys.argv[1:] or tables:
        tables[name]()


if __name__ == "__main__":
    main()
