import doctest
import importlib

import pytest

STAGES = [
    "gabor",
    "hmm",
    "image_filter",
    "methods.method",
    "model_file",
    "pose",
    "rbf",
    "svm",
    "warp",
]
DROP_INS = ["_warp", "filters", "hmm", "interpolate", "svm", "transform"]


@pytest.mark.parametrize("name", [*STAGES, *(f"compat.{name}" for name in DROP_INS)])
def test_the_examples_run(name):
    results = doctest.testmod(importlib.import_module(f"facsfast.{name}"))
    assert results.attempted > 0
    assert results.failed == 0
