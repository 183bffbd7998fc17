"""The audit's plots."""

import pandas as pd
from matplotlib.figure import Figure

_MOST_BARS = 25


def audit_figure(categories: pd.DataFrame, sizes: pd.Series) -> Figure:
    largest = sizes.nlargest(_MOST_BARS).index[::-1]
    figure = Figure((16, 5 + 0.18 * len(largest)), layout="constrained")
    ratios = [2 + 0.18 * len(largest), 3]
    bars, dots = figure.subplots(2, len(categories.columns), height_ratios=ratios)
    for name, above, below in zip(categories.columns, bars, dots, strict=True):
        colour = "tab:orange" if name == "calibrated" else "tab:blue"
        above.barh(range(len(largest)), categories.loc[largest, name], color=colour)
        above.set(title=name.replace("_", "-").title(), yticks=[], ymargin=0.01)
        below.scatter(sizes, categories[name], s=16, color=colour, alpha=0.7)
        below.set(xscale="log", xlabel="Items visited in the category")
        below.set_ylim(bottom=0)
    labels = [str(label)[:30] for label in largest]
    bars[0].set_yticks(range(len(largest)), labels, parse_math=False)
    title = "Diversity of each category's audience"
    if len(sizes) > len(largest):
        title += f" (bars: the {len(largest)} largest of {len(sizes):,})"
    figure.suptitle(title)
    return figure
