"""The look that every figure shares."""

from typing import Any

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#767676"

STYLE: dict[str, Any] = {
    # A word such as `$5 or $6` is not a formula.
    "text.parse_math": False,
    # Text stays text: it can be searched, and the viewer's fonts cover every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "nearword",
    "pdf.fonttype": 42,
    "savefig.dpi": 200,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
}
