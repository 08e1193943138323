"""The format of ``records/<notebook>.json``, and the paths of a notebook's result files."""

from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict


class FigureRecord(BaseModel):
    """A saved figure: its file name, its caption, and whether the report shows it."""

    name: str
    caption: str = ""
    key: bool = False


class RunRecord(BaseModel):
    """How a notebook was run. `Study` writes the first six fields, and the runner the rest.

    Attributes
    ----------
    notebook : str
        The name of the study.
    parameters : dict
        The value of each parameter.
    versions : dict of str to str
        The version of each library.
    checksums : dict of str to str
        The checksum of each data set and user file.
    data : dict of str to str
        The kind of each data set and user file, such as ``"practice"``.
    figures : list of FigureRecord
        The files in ``figures/``.
    title : str
        The notebook's first heading.
    file : str
        The name of the executed notebook, or an empty string if Jupyter ran it.
    page : str
        The name of its HTML page, or an empty string.
    seconds : float
        The elapsed time.
    finished_at : datetime.datetime or None
        When the notebook finished.
    error : str
        The exception that stopped the notebook, or an empty string.
    failed_rerun : RunRecord or None
        A later run that failed, and so didn't replace these results.
    """

    model_config = ConfigDict(extra="allow", ser_json_inf_nan="constants")

    notebook: str
    parameters: dict[str, object] = {}
    versions: dict[str, str] = {}
    checksums: dict[str, str] = {}
    data: dict[str, str] = {}
    figures: list[FigureRecord] = []
    title: str = ""
    file: str = ""
    page: str = ""
    seconds: float = 0.0
    finished_at: datetime | None = None
    error: str = ""
    failed_rerun: RunRecord | None = None

    @property
    def profile(self) -> object:
        """The value of the parameter `profile`, or None."""
        return self.parameters.get("profile")

    @property
    def uses_practice_data(self) -> bool:
        """Whether any data set was replaced by practice data."""
        return "practice" in self.data.values()

    def to_json(self) -> bytes:
        """Return the content of the record's file."""
        return self.model_dump_json(indent=1, ensure_ascii=True, fallback=str).encode()


def get_record_path(output_directory: Path, name: str) -> Path:
    """Return the path of the record of the notebook `name`."""
    return output_directory / "records" / f"{name}.json"


def list_result_paths(
    output_directory: Path, name: str, record: RunRecord | None = None
) -> list[Path]:
    """Return the paths of a notebook's record, claims and scores, and of `record`'s figures."""
    paths = [get_record_path(output_directory, name)]
    paths += [output_directory / kind / f"{name}.csv" for kind in ("claims", "scores")]
    for figure in record.figures if record else ():
        path = output_directory / "figures" / Path(figure.name).name
        paths += [path, path.with_suffix(".pdf")]
    return paths
