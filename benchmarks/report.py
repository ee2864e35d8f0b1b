"""What the benchmark commands share: the data folder, and figures set against targets."""

import os
import sys
from pathlib import Path


def data_folder() -> Path:
    folder = os.environ.get("FACSFAST_DATA")
    if not folder:
        sys.exit("set FACSFAST_DATA to the folder of real faces (see docs/development.md)")
    return Path(folder)


class Report:
    """Prints each figure as it comes. `finish` exits with 1 if any missed its target."""

    def __init__(self) -> None:
        self._missed = 0

    def figure(
        self, name: str, value: float, least: float | None = None, most: float | None = None
    ) -> None:
        met = (least is None or value >= least) and (most is None or value <= most)
        bounds = [
            f"{s} {bound:g}" for s, bound in ((">=", least), ("<=", most)) if bound is not None
        ]
        verdict = f"{'met   ' if met else 'MISSED'} {', '.join(bounds)}" if bounds else ""
        print(f"{name:<72}{value:9.3f}  {verdict}", flush=True)
        self._missed += not met

    def finish(self) -> None:
        sys.exit(1 if self._missed else 0)
