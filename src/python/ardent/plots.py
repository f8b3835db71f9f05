"""Plots with matplotlib, which is imported only when one is asked for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ardent.tables import texts

try:
    from matplotlib import colormaps, pyplot
    from matplotlib.figure import Figure
except ImportError as why:
    raise ImportError("plot needs matplotlib: pip install matplotlib. report() needs nothing more") from why

IN_USE, SWITCHED_OFF = "#0072B2", "#BBBBBB"
MOST_GROUPS, MOST_BARS = 20, 30


def _plain(text: Any) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return str(text).replace("$", r"\$")


def _show_once(figure: Figure) -> None:
    """A notebook would show a cell's last value, and then every open figure."""
    def show() -> None:
        from IPython.display import display
        delattr(figure, "_ipython_display_")
        pyplot.close(figure)
        display(figure)

    setattr(figure, "_ipython_display_", show)


def figure_of(panels: int) -> tuple[Figure, Any]:
    figure, axes = pyplot.subplots(1, panels, figsize=(5.5 * panels, 3.6), squeeze=False, layout="constrained")
    if "inline" in pyplot.get_backend():
        _show_once(figure)
    return figure, axes[0]


def label_values(texts: Any, name: str) -> Any:
    """A model's labels are all text, and empty where missing."""
    column = pd.Series(texts, name=name)
    column = column.mask(column == "")
    numbers = pd.to_numeric(column, errors="coerce")
    return numbers if numbers.count() == column.count() and numbers.nunique() > MOST_GROUPS else column


def in_order(color: Any, index: Any) -> Any:
    """By name, where the series has the rows' names; else by position."""
    own, wanted = pd.Index(texts(color.index)), pd.Index(texts(index))
    if own.equals(wanted) or not wanted.isin(own).all():
        return color
    if not own.is_unique:
        raise ValueError("color has the rows' names in another order, and they repeat: give it in the rows' order")
    return color.iloc[own.get_indexer(wanted)]


def _scatter_groups(axes: Any, x: Any, y: Any, color: Any, style: dict[str, Any]) -> None:
    """The commonest groups, in their natural order. The others are grey."""
    groups = list(color.value_counts().head(MOST_GROUPS).loc[lambda counts: counts > 0].index)
    if isinstance(color.dtype, pd.CategoricalDtype):
        groups = [group for group in color.cat.categories if group in groups]
    else:
        leading = pd.to_numeric(pd.Series(groups, dtype=str).str.extract(r"^(\d+\.?\d*)")[0]).fillna(np.inf)
        groups = [group for _, _, group in sorted(zip(leading, map(str, groups), groups))]
    rest = ~color.isin(groups).to_numpy(dtype=bool)
    axes.scatter(x[rest], y[rest], color=SWITCHED_OFF, **style)
    palette = colormaps["tab10" if len(groups) <= 10 else "tab20"]
    members = [color.isin([group]).to_numpy(dtype=bool) for group in groups]
    marks = [axes.scatter(x[rows], y[rows], color=palette(place), **style) for place, rows in enumerate(members)]
    axes.legend(marks, map(_plain, groups), title=_plain(color.name or ""), frameon=False, fontsize="small",
                loc="upper left", bbox_to_anchor=(1, 1), markerscale=6 / np.sqrt(style["s"]))


def draw_embedding(axes: Any, embedding: Any, headings: Sequence[str], color: Any) -> None:
    """The two strongest dimensions, on one scale; a lone one goes against the row number."""
    rows, dims = embedding.shape
    axes.set_title("Embedding")
    if dims == 0:
        axes.text(0.5, 0.5, "No dimension is in use.", ha="center", transform=axes.transAxes)
        axes.set_axis_off()
        return
    x, y = embedding[:, 0], embedding[:, 1] if dims > 1 else np.arange(rows)
    axes.set(xlabel=headings[0], ylabel=headings[1] if dims > 1 else "row")
    if dims > 1:
        axes.set_aspect("equal", adjustable="datalim")
    style = dict(s=float(np.clip(15000 / rows, 1, 25)), linewidths=0, rasterized=rows > 5000)
    if color is None:
        axes.scatter(x, y, color=IN_USE, **style)
        return
    color = pd.Series(color)
    if len(color) != rows:
        raise ValueError(f"color has {len(color)} values, but the embedding has {rows} rows")
    if color.dtype.kind == "f" or (color.dtype.kind in "iu" and color.nunique() > MOST_GROUPS):
        marks = axes.scatter(x, y, c=color.to_numpy(dtype=float, na_value=np.nan), plotnonfinite=True,
                             cmap=colormaps["viridis"].with_extremes(bad=SWITCHED_OFF), **style)
        axes.figure.colorbar(marks, ax=axes, label=_plain(color.name or ""))
    else:
        _scatter_groups(axes, x, y, color, style)


def draw_bars(axes: Any, heights: Any, names: Sequence[str], active: Any, title: str, what: str, unit: str,
              order: Any = None) -> None:
    """In that `order`, or else highest first and those that are switched off last. Those are grey."""
    order = (np.argsort(-np.where(active, heights, 0), kind="stable") if order is None else order)[:MOST_BARS]
    axes.bar(range(len(order)), heights[order], color=[IN_USE if active[place] else SWITCHED_OFF for place in order])
    shown = [_plain(names[place]) for place in order]
    axes.set_xticks(range(len(order)), shown, rotation=90 if sum(map(len, shown)) > 40 else 0)
    axes.set(title=f"{title}: {int(np.sum(active))} of {len(active)} in use", ylabel=unit,
             xlabel=what if len(order) == len(heights) else f"{what}: the first {MOST_BARS}")
