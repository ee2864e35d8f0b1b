"""Face video to FACS action units, and the kernels that do it."""

from facsfast.runtime import (
    get_instruction_set,
    get_num_threads,
    set_instruction_set,
    set_num_threads,
    supported_instruction_sets,
)

__all__ = [
    "get_instruction_set",
    "get_num_threads",
    "set_instruction_set",
    "set_num_threads",
    "supported_instruction_sets",
]
