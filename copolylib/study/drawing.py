"""Drawings of repeat units, substructures and chains."""

import textwrap
from collections.abc import Mapping
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem.Draw import rdMolDraw2D

from copolylib.polymers import load_monomer_table
from copolylib.study.plots import PALETTE, make_panels

_NAME_WIDTH = 24
_HIGHLIGHT_COLOR = (1.0, 0.82, 0.45)


def draw_molecule(
    axis: Axes, smiles: str, title: str = "", substructure: int | None = None
) -> None:
    """Draw a repeat unit or a molecule.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    smiles : str
        The structure.
    title : str, default=""
        Plain text.
    substructure : int, optional
        A Morgan substructure id, whose first occurrence is highlighted.
    """
    structure = Chem.MolFromSmiles(smiles)
    atoms, bonds = [], []
    if substructure is not None:
        additional_output = rdFingerprintGenerator.AdditionalOutput()
        additional_output.AllocateBitInfoMap()
        generator = rdFingerprintGenerator.GetMorganGenerator(radius=6)
        generator.GetSparseCountFingerprint(structure, additionalOutput=additional_output)
        center, radius = additional_output.GetBitInfoMap()[substructure][0]
        atoms, bonds = [center], list(Chem.FindAtomEnvironmentOfRadiusN(structure, radius, center))
    drawer = rdMolDraw2D.MolDraw2DCairo(480, 320)
    options = drawer.drawOptions()
    options.setHighlightColour(_HIGHLIGHT_COLOR)
    options.useAvalonAtomPalette()
    options.bondLineWidth = 3
    options.minFontSize = 28
    options.fixedBondLength = 55
    rdMolDraw2D.PrepareAndDrawMolecule(
        drawer, structure, highlightAtoms=atoms, highlightBonds=bonds
    )
    drawer.FinishDrawing()
    axis.imshow(plt.imread(BytesIO(drawer.GetDrawingText())))
    axis.set_title(title, fontsize=9.5, parse_math=False)
    # Aligns the titles of a row whose panels differ in width.
    axis.set_anchor("N")
    axis.set_axis_off()


def draw_units(units: Mapping[str, str], columns: int = 6) -> Figure:
    """Draw repeat units in a grid.

    Parameters
    ----------
    units : mapping of str to str
        The title for each SMILES.
    columns : int, default=6
        The most units in a row.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    figure, axes = make_panels(len(units), columns, size=(1.95, 1.7), letters=False)
    for axis, (smiles, title) in zip(axes, units.items(), strict=True):
        draw_molecule(axis, smiles, title)
    return figure


def find_common_units(frame: pd.DataFrame, count: int) -> pd.DataFrame:
    """Find the repeat units that occur in the most rows of a table.

    Parameters
    ----------
    frame : pandas.DataFrame
        A table of copolymers, with standard column names.
    count : int
        The most units to return.

    Returns
    -------
    pandas.DataFrame
        Indexed by SMILES, with the columns `name` (empty if there is none) and `row_count`.
    """
    occurrences = []
    for column in frame.filter(regex="^smiles_[a-z]$"):
        slot = column.removeprefix("smiles_")
        units = pd.DataFrame({"unit": frame[column], "name": frame.get(f"name_{slot}", "")})
        occurrences.append(units[frame[f"fraction_{slot}"] > 0].fillna(""))
    units = pd.concat(occurrences).groupby("unit")["name"].agg(name="first", row_count="size")
    return units.nlargest(count, "row_count")


def get_chemical_name(smiles: str, name: str = "") -> str:
    """Return the name under which a figure shows a repeat unit.

    Parameters
    ----------
    smiles : str
        The repeat unit.
    name : str, default=""
        The name that its table gives it.

    Returns
    -------
    str
        The monomer's full name if `name` is empty or abbreviates it, otherwise `name`.
    """
    monomers = load_monomer_table()
    candidates = [
        monomer.name for monomer in monomers.find_monomers(name) if name in monomer.aliases
    ]
    if name and not candidates:
        return name
    full_name = monomers.get_name(smiles)
    return full_name if full_name in candidates or (not name and full_name != smiles) else name


def wrap_name(name: str) -> str:
    """Break a name into at most three lines that fit above a drawn unit.

    Parameters
    ----------
    name : str
        A chemical name.

    Returns
    -------
    str
        The lines. A longer name ends in an ellipsis.
    """
    return textwrap.fill(name, _NAME_WIDTH, max_lines=3, placeholder="…")


def format_unit_titles(units: pd.DataFrame) -> dict[str, str]:
    """Format the titles for `draw_units`.

    Parameters
    ----------
    units : pandas.DataFrame
        The result of `find_common_units`.

    Returns
    -------
    dict of str to str
        For each SMILES, its name and its number of rows.
    """
    titles = {}
    for smiles, name, row_count in units.itertuples():
        noun = "row" if row_count == 1 else "rows"
        title = wrap_name(get_chemical_name(smiles, str(name)))
        titles[str(smiles)] = f"{title}\n{row_count:,} {noun}".strip()
    return titles


def draw_chains(axis: Axes, chains: Mapping[str, np.ndarray]) -> None:
    """Draw each chain as a row of beads, with monomer A in the palette's first color.

    Parameters
    ----------
    axis : matplotlib.axes.Axes
        The axis to draw on.
    chains : mapping of str to numpy.ndarray
        The monomer index at each position, for each label.
    """
    for row, chain in enumerate(chains.values()):
        colors = np.array(PALETTE)[chain % len(PALETTE)]
        size = min(90, (520 / len(chain)) ** 2)
        axis.scatter(np.arange(1, len(chain) + 1), np.full(len(chain), row), s=size, c=colors, lw=0)
    axis.set_yticks(range(len(chains)), list(chains))
    axis.set(xlabel="Position in the chain", ylim=(len(chains) - 0.4, -0.6), xmargin=0.01)
    axis.tick_params(left=False)
    axis.spines["left"].set_visible(False)
