"""Compile plain functions with numba on first use, and keep the result on disk."""

import contextlib
import functools
import gc
import hashlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias, TypeVar

import numba
import numpy as np
from numba.core import caching, event
from numba.extending import register_jitable

Record: TypeAlias = Any
"""One element of a structured NumPy array. Compiled code reads its fields as attributes: ``body.mass``."""
Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: Any = {
    "error_model": "numpy",  # dividing by zero gives inf, with no branch that would stop vectorisation
    "fastmath": {"contract"},  # fused multiply-add only: reordering sums would break left-right symmetry
    "_nrt": False,  # kernels never allocate, so they need no reference counts, which cost more than the physics
}
INLINED: Any = {**OPTIONS, "forceinline": True}


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. Called from Python, it stays the plain function that it is."""
    return _registered(function, INLINED)


def large_kernel(function: Function) -> Function:
    """Like `kernel`, for a function that is too long to copy into each of its callers."""
    return _registered(function, OPTIONS)


def _registered(function: Function, options: Any) -> Function:
    """The options stay on the function, so that a copy that is sent to another process can be registered there."""
    if function not in _known_to_numba:
        _known_to_numba.add(function)
        vars(function)["kernel_options"] = options
        register_jitable(**options)(function)
    return function


_known_to_numba: set[Any] = set()


def record(**fields: Any) -> np.ndarray:
    """Pack numbers and arrays into a structured array of one element, for compiled code to read by name.

    A Python `int` becomes a float, so that a memory which starts at 0 is not rounded. A count is a NumPy integer.
    """
    return records([fields])


def records(rows: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Like `record`, with one element for each of the `rows`, which have the same fields."""
    kinds = [_KINDS.get(type(value)) or _kind(value) for value in rows[0].values()]
    return np.array([tuple(row.values()) for row in rows], _layout(tuple(rows[0]), tuple(kinds)))


_KINDS: dict[type, type] = {float: float, np.float64: float, int: float, bool: bool, np.int64: np.int64}


def _kind(value: Any) -> tuple[np.dtype, tuple[int, ...]]:
    array = np.asarray(value)
    return array.dtype, array.shape


@functools.cache
def _layout(names: tuple[str, ...], kinds: tuple[Any, ...]) -> np.dtype:
    return np.dtype(list(zip(names, kinds, strict=True)), align=True)


def address_of(array: np.ndarray) -> int:
    """Where an array's data lie in memory. The caller keeps the array alive."""
    return int(array.ctypes.data)


def compile_function(function: Callable[..., Any], what: str, *example: Any) -> Callable[..., Any]:
    """Compile `function` for Python to call with arguments of the same types as `example`.

    The result does not check those types again, which saves more time than a short call takes.
    """
    types = tuple(numba.typeof(argument) for argument in example)
    with _compiling(what):
        dispatcher = numba.njit(_renamed(function, types), cache=_can_cache(function), nogil=True, **OPTIONS)
        _alive.append(dispatcher)
        compiled: Callable[..., Any] = dispatcher.compile(types)
    return compiled


def compiled_on_first_call(function: Callable[..., Any], what: str) -> Callable[..., Any]:
    """`compile_function`, put off until the first call, whose arguments serve as the example."""
    compiled = _once(functools.partial(compile_function, function, what))
    return lambda *arguments: compiled(*arguments)(*arguments)


def compile_callback(function: Callable[..., Any], what: str, returns: Any, *example: Any) -> int:
    """Compile `function` for other compiled code to `call`, and give its address."""
    signature = numba.typeof(returns)(*(numba.typeof(argument) for argument in example))
    with _compiling(what):
        callback = numba.cfunc(signature, cache=_can_cache(function), **OPTIONS)(_renamed(function, signature.args))
    _alive.append(callback)
    return int(callback.address or 0)


def callback_on_first_call(function: Callable[..., Any], what: str, returns: Any) -> Callable[..., int]:
    """A function that gives the address of `compile_callback`. Its first arguments serve as the example."""
    return _once(functools.partial(compile_callback, function, what, returns))


def _once(make: Callable[..., Any]) -> Callable[..., Any]:
    made: list[Any] = []

    def first(*example: Any) -> Any:
        if not made:
            made.append(make(*example))
        return made[0]

    return first


_alive: list[Any] = []  # machine code is freed with its numba object


@contextlib.contextmanager
def _compiling(what: str) -> Iterator[None]:
    """Announce the work, and pause the garbage collector, which would search numba's many objects again and again."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        with event.install_listener("numba:run_pass", _Announcer(what)):
            yield
    finally:
        if was_collecting:
            gc.enable()


class _Announcer(event.Listener):
    """Says once that numba is compiling. Loading from the disk cache runs no pass, so it stays silent."""

    def __init__(self, what: str) -> None:
        self.pending = [what]

    def on_start(self, _: Any) -> None:
        if self.pending:
            logging.getLogger("vehlib").warning("Compiling %s. This happens once.", self.pending.pop())

    def on_end(self, _: Any) -> None:
        pass


def _can_cache(function: Callable[..., Any]) -> bool:
    """Whether it has a file, and numba a place to write: beside that file, or else in the user's cache folder."""
    try:
        return Path(function.__code__.co_filename).is_file() and bool(caching.FunctionCache(function))
    except RuntimeError:
        logging.getLogger("vehlib").warning("Compiled code cannot be kept. Set NUMBA_CACHE_DIR to a writable folder.")
        return False


def _renamed(function: Any, types: tuple[Any, ...]) -> Any:
    """A copy of `function` whose name holds a digest of all that it is compiled from.

    numba names its cache files after the function, and misses edits to a callee in another file. With the
    digest in the name, any such edit leads to another file.
    """
    used: set[FunctionType] = set()
    parts = [*map(str, types), repr(sorted(OPTIONS.items())), *_ingredients(function, used)]
    for each in used:
        if options := vars(each).get("kernel_options"):
            _registered(each, options)
    copy = FunctionType(function.__code__, function.__globals__, function.__name__, None, function.__closure__)
    copy.__qualname__ = f"{function.__name__}_{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:16]}"
    return copy


def _ingredients(value: Any, seen: set[FunctionType], names: tuple[str, ...] = ()) -> Iterator[str]:
    """The bytecode and constants of a function, and of all that it refers to."""
    value = getattr(value, "py_func", value)  # a user's own numba.njit function
    if isinstance(value, int | float | str):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield value.tobytes().hex()
    elif isinstance(value, type):
        yield repr(getattr(value, "_fields", ()))
    elif isinstance(value, tuple):
        for item in value:
            yield from _ingredients(item, seen, names)
    elif isinstance(value, CodeType):
        yield value.co_code.hex()
        yield from _ingredients((value.co_names, value.co_consts), seen)
    elif isinstance(value, ModuleType):
        members = (vars(value).get(name) for name in names)
        yield from _ingredients(tuple(item for item in members if not isinstance(item, ModuleType)), seen)
    elif isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        used = _names(value.__code__)
        referred = tuple(value.__globals__.get(name) for name in used)
        enclosed = tuple(cell.cell_contents for cell in value.__closure__ or ())
        stand_in = getattr(value, "when_compiled", None)
        yield from _ingredients((value.__code__, value.__defaults__, referred, enclosed, stand_in), seen, used)


def _names(code: CodeType) -> tuple[str, ...]:
    inner = (name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant))
    return (*code.co_names, *inner)
