"""The one reader of users' tables, the units that they state, and safe ways to write a file.

``__init__.pyi`` lists the public names. Each is imported when it is first used, so writing a file needs no pandas.

>>> table = read_table("rig.csv")
>>> column = find_column(table, "alpha")
>>> alpha = numbers(table, column) * si_factor(table.attrs["units"][column], "rad")
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
