"""Open the workbook in JupyterLab."""

import filecmp
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyterlab.labapp import LabApp

from vehlib import paths
from vehlib.tables import replacing
from vehlib.workbook.chapters import chapters

DEFAULT_FOLDER = Path("vehlib-workbook")


class OwnKernel(KernelSpecManager):
    """Offers the running interpreter alone, since another ``python3`` kernel of the user's may lack vehlib."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class PromptConnection(ZMQChannelsWebsocketConnection):
    """Sends each of the kernel's messages at once. TCP would hold back every frame of a drag for up to 40 ms."""

    def connect(self) -> Any:
        """Open the connection, with Nagle's algorithm off."""
        self.websocket_handler.set_nodelay(True)
        return super().connect()


def copy_workbook(folder: Path) -> list[Path]:
    """Copy the notebooks and data that ``folder`` lacks, and return those of its files that differ and were kept."""
    kept = []
    for source in sorted([*paths.NOTEBOOKS.rglob("*"), *paths.DATA.rglob("*")]):
        name = source.relative_to(paths.ROOT)
        if source.is_dir() or any(part.startswith((".", "__")) for part in name.parts):
            continue
        target = folder / name
        if not target.exists():
            with replacing(target) as draft:  # half a copy would later pass for the user's own
                shutil.copyfile(source, draft)
        elif not filecmp.cmp(source, target, shallow=False):
            kept.append(name)
    return kept


def open_lab(folder: Path | None = None, options: Sequence[str] = ()) -> None:
    """Serve the workbook, open at its first chapter, until the user stops it.

    Parameters
    ----------
    folder
        Where the user's copy goes. By default a checkout is opened in place, and an installed package is copied to
        ``vehlib-workbook``.
    options
        Passed on to JupyterLab.
    """
    if folder is None and paths.PACKAGE.parent == paths.ROOT:
        folder = paths.ROOT
    else:
        folder = folder or DEFAULT_FOLDER
        kept = copy_workbook(folder)
        print(f"The workbook is in {folder.resolve()}", *(f"Kept your own {name}" for name in kept), sep="\n")
    first = chapters()[0].relative_to(paths.ROOT).as_posix()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # containers often have no other user
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder.resolve()}",
            f"--ServerApp.kernel_spec_manager_class={__name__}.{OwnKernel.__name__}",
            f"--ServerApp.kernel_websocket_connection_class={__name__}.{PromptConnection.__name__}",
            f"--LabApp.default_url=/lab/tree/{quote(first)}",
            *(["--allow-root"] if is_root else []),
            *options,
        ]
    )
