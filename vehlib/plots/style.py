"""The one figure style. Curves differ in dashes as well as colour, so they survive greyscale and colour blindness."""

import contextlib
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
from matplotlib.font_manager import get_font_names
from matplotlib.rcsetup import cycler

COLORS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00")
"""From Okabe and Ito's palette, without the colours that are faint on white."""
LINESTYLES = ("-", "--", "-.", ":", (0, (7, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 3)))
GUIDE = "#666666"
"""Colour of whatever is not a result: limits, reference lines, backgrounds."""
CJK_FONTS = ("Microsoft YaHei", "Hiragino Sans GB", "Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei")
"""The usual ones of Windows, macOS and Linux, to borrow letters from. Matplotlib's own font has no Chinese."""

STYLE: dict[Any, Any] = {
    # A second round pairs them anew, for the twelve wheels of six axles.
    "axes.prop_cycle": cycler(color=2 * COLORS, linestyle=LINESTYLES + LINESTYLES[2:] + LINESTYLES[:2]),
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.07,
    "figure.constrained_layout.use": True,
    "figure.dpi": 100,
    "figure.figsize": (7.0, 3.6),
    "font.size": 10,
    "grid.color": "#E2E2E2",
    "grid.linewidth": 0.7,
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 1.8,
}
"""Matplotlib settings, for ``plt.style.use(STYLE)`` or ``with styled()``."""


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Use the style within a block, and afterwards put back only the settings that it names.

    ``rc_context`` puts back all of them. If a notebook's first figure is made inside one, that undoes the switch by
    which Jupyter shows figures, and no later one appears.
    """
    fonts = dict.fromkeys([*mpl.rcParams["font.family"], *filter(get_font_names().__contains__, CJK_FONTS)])
    settings: dict[Any, Any] = STYLE | {"font.family": list(fonts)}
    before = {name: mpl.rcParams[name] for name in settings}
    mpl.rcParams.update(settings)
    try:
        yield
    finally:
        mpl.rcParams.update(before)
