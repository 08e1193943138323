"""Parallel fits. TensorFlow and NumPy release the GIL, so threads suffice."""

import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from copolylib.config import get_thread_count

PROGRESS_DELAY_SECONDS = 3

_thread_state = threading.local()


def _is_worker_thread() -> bool:
    return getattr(_thread_state, "is_worker", False)


def _mark_worker_thread() -> None:
    _thread_state.is_worker = True


def make_progress_bar(total: int, label: str, unit: str) -> tqdm:
    """Make a progress bar that shows only on a terminal or in a notebook, and only for slow work.

    Parameters
    ----------
    total : int
        The number of steps.
    label : str
        The text before the bar.
    unit : str
        The name of one step.

    Returns
    -------
    tqdm.tqdm
        The bar, disabled within a task of `map_threads`.
    """
    is_interactive = sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__
    # Passing disable=False would override the user's TQDM_DISABLE.
    options = {} if is_interactive and not _is_worker_thread() else {"disable": True}
    return tqdm(
        total=total, desc=label, unit=unit, delay=PROGRESS_DELAY_SECONDS, leave=False, **options
    )


def map_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], label: str = "fitting"
) -> list[Result]:
    """Apply a function to each task, on all cores.

    Parameters
    ----------
    function : callable
        Called with one task. A nested `map_threads` within it runs serially.
    tasks : sequence
        The arguments.
    label : str, default="fitting"
        The text of the progress bar.

    Returns
    -------
    list
        The results, in the order of `tasks`.
    """
    if len(tasks) < 2 or _is_worker_thread():
        return [function(task) for task in tasks]
    pool = ThreadPoolExecutor(get_thread_count(), initializer=_mark_worker_thread)
    try:
        with make_progress_bar(len(tasks), label, "fit") as progress_bar:
            results = []
            for result in pool.map(function, tasks):
                results.append(result)
                progress_bar.update()
        return results
    finally:
        # After an error or Ctrl-C, pending tasks must not start.
        pool.shutdown(cancel_futures=True)
