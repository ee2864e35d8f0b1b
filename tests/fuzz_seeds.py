"""python fuzz_seeds.py FOLDER writes small models, of each kind, for the fuzzer to start from."""

import sys
from pathlib import Path

import numpy as np

from facsfast import Crop, Model, Svm
from facsfast.model import banded_svm_arrays, svm_arrays
from facsfast.training.features import feature_settings

shipped, rng, folder = Model.shipped(8), np.random.default_rng(0), Path(sys.argv[1])
units = ("AU06", "AU12", "AU43", "AU45")
arrays = {name: value for name, value in shipped.arrays.items() if name.startswith(units)}
arrays |= feature_settings(shipped.head, Crop(9, 9, 5.0, 0.4))
arrays |= {"units": " ".join(units), "gabor/wavelengths": np.array([4.0]), "gabor/orientations": 2}
arrays |= {
    "occlusion/mean": rng.normal(size=25).astype(np.float32),
    "occlusion/loadings": rng.normal(size=(25, 2)).astype(np.float32),
    "occlusion/variances": np.ones(25, np.float32),
    "occlusion/zones": shipped.arrays["occlusion/zones"],
}
weights, intercepts = rng.normal(size=(14, 2 * 9 + 2 * 8 + 5)) / 9, -np.ones(14)
folder.mkdir(parents=True, exist_ok=True)
Model(arrays | banded_svm_arrays(weights, intercepts)).save(folder / "banded")
svm = Svm(weights[:2], weights[:, :2], intercepts, kernel="gaussian", gamma=0.1)
Model(arrays | svm_arrays(svm)).save(folder / "gaussian")
