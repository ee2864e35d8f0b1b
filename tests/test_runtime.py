import os
import platform
import shutil
import subprocess
import sys

import pytest
from threadpoolctl import threadpool_limits

import facsfast

pytestmark = pytest.mark.whole_program

THREADED_WORK = """
import numpy as np, facsfast
bank = facsfast.GaborBank((64, 64), wavelengths=[4, 8, 32])
images = np.random.default_rng(0).random((32, 64, 64))
"""


def python(code, *launcher, **variables):
    command = [*launcher, sys.executable, "-c", code]
    environment = os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_import_loads_nothing_heavier_than_numpy():
    run = python(
        "import sys; before = set(sys.modules); import facsfast\n"
        "new = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(*sorted(new - sys.stdlib_module_names))"
    )
    assert run.stdout.split() == ["facsfast", "numpy"]


def test_the_environment_chooses_the_instruction_set():
    narrowest = facsfast.supported_instruction_sets()[0]
    code = "import facsfast; print(facsfast.get_instruction_set())"
    assert python(code, FACSFAST_SIMD=narrowest).stdout.strip() == narrowest
    assert "FACSFAST_SIMD: instruction set 'mmx'" in python(code, FACSFAST_SIMD="mmx").stderr


def test_a_set_that_cannot_run_is_refused():
    foreign = "avx2" if "neon" in facsfast.supported_instruction_sets() else "neon"
    with pytest.raises(ValueError, match="cannot run here; choose from"):
        facsfast.set_instruction_set(foreign)


def test_threadpoolctl_limits_the_threads():
    facsfast.set_num_threads(2)
    with threadpool_limits(1):
        assert facsfast.get_num_threads() == 1
    assert facsfast.get_num_threads() == 2
    with pytest.raises(ValueError, match="threads"):
        facsfast.set_num_threads(0)


def test_a_forked_child_survives_its_parents_threads():
    run = python(
        THREADED_WORK + "import os, signal\n"
        "facsfast.set_num_threads(2)\n"
        "expected = bank.energy(images)\n"
        "if os.fork() == 0:\n"
        "    signal.alarm(20)\n"
        "    os._exit(0 if (bank.energy(images) == expected).all() else 1)\n"
        "print(os.wait()[1])"
    )
    assert run.stdout.strip() == "0"


DROP_INS = """
from facsfast import compat
image, points = images[0], images[0, :30, :2]
compat.warp(image, compat.ThinPlateSplineTransform.from_estimate(64 * points, 60 * points), order=3)
compat.RBFInterpolator(points, image[:30], neighbors=9)(points)
for frequency in 0.05, 0.4:
    compat.gabor(image, frequency, theta=1, sigma_x=0.5 / frequency)
compat.SVC().fit(image, np.arange(64) % 3).predict(image)
compat.GMMHMM(2, 2, covariance_type="full", n_iter=2, random_state=0).fit(points).decode(points)
"""


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-x86_64"
)
def test_no_wide_instruction_reaches_a_cpu_without_avx():
    run = python(
        THREADED_WORK + DROP_INS + "bank.energy(images[0])\n"
        "model = facsfast.Model.shipped()\n"
        "pipeline = facsfast.Pipeline(model)\n"
        "for time in range(3):\n"
        "    pipeline.push(images[time], model.head.points[:, :2] / 3 + [32, 22], time / 25)\n"
        "facsfast.GaussianMixtureHMM.from_data(images[0], states=2).fit(images[0], iterations=1)\n"
        "print(*facsfast.supported_instruction_sets(), pipeline.take().success.all())",
        *("qemu-x86_64", "-cpu", "Nehalem"),
        # A forced BLAS kernel would not run on this CPU either.
        OPENBLAS_CORETYPE="Nehalem",
        FACSFAST_SIMD="",
    )
    assert run.stdout.split() == ["baseline", "True"], run.stderr
