# Set-up and building, shared by the scripts beside this file. Sourcing it moves to the repository's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

cores=$(env -u OMP_NUM_THREADS nproc)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}
# As a variable and not a flag, it leaves alone a tree that was made with another generator.
export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}

# Further options for build/. pip reads this variable too.
read -ra cmake_args <<<"${CMAKE_ARGS:-}"
sanitized_options=(-DANYGEMM_TESTS=ON -DANYGEMM_CUDA=OFF -DCMAKE_BUILD_TYPE=Debug -DCMAKE_{C,CXX}_FLAGS_DEBUG="-Og -g1")

build_packages=(g++ gfortran cmake ninja-build libopenblas-dev libfmt-dev libcli11-dev nlohmann-json3-dev libopenmpi-dev
  libfftw3-dev)
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev python3-numpy python3-pytest hipcc)
dropin_test_packages=(libblas-test libblas64-test liblapack-test hpcc python3-venv libscalapack-openmpi-dev
  scalapack-mpi-test)
install_test_packages=(git pkg-config python3-dev python3-venv)

say() { printf '==> %s\n' "$*" >&2; }

has_header() { printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CXX:-c++}" -E -x c++ -; }
has_library() { echo 'int main() {}' | "${CXX:-c++}" -x c++ - "-l$1" -o /dev/null; }
has_module() { /usr/bin/python3 -c "import $1" || python3 -c "import $1"; }

# Looks for what a Debian package would bring, so that a copy from a module system or another distribution counts too.
has_package() {
  case $1 in
    g++) "${CXX:-c++}" --version ;;
    ninja-build) [[ $CMAKE_GENERATOR != Ninja ]] || command -v ninja ;;
    libopenblas-dev) has_library openblas ;;
    libfftw3-dev) has_library fftw3 && has_library fftw3f ;;
    libopenmpi-dev) command -v mpicc && echo '#include <mpi.h>' | mpicc -E -x c - ;;
    hipcc) command -v hipcc || command -v "${ROCM_PATH:-/opt/rocm}/bin/hipcc" ;;
    libfmt-dev) has_header fmt/format.h ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    librapidcheck-dev) has_header rapidcheck.h ;;
    libblas-test) compgen -G '/usr/lib/*/blas/xblat3d' ;;
    libblas64-test) compgen -G '/usr/lib/*/blas64/xblat3d' ;;
    liblapack-test) compgen -G '/usr/lib/*/lapack/xlintstd' ;;
    libscalapack-openmpi-dev) has_library scalapack-openmpi || has_library scalapack ;;
    scalapack-mpi-test) compgen -G '/usr/lib/*/scalapack/openmpi-tests/xdlu' ;;
    quantum-espresso) command -v pw.x ;;
    quantum-espresso-data) [[ -d /usr/share/espresso/pseudo ]] ;;
    python3-dev) [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] ;;
    python3-venv) python3 -c 'import ensurepip' ;;
    python3-*) has_module "${1#python3-}" ;;
    *) command -v "$1" ;;
  esac &>/dev/null
}

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  # Scripts that run side by side take turns.
  apt=(flock scripts/common.sh "${apt[@]}")
  # One unreachable source fails the update, yet the others may have all that is needed.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "$@"
}

# Installs those of the Debian packages that are missing.
set_up() {
  local package missing=()
  for package; do has_package "$package" || missing+=("$package"); done
  ((${#missing[@]} > 0)) || return 0

  if command -v apt-get >/dev/null; then
    say "Installing what is missing: ${missing[*]}"
    apt_install "${missing[@]}" >&2 && return 0
    say "That failed. As root, run: apt-get install ${missing[*]}"
  else
    say "Missing, by their Debian names: ${missing[*]}"
    say "There is no apt here. Install their equivalents with your package manager, conda or modules."
  fi
  # Without this, CI could pass by skipping tests.
  [[ -z ${CI:-} ]] || exit 1
  say "Going on, in case CMake finds them elsewhere; CMAKE_PREFIX_PATH tells it where to look."
}

# build_tree FOLDER [CMAKE_OPTION...]
build_tree() {
  say "Building in $PWD/$1"
  cmake -S . -B "$@"
  cmake --build "$1"
}
