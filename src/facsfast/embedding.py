"""Where a program or an extension of your own finds the installed library."""

from pathlib import Path

from facsfast import _core

_PACKAGE = Path(_core.__file__).parent


def get_include() -> str:
    """For ``#include <facsfast/facsfast.h>`` and the C++ headers."""
    return str(_PACKAGE / "include")


def get_library_dir() -> str:
    """It holds ``libfacsfast.so``, and ``pkgconfig/``."""
    return str(_PACKAGE / "lib")


def get_cmake_dir() -> str:
    """The value of ``facsfast_DIR`` for ``find_package(facsfast)``."""
    return str(_PACKAGE / "lib" / "cmake" / "facsfast")


def get_model_dir() -> str:
    return str(_PACKAGE / "models")
