"""From files and pictures to landmarks. Needs the ``video`` extra."""

from importlib.util import find_spec

if not all(find_spec(name) for name in ("av", "ai_edge_litert")):
    raise ImportError(
        "reading video and finding faces need facsfast's 'video' extra: "
        'run pip install ".[video]" in its source folder'
    )
