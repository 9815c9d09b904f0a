"""Checks that each folder of src/ includes only from earlier ones, and that public headers stand alone.

Run from the repository's root, with the files to check as arguments.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePath

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
PUBLIC_OR_STANDARD = re.compile(r"anygemm/[\w.]+|[a-z_]+|(std(bool|def|int)|mpi)\.h")


def layers() -> list[str]:
    """The folders of src/, in the order in which the build adds them."""
    return re.findall(r"add_subdirectory\(src/(\w+)\)", Path("CMakeLists.txt").read_text(encoding="utf-8"))


def fault_of(file: Path, header: str, order: list[str]) -> str | None:
    if file.parts[0] == "include":
        return None if PUBLIC_OR_STANDARD.fullmatch(header) else "is neither a public nor a standard header"
    layer, parts = file.parts[1], PurePath(header).parts
    if ".." in parts:
        return "must be named from src/"
    if layer not in order:
        return f"is included from src/{layer}, which CMakeLists.txt does not list"
    if parts[0] in order[order.index(layer) + 1 :]:
        return f"is in a folder that comes after src/{layer}"
    return None


def faults_in(file: Path, order: list[str]) -> Iterator[str]:
    for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), start=1):
        if (match := INCLUDE.match(line)) and (fault := fault_of(file, match[1], order)):
            yield f"{file}:{number}: {match[1]} {fault}"


if __name__ == "__main__":
    faults = [fault for name in sys.argv[1:] for fault in faults_in(Path(name), layers())]
    sys.exit("\n".join(faults) or None)
