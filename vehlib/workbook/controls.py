"""The controls of an explorer. Each builds its widget, checks a value, and says what it is set to."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any

import ipywidgets as widgets
from traitlets import CFloat

from vehlib.errors import InputError
from vehlib.parameters import suggest

LOOK = {"style": {"description_width": "170px"}, "layout": {"width": "430px"}}


def _described(label: str) -> dict[str, Any]:
    """A label as text. Jupyter would set what lies between two dollar signs as maths, unless a tag parts them."""
    description = html.escape(label, quote=False).replace("$", "<span>&#36;</span>")
    return {"description": description, "description_allow_html": True, "tooltip": label}


class _QuietSlider(widgets.FloatSlider):
    """Sends no echo of each move, which the browser would have to read before the picture."""

    value = CFloat().tag(sync=True, echo_update=False)


@dataclass(frozen=True)
class Slider:
    """A number from ``low`` to ``high`` that starts at ``value``. The default step is a power of ten."""

    label: str
    low: float
    high: float
    value: float
    step: float | None = None

    def widget(self) -> widgets.FloatSlider:
        """Build the control."""
        if not self.low <= self.value <= self.high or self.low == self.high:
            raise InputError(f"Slider {self.label!r}: give low, high and then a starting value between the two.")
        step = self.step or 10.0 ** math.floor(math.log10((self.high - self.low) / 20))
        decimals = max(0, -int(Decimal(f"{step:g}").as_tuple().exponent))
        scale = {"min": self.low, "max": self.high, "step": step, "readout_format": f".{decimals}f"}
        return _QuietSlider(self.value, **scale, **_described(self.label), **LOOK)

    def check(self, value: Any) -> None:
        """Refuse a value that the widget would clip or not take."""
        if not (isinstance(value, Real) and self.low <= float(value) <= self.high):
            raise InputError(f"give a number from {self.low:g} to {self.high:g}, not {value!r}.")

    def setting(self, widget: widgets.FloatSlider) -> str:
        """The widget's value, as text."""
        return f"{widget.value:g}"


@dataclass(frozen=True)
class Choice:
    """A dropdown of ``options``, or of labels mapped to options. It starts at ``value``, or else at the first."""

    label: str
    options: Sequence[Any] | Mapping[str, Any]
    value: Any = None

    @property
    def _pairs(self) -> list[tuple[str, Any]]:
        """Labels and options. Left to itself, ipywidgets would take an option such as (0.8, 0.2) for such a pair."""
        pairs = self.options.items() if isinstance(self.options, Mapping) else ((each, each) for each in self.options)
        return [(str(label), option) for label, option in pairs]

    def widget(self) -> widgets.Dropdown:
        """Build the control."""
        start = {}
        if self.value is not None:
            self.check(self.value)
            start["value"] = self.value
        return widgets.Dropdown(options=self._pairs, **start, **_described(self.label), **LOOK)

    def check(self, value: Any) -> None:
        """Refuse a value that is no option."""
        options = [option for _, option in self._pairs]
        if value not in options:
            raise InputError(f"there is no option {value!r}. {suggest(value, list(map(str, options)))}")

    def setting(self, widget: widgets.Dropdown) -> str:
        """The widget's value, as text."""
        return widget.label


@dataclass(frozen=True)
class Toggle:
    """A box to tick."""

    label: str
    value: bool = False

    def widget(self) -> widgets.Checkbox:
        """Build the control."""
        return widgets.Checkbox(self.value, indent=False, layout={"width": "213px"}, **_described(self.label))

    def check(self, value: Any) -> None:
        """Refuse anything but True and False."""
        if not isinstance(value, bool):
            raise InputError(f"give True or False, not {value!r}.")

    def setting(self, widget: widgets.Checkbox) -> str:
        """The widget's value, as text."""
        return "on" if widget.value else "off"
