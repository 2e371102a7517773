"""Under nbval, each chapter gets two more cells, so that one execution checks its numbers and tries its controls."""

import inspect
import itertools
import signal

import pytest
from nbformat.v4 import new_code_cell

QUIET = "import logging; logging.getLogger('vehlib').addHandler(logging.NullHandler()); del logging"
"""The notice of compilation is no output of the chapter."""

# A shell starts background jobs with Ctrl-C ignored, and the tests of interrupts would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


def drive_explorers():
    """Run in the chapter's kernel: move each control to its ends, or through its options."""
    import gc

    from vehlib.workbook.explorer import Explorer

    faults, moves = [], 0
    for explorer in [thing for thing in gc.get_objects() if issubclass(type(thing), Explorer)]:
        for name, control in explorer.controls.items():
            is_choice = hasattr(control, "options")
            trait = "index" if is_choice else "value"
            start, picture = getattr(control, trait), explorer.canvas.layers()
            ends = (control.min, control.max) if hasattr(control, "min") else (False, True)
            for position in set(range(len(control.options)) if is_choice else ends) - {start}:
                setattr(control, trait, position)
                moves += 1
                # The garage has settings that rightly change nothing, such as the law that the tire already has.
                if explorer.error or (explorer.canvas.layers() == picture and type(explorer) is Explorer):
                    place = f"{explorer.function.__name__}: {name} at {position}"
                    faults.append(f"{place}: {explorer.error or 'the picture is unchanged'}")
            setattr(control, trait, start)
    if faults or not moves:
        raise AssertionError(faults or "The chapter has no control to move.")


def _extra_cell(like, name, source):
    options = like.options.copy()
    options.clear()  # every option off: the cell must run, and its output is not compared
    return type(like).from_parent(like.parent, name=name, cell_num=-1, cell=new_code_cell(source), options=options)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Put the two cells round each chapter's own."""
    collected = []
    for path, group in itertools.groupby(items, lambda item: item.path):
        cells = list(group)
        if path.match("[0-9][0-9]_*.ipynb"):
            drive = f"{inspect.getsource(drive_explorers)}\ndrive_explorers()"
            cells = [_extra_cell(cells[0], "Start", QUIET), *cells, _extra_cell(cells[0], "Controls", drive)]
        collected += cells
    items[:] = collected
