"""`anygemm check offload`, with the real g++ and with compilers that only act their part."""

import json
import os
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from program import Exit, files_in

CHECK = ("check", "offload")
SHORT = ("--length", "4099")
GCC = "g++ (Some Linux 12.2.0-14) 12.2.0\nCopyright (C) 2022 Free Software Foundation, Inc."
CLANG = "Some clang version 19.1.7 (3)"
PTX = b".target sm_30\n.target sm_80\n"


def cubin(chip, cuda):
    """The ELF header of machine code."""
    abi, flags = (8, chip << 8 | 4) if cuda >= 13 else (7, 0x500 | chip)
    return b"\x7fELF\2\1\1" + struct.pack("<BB7xHH28xI12x", 0x41, abi, 2, 190, flags)


def facts(on_device, wrong=0):
    return f"printf 'on_device {on_device}\\nteam 1024\\nseconds 1e-6\\nwrong {wrong}\\n'"


def fake_compiler(banner, program, code=b"", building="", name="compiler"):
    """It runs the shell commands `building`, and makes a script that runs `program` and holds `code`."""
    Path(f"{name}.out").write_bytes(f"#!/bin/sh\n{program}\nexit\n".encode() + code)
    path = Path(name).absolute()
    path.write_text(f"""#!/bin/sh
        for last; do :; done
        case $last in --version) echo '{banner}'; exit;; -print-resource-dir) echo /llvm/lib/clang/19; exit;; esac
        {building}
        /bin/cp "{path}.out" "$last" && /bin/chmod +x "$last"
    """)
    path.chmod(0o755)
    return str(path)


def wrapped_gcc(first):
    Path("wrapper").write_text(f'#!/bin/sh\n{first}\nexec g++ "$@"\n')
    Path("wrapper").chmod(0o755)
    return "./wrapper"


def only_row(program, compiler, *flags, model="openmp-target"):
    result = program.run(*CHECK, *SHORT, "--compiler", compiler, "--model", model, "--json", *flags)
    [row] = json.loads(result.stdout)["programs"]
    assert result.returncode == (Exit.WRONG_RESULT if row["problem"] else Exit.SUCCESS)
    return row


def test_gcc_builds_in_one_place_and_runs_in_another(anygemm):
    built = anygemm.text(*CHECK, "--compiler", "env g++ -O1", "--build", "a folder/it's")
    assert "nothing has run yet" in built
    shutil.move("a folder/it's", "moved")
    report = anygemm.with_environment(PATH="/nowhere").json(*CHECK, *SHORT, "--run", "moved")
    assert [row["model"] for row in report["programs"]] == ["openmp-cpu", "serial"]
    for row in report["programs"]:
        assert (row["built"], row["on_device"], row["right"], row["problem"]) == (True, False, True, None)
        assert row["share_of_copy"] == row["bytes_per_second"] / report["copy_bytes_per_second"]["host"]


def test_gcc_without_offloading_is_caught_on_the_host(simulated):
    gcc = wrapped_gcc('for x; do shift; [ "$x" = -foffload=nvptx-none ] && x=-foffload=disable; set -- "$@" "$x"; done')
    Path("scratch").mkdir()
    program = simulated.with_environment(TMPDIR=str(Path("scratch").resolve()))
    result = program.run(*CHECK, *SHORT, "--compiler", gcc, "--model", "openacc,OpenMP_target")
    assert result.returncode == Exit.WRONG_RESULT
    assert result.stdout.count("yes    HOST    right") == 2
    assert result.stdout.count("it ran on the host: the program holds no device code") == 2
    assert files_in("scratch") == []


def test_a_wrong_sum_is_caught(anygemm):
    gcc = wrapped_gcc("for x; do case $x in *.cpp) sed -i 's/i < n; ++i) c/i < n - 3; ++i) c/' $x;; esac; done")
    row = only_row(anygemm, gcc, model="serial")
    assert (row["right"], row["problem"]["cause"]) == (False, "3 of 4099 sums are wrong")


