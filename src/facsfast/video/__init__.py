"""From files and pictures to landmarks. Needs the ``video`` extra."""

from facsfast.extras import require_extra

require_extra("video", "reading video or finding faces", "av", "ai_edge_litert")
