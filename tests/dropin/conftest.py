import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("launcher")

from launcher import Launcher  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--build", required=True, type=lambda path: Path(path).resolve())
    parser.addoption("--sanitizers", default="")


@pytest.fixture
def no_gpu(request, tmp_path):
    """Default settings on a machine without a GPU."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANYGEMM_")}
    sanitizer = environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    launcher = Launcher(request.config.getoption("--build"), tmp_path, environment)
    return launcher.with_variables(CUDA_VISIBLE_DEVICES="", OPENBLAS_NUM_THREADS=1, ASAN_OPTIONS=sanitizer)


@pytest.fixture
def simulated(no_gpu):
    """Default settings on a machine with a display card and two Hoppers."""
    return no_gpu.with_variables(ANYGEMM_PLUGINS=no_gpu.build / "lib/libanygemm_sim.so")


@pytest.fixture(params=["cpu", "sim"])
def forced(request, no_gpu, simulated):
    """Every call goes through the engine."""
    if request.param == "cpu":
        return no_gpu.with_variables(ANYGEMM_OFFLOAD="always", ANYGEMM_DEVICES="cpu")
    return simulated.with_variables(ANYGEMM_OFFLOAD="always", ANYGEMM_DEVICES="gpu")