@pytest.mark.parametrize(
    ("banner", "code", "kernel", "cause", "remedy"),
    [
        (CLANG, cubin(90, cuda=13), "machine sm_90", "format of CUDA 13", "--cuda-path"),
        (CLANG, cubin(80, cuda=12), "machine sm_80", "the GPU is sm_90", "--arch sm_90"),
        (CLANG.replace("19", "22"), cubin(90, cuda=13), "machine sm_90", "error: it was mandatory", ""),
        (GCC, PTX, "PTX sm_80", "libgomp-plugin-nvptx.so.1", "copy it"),
    ],
)
def test_a_silent_fallback_gets_its_cause(simulated, banner, code, kernel, cause, remedy):
    program = f'[ "$OMP_TARGET_OFFLOAD" = MANDATORY ] && echo "error: it was mandatory" && exit 1\n{facts(0)}'
    row = only_row(simulated, fake_compiler(banner, program, code))
    assert (row["on_device"], row["right"], row["kernel"]) == (False, True, kernel)
    assert cause in row["problem"]["cause"]
    assert remedy in row["problem"]["remedy"]


def test_libraries_travel_in_the_folder(simulated):
    compiler = fake_compiler(GCC, f'[ -f "${{LD_LIBRARY_PATH%%:*}}/libgomp.so.1" ] && {facts(1)}', PTX)
    simulated.text(*CHECK, "--compiler", compiler, "--build", "out")
    Path("out/lib").mkdir()
    Path("out/lib/libgomp.so.1").touch()
    [row] = simulated.json(*CHECK, *SHORT, "--run", "out", "--model", "openacc")["programs"]
    assert (row["model"], row["on_device"], row["kernel"]) == ("openacc", True, "PTX sm_80")


def test_a_setting_that_forbids_offloading_is_named(simulated):
    row = only_row(simulated.with_environment(OMP_TARGET_OFFLOAD="Disabled"), fake_compiler(GCC, facts(0), PTX))
    assert row["problem"]["cause"] == "it ran on the host: OMP_TARGET_OFFLOAD says so"


def test_a_build_is_mended_and_the_runtime_asked(simulated):
    building = """
        case $* in *-misa=sm_80*) ;; *) echo "Value 'sm_35' is not defined for option 'gpu-name'"; exit 1;; esac
        case $* in *-no-pie*) ;; *) echo "warning: creating DT_TEXTREL in a PIE";; esac
    """
    log = """
        info    : Function properties for 'runs_on_device':
        info    : used 24 registers, 0 stack
        info    : Function properties for 'add_vectors':
        info    : used 84 registers, 0 stack
        GOMP_OFFLOAD_run: kernel runs_on_device: launch [(teams: 1), 1, 1] [(lanes: 32), (threads: 1), 1]
        GOMP_OFFLOAD_run: kernel add_vectors: launch [(teams: 264), 1, 1] [(lanes: 32), (threads: 8), 1]
    """
    program = f'[ "$GOMP_DEBUG" ] && echo "{log}"\n[ "$OMP_DEFAULT_DEVICE" = 1 ] && {facts(1)}'
    row = only_row(simulated, fake_compiler(GCC, program, PTX, building))
    assert [mended["remedy"] for mended in row["mended"]] == ["-foffload-options=nvptx-none=-misa=sm_80", "-no-pie"]
    assert (row["problem"], row["on_device"], row["version"]) == (None, True, "12.2.0")
    # 20 warps have registers, which is two teams of 8, out of 64.
    assert (row["registers"], row["team"], row["occupancy"]) == (84, 256, 0.25)
    assert row["bytes_per_second"] == pytest.approx(12 * 4099 / 1e-6)
    assert row["share_of_copy"] > 0


@pytest.mark.parametrize(
    ("building", "program", "built", "cause", "remedy"),
    [
        ("echo 'could not find accel/nvptx-none/mkoffload'; exit 1", "", False, "no offload", "gcc-12-offload-nvptx"),
        ("echo 'note: 1\nx.cpp: error: news\nbye'; exit 1", "", False, "x.cpp: error: news", ""),
        ("", "kill -SEGV $$", True, "signal 11", ""),
        ("", "", True, "without a result", ""),
        ("", "echo 'error while loading shared libraries: libx.so: no'; exit 127", True, "libx.so is not", "/lib"),
        ("", "echo 'error: no kernel image is available'; exit 1", True, "no kernel image", "--arch sm_90"),
    ],
)
def test_a_failure_gets_its_cause(simulated, building, program, built, cause, remedy):
    row = only_row(simulated, fake_compiler(GCC, program, PTX, building))
    assert (row["built"], row["on_device"]) == (built, None)
    assert cause in row["problem"]["cause"]
    assert remedy in row["problem"]["remedy"]


