"""Starts programs with the drop-in, and reads its report."""

import json
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest


def require(path, package):
    """Skips the test without `path`; but CI must not pass by skipping."""
    if not path or not Path(path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")
    return path


@dataclass
class Run:
    out: str
    err: str
    report: dict

    def calls(self, **wanted):
        """How many the report has with these values."""
        return sum(shape["calls"] for shape in self.report["shapes"] if wanted.items() <= shape.items())

    def reasons(self):
        return {shape["reason"] for shape in self.report["shapes"]}


@dataclass
class Launcher:
    build: Path
    folder: Path
    environment: dict

    @property
    def library(self):
        return self.build / "lib/libanygemm_blas.so"

    @property
    def is_simulated(self):
        return "ANYGEMM_PLUGINS" in self.environment

    def with_variables(self, **variables):
        return replace(self, environment=self.environment | {name: str(value) for name, value in variables.items()})

    def start(self, *command, status=0):
        report = self.folder / "report.json"
        report.unlink(missing_ok=True)
        environment = {"ANYGEMM_REPORT": str(report)} | self.environment
        process = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True, timeout=300)
        assert process.returncode == status, process.stdout[-500:] + process.stderr
        return Run(process.stdout, process.stderr, json.loads(report.read_text()) if report.exists() else {})

    def linked(self, program, *scenarios, status=0):
        return self.start(self.build / "bin" / f"dropin_{program}", *scenarios, status=status)

    def preloaded(self, program, *scenarios, blas="", status=0):
        return self.with_variables(LD_PRELOAD=f"{self.library}:{blas}").linked(program, *scenarios, status=status)

    def under_run(self, *command):
        return self.start(self.build / "bin/anygemm", "run", "--", *command)
