import os
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

pytest.register_assert_rewrite("launcher")

from launcher import Launcher  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", required=True, type=lambda path: Path(path).resolve())
    parser.addoption("--mpiexec", default="mpiexec")


@dataclass
class Job:
    """Starts ranks under `anygemm run`, whose report sums them."""

    launcher: Launcher
    mpiexec: str

    def with_variables(self, **variables):
        return replace(self, launcher=self.launcher.with_variables(**variables))

    def run(self, ranks, *command, status=0):
        anygemm = self.launcher.build / "bin/anygemm"
        return self.launcher.start(anygemm, "run", "--", self.mpiexec, "-n", str(ranks), *command, status=status)


@pytest.fixture
def no_gpu(request, tmp_path):
    """Default settings on a machine without a GPU."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANYGEMM_")}
    launcher = Launcher(request.config.getoption("--build"), tmp_path, environment)
    job = Job(launcher, request.config.getoption("--mpiexec"))
    return job.with_variables(CUDA_VISIBLE_DEVICES="", MPIEXEC_TIMEOUT=60)


@pytest.fixture
def simulated(no_gpu):
    return no_gpu.with_variables(ANYGEMM_PLUGINS=no_gpu.launcher.build / "lib/libanygemm_sim.so")


@pytest.fixture
def forced_on_cpu(no_gpu):
    return no_gpu.with_variables(ANYGEMM_OFFLOAD="always", ANYGEMM_DEVICES="cpu")


@pytest.fixture
def forced_on_sim(simulated):
    return simulated.with_variables(ANYGEMM_OFFLOAD="always", ANYGEMM_DEVICES="gpu")


@pytest.fixture(params=["cpu", "sim"])
def forced(request):
    """Every call goes through the engine."""
    return request.getfixturevalue(f"forced_on_{request.param}")
