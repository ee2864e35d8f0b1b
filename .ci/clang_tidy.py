"""Runs clang-tidy on every C++ source in a build folder; kernels once, for AVX2 or NEON."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

commands = json.loads((Path(sys.argv[1]) / "compile_commands.json").read_text())
repeats = ("FACSFAST_TARGET=baseline", "FACSFAST_TARGET=avx512")
chosen = [
    entry
    for entry in commands
    if "cmake_pch" not in entry["file"] and not any(mark in entry["command"] for mark in repeats)
]
chosen.sort(key=lambda entry: not re.search("unity_|/fft|/interpolation", entry["file"]))  # longest
tool = [Path(sys.executable).with_name("clang-tidy"), "--quiet", "--config-file=.clang-tidy"]
if steps := os.environ.get("ANALYZER_STEPS"):
    tool += [
        f"--extra-arg={each}"
        for each in ("-Xclang", "-analyzer-config", "-Xclang", f"max-nodes={steps}")
    ]

with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
    for index, entry in enumerate(chosen):
        # Clang knows neither GCC's omp.h and precompiled headers, nor that warning.
        entry["command"] = re.sub(
            r"-fopenmp|-Wno-subobject-linkage|-include \S*cmake_pch.hxx", "", entry["command"]
        )
        if "unity_" in entry["file"]:  # the analyser enters a batch's sources only by this name
            copy = shutil.copy(entry["file"], f"{folder}/UnifiedSource{index}.cpp")
            entry.update(command=entry["command"].replace(entry["file"], copy), file=copy)
    (Path(folder) / "compile_commands.json").write_text(json.dumps(chosen))
    calls = [[*tool, "-p", folder, entry["file"]] for entry in chosen]
    runs = pool.map(lambda call: subprocess.run(call, capture_output=True, text=True), calls)
    failures = [run for run in runs if run.returncode]
for run in failures:
    print(run.stdout, run.stderr)
print(f"clang-tidy: {len(failures)} of {len(chosen)} files have findings")
sys.exit(bool(failures))
