"""Runs clang-tidy in parallel, with the flags that a configured build tree gives each file.

Most of its time goes into headers, so the files of a folder are joined and checked as one text. A file that fails
there is checked again alone, and only that result counts.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from pathlib import Path

CONFIGURATION = Path(__file__).resolve().parents[1] / ".clang-tidy"
# The name in a declaration that starts in the first column, as all outside classes and functions do.
DECLARED_NAME = re.compile(
    r"""^(?=[\w\[]) (?!namespace|template|using\ namespace|static_assert|[A-Z_]+\()
        (?: __\w+\(.*?\)+ | [^\n(={;] )*?  # Its type and attributes.
        \b (?<!::) (?!__|final) (\w+) (?: [(\[;] | \ ?[={] | \ final | \ : )
      | ^using\ [\w:]+::(\w+);""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass
class Batch:
    """Files of one folder with the same flags. No two seem to declare the same name."""

    flags: list[str]
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


@cache
def standard_library_of(compiler: str) -> list[str]:
    """Left to itself, clang would read the system's, which may be older than the compiler's."""
    command = [compiler, "-x", "c++", "-E", "-v", "/dev/null"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    folders = re.findall(r"^ (/\S*/c\+\+(?:/\S*)?)$", report, re.MULTILINE)
    return ["-nostdinc++", *(f"-isystem{folder}" for folder in folders)]


def clang_flags(file: Path, command: list[str]) -> list[str]:
    """Keeps what decides the meaning of the source; clang knows few of nvcc's other flags."""
    flags = []
    for word, following in zip(command, [*command[1:], ""], strict=True):
        if word.startswith(("-I", "-D", "-std=")):
            flags.append(word)
        elif word.startswith("-isystem"):
            flags += ["-isystem", word.partition("=")[2] or following]
    if file.suffix == ".cpp":
        flags += standard_library_of(command[0])
    if file.suffix == ".cu":
        toolkit = Path(shutil.which(command[0]) or command[0]).resolve().parents[1]
        flags += ["-x", "cuda", "--cuda-host-only", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += ["-isystem", str(toolkit / "include/cccl")]
        flags += ["-include", str(Path(__file__).with_name("tidy_prelude.cuh"))]
    return flags


def batches_of(files: Iterable[Path], commands: dict[Path, list[str]]) -> list[Batch]:
    """A clash of names that goes unseen here costs only time."""
    groups: dict[tuple[object, ...], list[Batch]] = {}
    for file in sorted(files):
        flags = clang_flags(file, commands[file])
        names = {own or used for own, used in DECLARED_NAME.findall(file.read_text(encoding="utf-8"))}
        group = groups.setdefault((file.parent, file.suffix, *flags), [])
        batch = next((batch for batch in group if batch.names.isdisjoint(names)), None)
        if batch is None:
            group.append(batch := Batch(flags))
        batch.files.append(file)
        batch.names |= names
    return [batch for group in groups.values() for batch in group]


def run_clang_tidy(file: Path, flags: list[str]) -> subprocess.CompletedProcess[str]:
    command = ["clang-tidy-22", "--quiet", f"--config-file={CONFIGURATION}", str(file), "--", *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


def suspects_among(files: list[Path], flags: list[str]) -> list[Path]:
    """Checks the files pasted into one, since several checks skip what is included."""
    # After a line about a macro, an #include may be repeated.
    texts = [f"{file.read_text(encoding='utf-8')}\n#define NEXT_FILE\n" for file in files]
    with tempfile.TemporaryDirectory() as folder:
        joined = Path(folder, files[0].name)
        joined.write_text("".join(texts), encoding="utf-8")
        result = run_clang_tidy(joined, [*flags, "-iquote", str(files[0].parent)])
    if result.returncode == 0:
        return []
    last_lines = list(accumulate(text.count("\n") for text in texts))
    lines = re.findall(rf"^{re.escape(str(joined))}:(\d+):\d+: error", result.stdout, re.MULTILINE)
    return sorted({files[bisect_left(last_lines, int(line))] for line in lines}) or files


def passes_alone(file: Path, flags: list[str]) -> bool:
    result = run_clang_tidy(file, flags)
    if result.returncode != 0:
        print(f"{file}:\n{result.stdout}", flush=True)
    return result.returncode == 0


def tidy(files: list[Path], flags: list[str]) -> bool:
    suspects = suspects_among(files, flags) if len(files) > 1 else files
    passed = [passes_alone(file, flags) for file in suspects]
    # An error may have hidden others.
    if suspects and (others := [file for file in files if file not in suspects]):
        passed.append(tidy(others, flags))
    return all(passed)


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

    # Long ones first, so that no core waits for one at the end.
    batches = batches_of(files & commands.keys(), commands)
    batches.sort(key=lambda batch: sum(file.stat().st_size for file in batch.files), reverse=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(lambda batch: tidy(batch.files, batch.flags), batches))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
