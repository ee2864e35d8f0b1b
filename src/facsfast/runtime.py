"""Process-wide choices: the instruction set that kernels use, and the number of threads."""

from facsfast import _core


def supported_instruction_sets() -> list[str]:
    """Which of ``baseline``, ``avx2``, ``avx512`` and ``neon`` run here, narrowest first."""
    return _core.supported_instruction_sets()


def get_instruction_set() -> str:
    """The set in use: the widest, unless ``FACSFAST_SIMD`` or a call chose another."""
    return _core.instruction_set()


def set_instruction_set(name: str) -> None:
    """Use the named set from now on. One that this CPU cannot run raises `ValueError`."""
    _core.set_instruction_set(name)


def get_num_threads() -> int:
    """The most threads that a call will use. threadpoolctl lowers it; a forked child has 1."""
    return _core.num_threads()


def set_num_threads(count: int) -> None:
    """Limit facsfast to `count` threads. The kernels' results do not depend on the limit."""
    _core.set_num_threads(max(0, min(count, 1 << 30)))  # the core states the range