def test_a_hang_ends_with_all_its_processes(anygemm):
    os.mkfifo("pipe")
    with subprocess.Popen(["cat", "pipe"]) as reader:
        row = only_row(anygemm, fake_compiler(GCC, "sleep 100 > pipe & wait"), "--time-limit=1", model="serial")
        assert reader.wait(timeout=10) == 0
    assert row["problem"]["cause"] == "no answer in 1 s"


@pytest.mark.parametrize(("chip", "flag"), [("9.0", "--offload-arch=sm_90"), (" GFX90A", "--offload-arch=gfx90a")])
def test_compilers_are_found_on_the_path(anygemm, chip, flag):
    for banner, name in [(GCC, "g++-12"), (CLANG, "clang++-19"), ("nvc++ 24.7-0\nNVIDIA Compilers and Tools", "nvc++")]:
        fake_compiler(banner, facts(1), name=name)
    Path("g++").symlink_to("g++-12")
    arguments = ("--build", "out", "--arch", chip, "--model", "openmp-target,openacc")
    rows = anygemm.with_environment(PATH=str(Path.cwd())).json(*CHECK, *arguments)["programs"]
    commands = {(row["compiler"], row["model"]): row["command"] for row in rows if "/" not in row["compiler"]}
    assert flag in commands.pop(("clang++-19", "openmp-target"))
    compilers = ["g++", "nvc++"] if "sm_" in flag else ["g++"]
    assert sorted(commands) == [(name, model) for name in compilers for model in ("openacc", "openmp-target")]


@pytest.mark.parametrize(
    ("code", "arguments", "message"),
    [
        (Exit.USAGE, ["offload", "--compiler", "./absent -O1"], "cannot run './absent'"),
        (Exit.USAGE, ["offload", "--compiler", "echo"], "is not GCC"),
        (Exit.USAGE, ["offload", "--compiler", " "], "the name is empty"),
        (Exit.USAGE, ["offload", "--arch", "hopper"], "such as sm_90"),
        (Exit.USAGE, ["offload", "--build", "a", "--run", "a"], "excludes"),
        (Exit.USAGE, ["--repeats", "3", "offload"], "excludes"),
        (Exit.NOT_FOUND, ["offload", "--compiler", "g++", "--model", "openacc"], "--arch"),
        (Exit.CANNOT_WRITE, ["offload", "--compiler", "g++", "--build", "offload-programs.json"], "cannot write"),
        (Exit.BAD_INPUT, ["offload", "--run", "absent"], "No such file"),
        (Exit.BAD_INPUT, ["offload", "--run", "."], "damaged"),
    ],
)
def test_bad_requests(anygemm, code, arguments, message):
    Path("offload-programs.json").write_text('[{"model": "serial"}]')
    assert message in anygemm.error(code, "check", *arguments)


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_leaves_no_file_and_no_process(anygemm, name):
    scratch = Path("scratch").absolute()
    scratch.mkdir()
    building = f'touch "$TMPDIR/object"; sleep 100 & echo $! > helper; kill -{name} $PPID; wait'
    compiler = fake_compiler(GCC, facts(0), building=building)
    result = anygemm.with_environment(TMPDIR=str(scratch)).run(*CHECK, "--compiler", compiler, "--model", "serial")
    assert (result.returncode, result.stderr) == (-signal.Signals[f"SIG{name}"], "")
    assert files_in(scratch) == []
    command = Path("/proc", Path("helper").read_text().strip(), "cmdline")
    assert not command.exists() or command.read_text() == ""


def test_a_signal_that_was_ignored_stays_so(anygemm):
    compiler = fake_compiler(GCC, facts(0), building="kill -HUP $PPID")
    arguments = (*CHECK, "--compiler", compiler, "--model", "serial", "--build", "programs")
    result = anygemm.run(*arguments, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert result.returncode == Exit.SUCCESS


def test_a_usage_error_points_to_its_own_help(anygemm):
    assert "see 'anygemm check offload --help'" in anygemm.error(Exit.USAGE, *CHECK, "--no-such-flag")
