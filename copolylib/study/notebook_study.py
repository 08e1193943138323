"""One run of one notebook: the data that it loads, and the results that it writes."""

import hashlib
import html
import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, Image, Markdown, display
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

from copolylib import datasets
from copolylib.errors import InputError
from copolylib.evaluation import Estimate
from copolylib.files import write_atomically
from copolylib.models import NETWORKS, make_model
from copolylib.study import plots
from copolylib.study.claims import Claim, load_claims
from copolylib.study.ledger_rows import REFERENCE_RUN, make_ledger_row, summarize_ledger
from copolylib.study.own_data import read_own_table
from copolylib.study.parameters import StudyParameters
from copolylib.study.protocol_changes import has_changed_protocol
from copolylib.study.provenance import Provenance, get_data_kind
from copolylib.study.records import StudyRecord
from copolylib.study.reference import read_reference_scores
from copolylib.study.run_record import FigureRecord
from copolylib.study.scores import melt_scores, pivot_scores
from copolylib.study.tao_protocol import get_published_settings

logger = logging.getLogger(__name__)


def _validate_file_stem(parameter: str, value: str) -> str:
    if not re.fullmatch(r"\w[\w .-]*", value):
        raise InputError(
            f"{parameter} becomes part of a file name, so it may hold only letters, digits, "
            f"spaces, dots, hyphens and underscores; got {value!r}."
        )
    return value


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&$!~|])", r"\\\1", text)


