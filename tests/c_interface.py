"""The C interface through cffi, declared by its own header."""

import re
from pathlib import Path

import cffi
import numpy as np

import facsfast

HEADER = (Path(facsfast.get_include()) / "facsfast/facsfast.h").read_text()
ffi = cffi.FFI()
ffi.cdef(re.sub(r"#ifdef __cplusplus.*?#endif|#[^\n]*", "", HEADER, flags=re.DOTALL))
c = ffi.dlopen(str(Path(facsfast.get_library_dir()) / "libfacsfast.so"))
_TYPES = {"float64": "double", "float32": "float", "int32": "int32_t", "uint8": "uint8_t"}


def call(name, *arguments):
    """Arrays become pointers, and a failure raises ValueError."""
    status = getattr(c, f"facsfast_{name}")(*map(as_argument, arguments))
    if status != c.FACSFAST_OK:
        raise ValueError(f"{status}: {ffi.string(c.facsfast_error_message()).decode()}")


def as_argument(value):
    if isinstance(value, np.ndarray):
        return ffi.from_buffer(f"{_TYPES[value.dtype.name]}[]", value)
    return ffi.NULL if value is None else value


def create(kind, *arguments, by="create"):
    handle = ffi.new(f"facsfast_{kind}**")
    call(f"{kind}_{by}", *arguments, handle)
    return ffi.gc(handle[0], getattr(c, f"facsfast_{kind}_destroy"))


def options(kind, **fields):
    name = f"facsfast_{kind}_options"
    return ffi.new(f"{name}*", {"size": ffi.sizeof(name), **fields})


def image_of(pixels, layout="GREY"):
    """It does not keep the pixels alive."""
    data, form = ffi.cast("uint8_t*", pixels.ctypes.data), getattr(c, f"FACSFAST_{layout}")
    return ffi.new("facsfast_image*", [data, form, *pixels.shape[1::-1], pixels.strides[0]])
