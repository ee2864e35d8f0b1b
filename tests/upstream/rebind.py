"""A pytest plugin that puts a drop-in class in its parent's place before upstream's tests load.

It also counts the tests that make an object of that class, and those that call the extension.
"""

import functools
import importlib
import inspect
import json
from collections import Counter
from pathlib import Path

import pytest

from facsfast import _core, compat

PLACES = {
    "GaussianHMM": ["hmmlearn.hmm"],
    "GMMHMM": ["hmmlearn.hmm"],
    "RBFInterpolator": ["scipy.interpolate", "scipy.interpolate._rbfinterp"],
    "SVC": ["sklearn.svm"],
}

reached = set()
counts = Counter()


def pytest_addoption(parser):
    parser.addoption("--rebind", action="append", default=[])
    parser.addoption("--counts", type=Path)


def pytest_configure(config):
    for name in config.getoption("--rebind"):
        drop_in = getattr(compat, name)
        drop_in.__init__ = noting("class", drop_in.__init__)
        if name == "RBFInterpolator":
            share_array_api_entry(drop_in)
        for place in PLACES[name]:
            setattr(importlib.import_module(place), name, drop_in)
    note_native_calls()


def share_array_api_entry(drop_in):
    from scipy._lib._array_api import xp_capabilities_table
    from scipy.interpolate import RBFInterpolator

    xp_capabilities_table[drop_in] = xp_capabilities_table[RBFInterpolator]


def note_native_calls():
    for name, member in vars(_core).copy().items():
        if inspect.isbuiltin(member):
            setattr(_core, name, noting("native", member))
        elif inspect.isclass(member):
            for method, code in vars(member).copy().items():
                if type(code).__name__ == "instancemethod":
                    setattr(member, method, noting("native", getattr(member, method)))


def noting(what, function):
    @functools.wraps(function)
    def noted(*args, **kwargs):
        reached.add(what)
        return function(*args, **kwargs)

    return noted


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    reached.clear()
    outcome = yield
    counts.update(reached)
    return outcome


def pytest_runtest_logreport(report):
    if report.when == "call" and report.passed:
        counts["passed"] += 1


def pytest_sessionfinish(session):
    if path := session.config.getoption("--counts"):
        path.write_text(json.dumps(counts))