class Study:
    """Loads a notebook's data, and records its figures, scores and claims.

    Parameters
    ----------
    notebook : str
        The name under which the results are saved. Any name will do.
    parameters : StudyParameters
        The notebook's parameters, usually from `StudyParameters.bind`.

    Examples
    --------
    >>> parameters = StudyParameters.bind(globals())
    >>> study = Study("my_study", parameters)
    """

    def __init__(self, notebook: str, parameters: StudyParameters) -> None:
        if not hasattr(parameters, "model_dump"):
            raise InputError(
                f"parameters must be StudyParameters; got {type(parameters).__name__}. Write "
                "Study(name, StudyParameters.bind(globals())), as in the shipped notebooks."
            )
        self.notebook = _validate_file_stem("notebook", notebook)
        self.parameters = parameters
        self._record = StudyRecord(notebook)
        # The kind of data of each experiment whose scores were read from the reference run.
        self._reference_kinds: dict[str, str] = {}
        plots.use_style()
        # Fits run in parallel, so each is limited to one BLAS thread.
        threadpool_limits(1)

    @property
    def output_directory(self) -> Path:
        """The directory that the parameter `out` names."""
        return Path(self.parameters.out).expanduser()

    def make_network(self, name: str, **settings: object) -> BaseEstimator:
        """Make one of Tao's networks with the notebook's parameters.

        As in the paper, it keeps the table's cuts and monomer order, ignores stereochemistry, and
        draws one chain per row.

        Parameters
        ----------
        name : {"ffnn", "cnn", "rnn", "fusion"}
            The network.
        **settings
            Settings for `make_model`, which override the notebook's parameters.

        Returns
        -------
        sklearn.base.BaseEstimator
            The unfitted regressor.
        """
        defaults: dict[str, object] = {"canonical": False, "stereo": False}
        if name != "ffnn":
            defaults["chains"] = 1
        settings = defaults | self._get_network_parameters(name) | settings
        return make_model(name, self.parameters.seed, **settings)

    def make_published_network(
        self, name: str, dataset: str, target: str | None = None, **settings: object
    ) -> BaseEstimator:
        """Make a network that encodes its rows and trains as the authors' did.

        Parameters
        ----------
        name : {"ffnn", "cnn", "rnn", "fusion"}
            The network.
        dataset : str
            The data set whose script to follow.
        target : str, optional
            The target column, as in `tao_protocol.get_published_settings`.
        **settings
            Settings for `make_model`. They override the notebook's parameters, which override the
            published settings.

        Returns
        -------
        sklearn.base.BaseEstimator
            The unfitted regressor.
        """
        published = get_published_settings(name, dataset, target)
        settings = published | self._get_network_parameters(name) | settings
        return make_model(name, self.parameters.seed, **settings)

    def _get_network_parameters(self, network: str) -> dict[str, object]:
        names = ["epochs", "radius", "max_features"]
        names += [] if network == "ffnn" else ["chain_length"]
        values = {name: getattr(self.parameters, name, None) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    def make_models(self, *names: str) -> dict[str, BaseEstimator]:
        """Make models: Tao's networks by `make_network`, and others with their defaults.

        Parameters
        ----------
        *names : str
            Names that `make_model` accepts.

        Returns
        -------
        dict
            The unfitted regressors, by name.
        """
        seed = self.parameters.seed
        return {
            name: self.make_network(name) if name in NETWORKS else make_model(name, seed)
            for name in names
        }

    def load_dataset(self, name: str) -> pd.DataFrame:
        """Load a data set from the notebook's `source`, and display its kind and credit.

        Parameters
        ----------
        name : str
            A key of `copolylib.datasets.DATASETS`.

        Returns
        -------
        pandas.DataFrame
            The rows, with their kind in ``attrs["data"]``.
        """
        source = self.parameters.source
        if source == "local":
            name, source = datasets.resolve_local_source(name)
        frame = datasets.load_dataset(name, source, show_notice=False)
        dataset, kind = datasets.DATASETS[name], get_data_kind(frame)
        self._record.data_kinds[name] = kind
        if kind == "practice":
            self._record.checksums.pop(name, None)
            description = "Made up by a rule: these numbers say nothing about real polymers."
        else:
            self._record.checksums[name] = datasets.get_checksum(name)
            description = f"{dataset.description}. Source: {dataset.credit}. {dataset.notice}"
        display(Markdown(f"**`{name}`: {kind} data**, {len(frame):,} rows. {description}"))
        return frame

    def load_own_table(self, *columns: str) -> pd.DataFrame | None:
        """Load the file that the parameter `table` names.

        Parameters
        ----------
        *columns : str
            The numeric columns that the notebook needs. Rows with a gap in one are left out.

        Returns
        -------
        pandas.DataFrame or None
            The complete rows, or None if there is no `table`.
        """
        path = getattr(self.parameters, "table", None)
        if not path:
            return None
        frame, dropped_count = read_own_table(path, columns)
        self.record_file(path)
        print(
            f"Your own table: {len(frame):,} rows, after leaving out {dropped_count:,} with gaps."
        )
        return frame

    def load_table_or_dataset(self, name: str, *columns: str) -> pd.DataFrame:
        """Load the user's `table` if there is one, and otherwise a data set.

        Parameters
        ----------
        name : str
            The data set, as in `load_dataset`.
        *columns : str
            The numeric columns that a user's table needs, as in `load_own_table`.

        Returns
        -------
        pandas.DataFrame
            The rows, with their kind in ``attrs["data"]``.
        """
        own_table = self.load_own_table(*columns)
        if own_table is not None:
            return own_table
        frame = self.load_dataset(name)
        if missing := [column for column in columns if column not in frame]:
            raise InputError(
                f"The data set {name} has no column {missing[0]!r}. The parameter target names a "
                "column of your own file, so give table too."
            )
        return frame

    def record_file(self, path: str | Path) -> None:
        """Record the checksum of a user's file.

        Parameters
        ----------
        path : str or pathlib.Path
            A file that the notebook read.
        """
        path = Path(path).expanduser()
        self._record.data_kinds[path.name] = "own"
        self._record.checksums[path.name] = hashlib.sha256(path.read_bytes()).hexdigest()

    def show_figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        data: Provenance | None,
        in_report: bool = False,
        experiment: str | Sequence[str] = (),
    ) -> None:
        """Save and display a figure, stamped with its kind of data unless that is original or own.

        Parameters
        ----------
        figure : matplotlib.figure.Figure
            The figure. It is closed afterwards.
        name : str
            The end of its file name.
        caption : str
            Plain text.
        data : pandas.DataFrame, str, list or None
            The tables that it shows, or their kinds. None is for a figure that shows no data.
        in_report : bool, default=False
            Whether the first page of the report shows it.
        experiment : str or sequence of str, optional
            The experiments that it shows. One that was read from the reference run is stamped so.
        """
        kind, is_reference = self._resolve_provenance("own" if data is None else data, experiment)
        labels = [] if kind in ("original", "own") else [f"{kind} data"]
        labels += [REFERENCE_RUN] if is_reference else []
        if labels:
            plots.stamp_figure(figure, ", ".join(labels))
        file_name = f"{self.notebook}_{_validate_file_stem('name', name)}.png"
        path = self.output_directory / "figures" / file_name
        # A second rendering would add half to the figures' time in tests.
        suffixes = [".png"] if self.parameters.profile == "smoke" else [".png", ".pdf"]
        for suffix in suffixes:
            with write_atomically(path.with_suffix(suffix)) as temporary_path:
                plots.save_figure(figure, temporary_path)
        plt.close(figure)
        figures = self._record.figures
        figures[file_name] = FigureRecord(
            name=file_name, caption=_escape_markdown(caption), key=in_report
        )
        label = f"<strong>Figure {list(figures).index(file_name) + 1}.</strong>"
        display(
            Image(path.read_bytes(), alt=caption, retina=True),
            # The class keeps MathJax from typesetting a caption that holds two dollar signs.
            HTML(f'<p class="mathjax_ignore tex2jax_ignore">{label} {html.escape(caption)}</p>'),
        )

    def record_scores(self, experiment: str, scores: pd.DataFrame, data: Provenance) -> None:
        """Record a table of scores, which `copolylib sweep` gathers.

        Parameters
        ----------
        experiment : str
            Its name. A later call with the same name replaces it.
        scores : pandas.DataFrame
            The columns `model`, `split`, optionally `condition`, and one column per metric.
        data : pandas.DataFrame, str or list
            The tables that the scores rest on, or their kinds.
        """
        self._record.scores[experiment] = melt_scores(scores, experiment, get_data_kind(data))

    def run_experiment(
        self,
        name: str,
        compute_scores: Callable[[], pd.DataFrame],
        data: Provenance,
        side_test: bool = False,
    ) -> pd.DataFrame:
        """Compute and record a table of scores, or read a side test's from the reference run.

        Parameters
        ----------
        name : str
            The name of the experiment.
        compute_scores : callable
            Returns the columns `model`, `split`, optionally `condition`, and one per metric.
        data : pandas.DataFrame, str or list
            The tables that the scores rest on, or their kinds.
        side_test : bool, default=False
            Whether the reference run's scores stand in when the parameter `side_tests` is false.
            They never do for a user's own table.

        Returns
        -------
        pandas.DataFrame
            The scores, with each metric as floats.
        """
        self._reference_kinds.pop(name, None)
        has_own_data = "own" in (get_data_kind(data), *self._record.data_kinds.values())
        if side_test and not has_own_data and not getattr(self.parameters, "side_tests", True):
            rows = read_reference_scores(self.notebook, name)
            if not rows.empty:
                self._reference_kinds[name] = kind = rows["data"].iloc[0]
                self._record.scores.pop(name, None)
                display(
                    Markdown(
                        f"**From the reference run** ({kind} data): the scores of *{name}*. "
                        "Set `side_tests = True` to compute them with your parameters."
                    )
                )
                return pivot_scores(rows)
        self.record_scores(name, compute_scores(), data)
        return pivot_scores(self._record.scores[name])

    def _resolve_provenance(
        self, data: Provenance, experiment: str | Sequence[str]
    ) -> tuple[str, bool]:
        """Return the kind of data behind a result, and whether the reference run supplied it."""
        names = [experiment] if isinstance(experiment, str) else list(experiment)
        kinds = [self._reference_kinds.get(name, data) for name in names]
        return get_data_kind(kinds or data), not self._reference_kinds.keys().isdisjoint(names)

    def _get_claim(self, claim: Claim | str) -> Claim:
        if isinstance(claim, Claim):
            return claim
        claims = load_claims()
        if claim not in claims:
            raise InputError(f"claim must be a Claim or one of {', '.join(claims)}; got {claim!r}.")
        return claims[claim]

    def show_claims(self, *claims: Claim | str) -> None:
        """Display claims with the rules that judge them.

        Parameters
        ----------
        *claims : Claim or str
            Claims, or the ids of the papers' claims.
        """
        items = [f"- {self._get_claim(claim)._repr_markdown_()}" for claim in claims]
        display(Markdown("\n".join(items)))

    def record_claim(
        self,
        claim: Claim | str,
        estimate: Estimate | None,
        *,
        data: Provenance,
        experiment: str | Sequence[str] = (),
        obtained: str = "",
        alternatives: Sequence[Estimate] = (),
    ) -> None:
        """Judge a claim, and record its row of the ledger.

        The scope "replication" becomes "robustness" on other data than the authors', or if a
        parameter such as `epochs` changes a shipped notebook's protocol.

        Parameters
        ----------
        claim : Claim or str
            The claim, or the id of a paper's claim.
        estimate : copolylib.evaluation.Estimate or None
            The claim's statistic with its interval, or None if this run can't test it.
        data : pandas.DataFrame, str or list
            The tables that the result rests on, or their kinds. Simulated and practice data give
            the verdict "not testable".
        experiment : str or sequence of str, optional
            The experiments that it rests on. One that was read from the reference run is noted.
        obtained : str, optional
            A description of the result. By default, the statistic and its value.
        alternatives : sequence of Estimate, optional
            The statistic under other choices that the paper leaves open. The claim is "not
            reproduced" only if it fails under all of them.
        """
        claim = self._get_claim(claim)
        kind, is_reference = self._resolve_provenance(data, experiment)
        if claim.scope == "replication" and (
            kind in ("stand-in", "own")
            or (not is_reference and has_changed_protocol(self.notebook, self.parameters))
        ):
            claim = claim.model_copy(update={"scope": "robustness"})
        self._record.claims[claim.id] = make_ledger_row(
            claim,
            estimate,
            alternatives,
            notebook=self.notebook,
            obtained=obtained,
            data_kind=kind,
            profile=self.parameters.profile,
            is_reference=is_reference,
        )

    def write_ledger(self) -> pd.DataFrame | None:
        """Write the claims, the scores and the record of the run to the output directory.

        Saved results from the same parameters and data are kept, unless this run has replaced
        them. Saved results from other parameters or data are replaced once there are new ones.

        Returns
        -------
        pandas.DataFrame or None
            The saved claims, or None if there are none.
        """
        record = self._record
        record.parameters = self.parameters.model_dump()
        saved = record.read_saved(self.output_directory)
        if saved and (saved.claims or saved.scores) and not (record.claims or record.scores):
            logger.warning("No new results: these claims are those saved by an earlier run.")
            record = saved
        else:
            if saved and record.has_same_inputs(saved):
                record.merge_saved(saved)
            record.write_files(self.output_directory)
        if not record.claims:
            return None
        return summarize_ledger(record.get_claims_table(), self.parameters.profile != "paper")
