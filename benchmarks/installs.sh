#!/usr/bin/env bash
# Installs the committed tree from a wheel, an sdist and a git URL, each into a new environment,
# and analyses a clip there, away from the checkout. The wheel is first repaired by auditwheel.
# PYTHON chooses the interpreter.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
python=$(cd "$repository" && "${PYTHON:-python$(cat .python-version)}" -c 'import sys; print(sys.executable)')
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

git clone --quiet "$repository" source
"$python" -m venv builder
builder/bin/pip install --quiet build auditwheel patchelf
builder/bin/python -m build --sdist --outdir dist source >/dev/null
builder/bin/pip wheel --quiet --no-deps --wheel-dir plain ./source
PATH="$PWD/builder/bin:$PATH" auditwheel repair --wheel-dir dist plain/*.whl
rm -rf source

for origin in "$(ls "$PWD"/dist/*.whl)[demo]" "$(ls "$PWD"/dist/*.tar.gz)[video]" \
  "facsfast[video] @ git+file://localhost$repository"; do
  "$python" -m venv --clear user
  user/bin/pip install --quiet "$origin"
  [ -f demo.mp4 ] || user/bin/python -m facsfast.demo demo.mp4
  rm -rf out
  user/bin/facsfast analyze demo.mp4 -o out
  [ "$(grep -c AU45 out/demo.events.csv)" -eq 4 ]
  user/bin/facsfast view out/demo.csv
  echo "works: ${origin#"$PWD"/}"
done
