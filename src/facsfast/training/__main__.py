"""``python -m facsfast.training DATA -o FILE`` rebuilds the shipped model.

Its versions for 68 and 8 landmarks are written beside FILE, as are the trackers' file and the
feature detectors.
"""

import argparse
from pathlib import Path

from facsfast.model import SHIPPED_LAYOUTS, layout_file
from facsfast.model_file import write_arrays
from facsfast.training.material import gather
from facsfast.training.pupils import marked_portraits, marked_smiles, train_detectors
from facsfast.training.recipe import train
from facsfast.training.tracker import train_tracker

parser = argparse.ArgumentParser("python -m facsfast.training", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds open/ and blinks.csv")
parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
for needed in (options.data / "open", options.data / "blinks.csv", options.output.parent):
    if not needed.exists():
        parser.error(f"there is no {needed}")
jets, snow = train_detectors(
    [*marked_portraits(options.data), *marked_smiles(options.data)], options.seed
)
jets.save(options.output.with_stem("jets"))
snow.save(options.output.with_stem("snow"))
material = gather(options.data, options.seed)
tracker = train_tracker(options.data, material.head, material.varied, options.seed)
write_arrays(options.output.with_stem("tracker"), tracker)
for landmarks in SHIPPED_LAYOUTS:
    train(material, landmarks).save(layout_file(options.output, landmarks))
