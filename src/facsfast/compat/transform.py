"""scikit-image's ``ThinPlateSplineTransform`` and ``warp`` on the native core."""

from facsfast.compat._warp import warp

__all__ = ["warp"]
