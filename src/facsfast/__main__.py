"""``python -m facsfast``."""

from facsfast.cli import main

raise SystemExit(main())
