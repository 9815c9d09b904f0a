"""Runs clang-tidy in parallel, with the flags that a configured build tree gives each file."""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def clang_flags(file: Path, command: list[str]) -> list[str]:
    """Keeps what decides the meaning of the source; clang knows few of nvcc's other flags."""
    flags = []
    for word, following in zip(command, [*command[1:], ""], strict=True):
        if word.startswith(("-I", "-D", "-std=")):
            flags.append(word)
        elif word.startswith("-isystem"):
            flags += ["-isystem", word.partition("=")[2] or following]
    if file.suffix == ".cu":
        toolkit = Path(shutil.which(command[0]) or command[0]).resolve().parents[1]
        flags += ["-x", "cuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += ["-isystem", str(toolkit / "include/cccl")]
        flags += ["-include", str(Path(__file__).with_name("tidy_prelude.cuh"))]
    return flags


def tidy(file: Path, command: list[str]) -> bool:
    result = subprocess.run(
        ["clang-tidy-22", "--quiet", str(file), "--", *clang_flags(file, command)],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(f"{file}:\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("tree", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    database = json.loads((arguments.tree / "compile_commands.json").read_text(encoding="utf-8"))
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in database}
    files = {file.resolve() for file in arguments.files}
    for file in sorted(files - commands.keys()):
        print(f"{file}: skipped, since this machine does not build it")

    # Long files first, so that no core waits for one at the end.
    built = sorted(files & commands.keys(), key=lambda file: file.stat().st_size, reverse=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda file: tidy(file, commands[file]), built))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
