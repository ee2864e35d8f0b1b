"""Renders all that the shipped model learns from, on every core."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from facsfast.head import Head
from facsfast.runtime import get_num_threads
from facsfast.synthesis.expression import Shapes
from facsfast.training import sources
from facsfast.training.generic_head import mean_head
from facsfast.training.shapes import load_shapes
from facsfast.training.shots import Shot, Studio
from facsfast.video.stills import read_picture

_ACTORS, _ACTED_SECONDS = 16, 10

_studio: Studio


@dataclass(frozen=True)
class Material:
    head: Head
    varied: list[Shot]
    originals: list[Shot]
    """Photographs and coded frames, untouched."""
    sequences: list[list[Shot]]
    """The real clips, and rendered ones."""


def gather(data: Path, seed: int = 0) -> Material:
    """It reads ``open/`` and ``blinks.csv`` alone."""
    stills, clips = list(sources.stills(data)), list(sources.clips(data))
    neutral = [still for still in stills if still.neutral]
    head = mean_head(read_picture(s.path).image for s in neutral if s.person.startswith("london/"))
    shapes = load_shapes(data / "open" / "ict_facekit" / "ict_light.npz", head.points)
    heads = sorted((data / "open" / "valid_heads").glob("*.npz"))
    actors = neutral[:: len(neutral) // _ACTORS][:_ACTORS]
    context = multiprocessing.get_context("spawn")  # OpenMP does not survive a fork
    with ProcessPoolExecutor(
        get_num_threads(), context, _open_studio, (head, shapes, seed)
    ) as pool:

        def shoot(title: str, method: Callable[..., Any], items: Sequence[Any]) -> list[list[Shot]]:
            results = pool.map(partial(_in_studio, method), items)
            return list(tqdm(results, title, len(items), disable=None))

        varied = shoot("photographs", Studio.vary_still, stills)
        varied += shoot("frames", Studio.vary_clip, clips) + shoot("heads", Studio.vary_head, heads)
        replayed = shoot("clips", Studio.replay, clips)
        acted = shoot("sequences", partial(Studio.perform, seconds=_ACTED_SECONDS), actors)
        originals = list(chain(*shoot("originals", Studio.replay, stills)))
    for clip, shots in zip(clips, replayed, strict=True):
        originals += [shots[frame] for frame in sources.coded_frames(clip)]
    return Material(head, list(chain(*varied)), originals, replayed + acted)


def _open_studio(head: Head, shapes: Shapes, seed: int) -> None:
    global _studio
    threadpool_limits(1)
    _studio = Studio(head, shapes, seed)


def _in_studio(method: Callable[[Studio, Any], Iterator[Shot]], item: object) -> list[Shot]:
    return list(method(_studio, item))
