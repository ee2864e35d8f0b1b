"""Says which optional part of the installation is missing."""

from importlib.util import find_spec


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise ImportError(
            f"{purpose} needs facsfast's '{extra}' extra: "
            f'run pip install ".[{extra}]" in its source folder'
        )
