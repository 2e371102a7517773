"""Cubics through a table that never overshoot it (PCHIP, by Fritsch and Butland).

They equal those of ``scipy.interpolate.PchipInterpolator``, whose import would be a quarter of vehlib's start.
"""

import numpy as np


def pchip(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Each piece's coefficients in a column, highest power first, and the slope at the last point."""
    width = np.diff(x)
    chord = np.diff(y) / width
    slope = np.full(len(x), chord[0])
    if len(chord) > 1:
        # A weighted harmonic mean of the chords on either side, or flat where they differ in sign.
        left, right = 2 * width[1:] + width[:-1], width[1:] + 2 * width[:-1]
        product, mean = chord[:-1] * chord[1:], (left * chord[1:] + right * chord[:-1]) / (left + right)
        slope[1:-1] = np.divide(product, mean, out=np.zeros(len(mean)), where=product > 0)
        slope[0], slope[-1] = _end_slope(width, chord), _end_slope(width[::-1], chord[::-1])
    bend = (slope[:-1] + slope[1:] - 2 * chord) / width
    return np.array([bend / width, (chord - slope[:-1]) / width - bend, slope[:-1], y[:-1]]), float(slope[-1])


def _end_slope(width: np.ndarray, chord: np.ndarray) -> float:
    """That of the parabola through three points, held between none and three times the first chord's."""
    parabola = chord[0] + (chord[0] - chord[1]) * width[0] / (width[0] + width[1])
    return float(np.clip(parabola, min(3 * chord[0], 0.0), max(3 * chord[0], 0.0)))
