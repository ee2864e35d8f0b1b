"""Progress bars. They show only on a terminal, and are cleared at the end."""

from collections.abc import Iterable, Iterator

from tqdm import tqdm


def counted[Item](items: Iterable[Item], title: str, total: int, shown: bool) -> Iterator[Item]:
    yield from tqdm(items, title, total, leave=False, disable=None if shown else True)


class ShareBar:
    """Is called with the share of the work that is done."""

    def __init__(self, title: str, shown: bool) -> None:
        self._bar = tqdm(
            desc=title,
            total=1,
            leave=False,
            disable=None if shown else True,
            bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
            miniters=0,
            smoothing=0,
        )

    def __call__(self, share: float, title: str | None = None) -> None:
        if title:
            self._bar.set_description_str(title, refresh=False)
        self._bar.update(min(share, 1) - self._bar.n)

    def close(self) -> None:
        self._bar.close()
