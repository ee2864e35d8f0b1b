"""``python -m facsfast.training DATA -o FILE`` rebuilds the shipped model."""

import argparse
from pathlib import Path

from facsfast.training.recipe import gather, train

parser = argparse.ArgumentParser("python -m facsfast.training", description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds open/ and blinks.csv")
parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
for needed in (options.data / "open", options.data / "blinks.csv", options.output.parent):
    if not needed.exists():
        parser.error(f"there is no {needed}")
train(gather(options.data, options.seed)).save(options.output)
