"""Users' paths, and the bundled data and notebooks: inside the package in a wheel, beside it in a checkout."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
DATA = ROOT / "data"
NOTEBOOKS = ROOT / "notebooks"


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user types it, in which ``~`` is the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def is_file(path: Path) -> bool:
    """Whether there is such a file, for any text at all."""
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises on an over-long name
