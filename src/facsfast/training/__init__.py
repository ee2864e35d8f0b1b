"""The recipe of the shipped model. Run it with ``python -m facsfast.training``."""
