"""Runs the tests that ship in upstream's wheels against the drop-in classes.

`pytest -s` on this file prints how many pass, reach the class, and reach native code.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.whole_program

SUITES = {
    "hmmlearn": (
        ["GaussianHMM", "GMMHMM"],
        [
            "hmmlearn.tests.test_gaussian_hmm",
            "hmmlearn.tests.test_gmm_hmm_new",
            "hmmlearn.tests.test_gmm_hmm_multisequence",
        ],
    ),
    "scipy": (["RBFInterpolator"], ["scipy.interpolate.tests.test_rbfinterp"]),
    "sklearn": (["SVC"], ["sklearn.svm.tests.test_svm"]),
}


@pytest.mark.parametrize("package", SUITES)
def test_upstream_passes_its_own_tests_on_our_classes(package, tmp_path):
    classes, modules = SUITES[package]
    path = [str(Path(__file__).parent / "upstream"), *sys.path]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "rebind", "-p", "no:cacheprovider"]
    command += [f"--rebind={name}" for name in classes]
    run = subprocess.run(
        [*command, "--counts=counts.json", "--pyargs", *modules],
        cwd=tmp_path,
        env=os.environ | {"HMMLEARN_SEED": "0", "PYTHONPATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    counts = json.loads((tmp_path / "counts.json").read_text())
    print(package, counts)
    assert counts["native"] > counts["class"] / 2
