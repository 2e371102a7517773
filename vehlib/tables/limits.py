"""How large a table may be."""

from vehlib.errors import InputError

MAX_BYTES = 1_000_000_000
"""The largest table, on disk or unpacked. An hour of 100 channels at 100 Hz is 0.3 GB."""


def check_size(size: float) -> None:
    """Refuse data of `size` bytes if that is past the limit."""
    if size > MAX_BYTES:
        raise InputError(f"holds more than {MAX_BYTES / 1e9:g} GB. Export fewer channels, or a shorter stretch.")


def check_cells(rows: int, columns: int) -> None:
    """Refuse a table that is too large in memory, where an empty cell takes as much as a number."""
    if 8 * rows * columns > MAX_BYTES:
        size = f"{rows:,} rows of {columns:,} columns, which is more than {MAX_BYTES / 1e9:g} GB"
        raise InputError(f"reaches over {size}. Delete any stray cells, or export fewer channels.")
