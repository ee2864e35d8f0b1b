import doctest
import importlib

import pytest


@pytest.mark.parametrize("name", ["gabor", "hmm", "model_file", "pose", "rbf", "svm", "warp"])
def test_the_examples_run(name):
    results = doctest.testmod(importlib.import_module(f"facsfast.{name}"))
    assert results.attempted > 0
    assert results.failed == 0
