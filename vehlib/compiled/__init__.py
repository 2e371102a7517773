"""Speed tricks. Nothing here is physics, and the physics can be read without it."""

from vehlib.compiled.calls import call
from vehlib.compiled.jit import (
    Record,
    address_of,
    callback_on_first_call,
    compile_callback,
    compile_function,
    compiled_on_first_call,
    kernel,
    large_kernel,
    record,
    records,
)

__all__ = [
    "Record",
    "address_of",
    "call",
    "callback_on_first_call",
    "compile_callback",
    "compile_function",
    "compiled_on_first_call",
    "kernel",
    "large_kernel",
    "record",
    "records",
]
