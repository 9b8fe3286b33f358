"""Firmware of our own, against QEMU, closed forms and the corpus."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

U55 = "FVP_Corstone_SSE-300_Ethos-U55"


def run(*command, **options):
    return subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False, **options
    )


def test_interrupts_faults_the_mpu_and_files_are_as_in_qemu(npuemu, build, in_qemu, tmp_path):
    elf = build("system")
    ours = run(npuemu, "firmware", elf, "--directory", tmp_path)
    assert ours.returncode == 0, ours.stderr
    assert ours.stdout.count("exception") > 25
    assert ours.stdout.replace("\0", "").splitlines() == in_qemu(elf)


@pytest.mark.parametrize(
    ("wish", "status", "parts"),
    [
        ("fault", 3, ("a fault in reads_nowhere+", "read of 0x0f000000", "loops with nothing to end it")),
        ("lock", 3, ("a fault in reads_nowhere+", "locks up")),
        ("sleep", 3, ("sleeps with nothing to wake it at pc 0x1000",)),
        ("poll", 3, ("loops with nothing to end it", "in waits_for_flag+")),
        ("listen", 3, ("sleeps with nothing to wake it",)),
        ("nonsecure", 3, ("for Non-secure state: the address is Secure",)),
    ],
)
def test_a_failure_gives_its_cause_and_place(npuemu, build, tmp_path, wish, status, parts):
    done = run(npuemu, "firmware", build("mistakes"), "--cycle-limit=9000000", "--profile", tmp_path / "p", "--", wish)
    assert done.returncode == status
    for part in parts:
        assert part in done.stderr
    assert (tmp_path / "p").exists() == (status in (3, 4))


def test_firmware_that_never_ends_is_profiled_up_to_the_limit(npuemu, build, tmp_path):
    done = run(
        npuemu, "firmware", build("mistakes"), "--cycle-limit=9000000", "--profile", tmp_path / "p", "--", "tick"
    )
    assert (done.returncode, "the time limit was reached" in done.stderr) == (5, True)
    assert json.loads((tmp_path / "p").read_text())["layers"][0]["end_cycle"] == pytest.approx(9_000_000, rel=0.01)


def test_the_loop_in_a_c_librarys_exit_ends_the_run(npuemu, build, tmp_path):
    command = [npuemu, "firmware", build("mistakes"), "--dump=0x10000000:4=stack", "--", "exit"]
    assert run(*command, "0", cwd=tmp_path).returncode == 0
    assert (tmp_path / "stack").read_bytes() == (0x30080000).to_bytes(4, "little")
    assert "exited with status 3" in run(*command, "3", cwd=tmp_path).stderr


def test_an_interrupt_that_is_pending_before_the_wait_is_an_event(npuemu, build):
    assert run(npuemu, "firmware", build("mistakes"), "--", "event").returncode == 0


def test_sleep_skips_ahead_and_the_cycle_counters_follow(npuemu, build):
    counts = dict(
        line.split() for line in run(npuemu, "firmware", build("mistakes"), "--", "count").stdout.splitlines()
    )
    for counter in ("dwt", "pmu"):
        assert 0 < int(counts[counter], 16) - 400 * 10_000_000 < 500


def test_files_stay_inside_the_directory(npuemu, build, tmp_path):
    elf, inside = build("mistakes"), tmp_path / "in"
    (inside / "sub").mkdir(parents=True)
    (tmp_path / "inner").mkdir()
    (inside / "up").symlink_to(tmp_path)
    (inside / "link").symlink_to(tmp_path / "made")
    for name in ("../made", "sub/../../made", tmp_path / "made", "up/made", "link", "../inner/made"):
        done = run(npuemu, "firmware", elf, "--directory", inside, "--", "open", name)
        assert (done.returncode, "exited with status 7" in done.stderr) == (1, True), name
    assert "no --directory" in run(npuemu, "firmware", elf, "--", "open", "made", cwd=inside).stderr
    assert not list(tmp_path.rglob("made"))
    for name in ("sub/../one", inside / "sub" / "two"):
        assert run(npuemu, "firmware", elf, "--directory", inside, "--", "open", name).returncode == 0
        assert (inside / name).exists()


def test_bad_input_is_named(npuemu, build, tmp_path):
    elf = build("mistakes")
    (tmp_path / "cut.elf").write_bytes(elf.read_bytes()[:200])
    for arguments, cause in (
        ((__file__,), "not an ELF"),
        ((npuemu,), "32-bit Arm"),
        ((tmp_path / "cut.elf",), "past the end"),
        ((elf, "--board=400"), "unknown platform"),
        ((elf, "--board=300", "--npu=ethos-u85-256"), "not built with"),
        ((elf, f"--data={elf}@0x0f000000"), "no memory"),
        ((elf, "--dump=0x130000000:4=out"), "no memory"),
        ((elf, f"--directory={elf}"), "no folder"),
    ):
        done = run(npuemu, "firmware", *arguments, cwd=tmp_path)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.fixture
def addition(corpus, tmp_path):
    case = corpus / "wild-pte-add-int32"
    shutil.copy(case / "ethos-u55-64.wild.pte", tmp_path / "program.pte")
    shutil.copy(case / "input-0.bin", tmp_path / "i0.bin")
    return (case / "expected-0.bin").read_bytes()


def test_a_runner_works_under_the_command_line_of_executorchs_harness(npuemu, build, addition, tmp_path):
    keys = [
        "ethosu.num_macs=64",
        "mps3_board.visualisation.disable-visualisation=1",
        "mps3_board.telnetterminal0.start_telnet=0",
        "mps3_board.uart0.out_file='-'",
        "cpu0.semihosting-enable=1",
        "cpu0.semihosting-stack_base=0",
        "ethosu.extra_args='--fast'",
        "cpu0.semihosting-heap_limit=0",
        f"cpu0.semihosting-cwd={tmp_path}",
        "cpu0.semihosting-cmd_line='executor_runner -m program.pte -o out -i i0.bin'",
    ]
    flags = [word for key in keys for word in ("-C", key)]
    done = run(npuemu.parent / "fvp" / U55, *flags, "-a", build("runner"), "--timelimit", "120")
    assert (done.returncode, done.stdout, done.stderr) == (0, "Program complete, exiting.\n", "")
    assert (tmp_path / "out-0.bin").read_bytes() == addition


@pytest.fixture
def on_own_board(npuemu, build, addition, tmp_path):
    elf = build("runner", "-DNPU_BASE=0x4aa00000", "-DNPU_INTERRUPT=5", "-DUART_BASE=0x40001000")
    board = Path(__file__).with_name("own_board.json")
    guest = ["--", "-m", "program.pte", "-i", "i0.bin"]
    return lambda *options: run(
        npuemu, "firmware", elf, "--platform", board, "--directory=.", *options, *guest, cwd=tmp_path
    )


def test_a_board_that_is_only_a_file_boots(on_own_board, addition, tmp_path):
    done = on_own_board("--profile=p.json")
    assert (done.returncode, done.stdout) == (0, "Program complete, exiting.\n"), done.stderr
    assert (tmp_path / "out-0.bin").read_bytes() == addition
    profile = json.loads((tmp_path / "p.json").read_text())
    assert profile["clocks_hz"] == {"npu": 100_000_000, "cpu": 300_000_000}
    first = profile["layers"][0]
    assert first["end_cycle"] == -(-first["estimated_cpu_cycles"] // 3)


@pytest.mark.parametrize(
    ("setting", "status", "cause"),
    [
        ("npu.interrupts=6", 3, "sleeps with nothing to wake it"),
        ("sram.reached_by=cpu", 3, "meets no memory"),
        ("rom.rights=r", 3, "locks up"),
        ("psram.base_address=0x31008000", 2, "overlap"),
        ("console.base_address=0x4aa00800", 2, "registers of npu and console overlap"),
        ("console.type=16550", 2, "must be one of: none, cmsdk_gpio"),
        ("npu.interrupts=240", 2, "below 240"),
        ("cpu.model=none", 2, "no cpu.model"),
        ("cpu.job_cycles=1", 2, "the firmware has its own runtime"),
    ],
)
def test_a_board_is_what_its_file_says(on_own_board, setting, status, cause):
    done = on_own_board("--set", setting)
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr


def test_other_masters_slow_a_boards_npu(on_own_board, tmp_path):
    memories = json.loads(Path(__file__).with_name("own_board.json").read_text())["memories"]
    done = on_own_board(*(f"--set=masters.{name}.memory={name}" for name in memories), "--profile=p.json")
    assert done.returncode == 0, done.stderr
    profile = json.loads((tmp_path / "p.json").read_text())
    assert profile["stalls"]["contention"] > profile["counters"]["npu_active_cycles"] / 2
    assert all(master["got_bytes_per_second"] > 0 for master in profile["masters"].values())


def test_a_board_is_named_as_any_platform_is(npuemu, build, addition, tmp_path):
    elf, guest = build("runner"), ["--", "-m", "program.pte", "-i", "i0.bin"]

    def cycles(*options):
        common = ["--npu=ethos-u55-64", "--directory=.", "--profile=p.json"]
        assert run(npuemu, "firmware", elf, *common, *options, *guest, cwd=tmp_path).returncode == 0
        return json.loads((tmp_path / "p.json").read_text())["counters"]["npu_active_cycles"]

    assert cycles("--platform=corstone-300") == cycles("--board=corstone-300") == cycles()
    assert cycles("--board=corstone-300-u55") == cycles("--platform=corstone-300-u55") > cycles()


def test_check_sees_missing_cache_maintenance(npuemu, build, addition, tmp_path):
    command = [
        npuemu,
        "firmware",
        build("runner"),
        "--npu=ethos-u55-64",
        "--check",
        "--directory=.",
        "--profile=p.json",
        "--",
    ]
    for cache, kinds in (("1", {"stale_cpu_cache"}), ("2", set())):
        done = run(*command, "-c", cache, "-m", "program.pte", "-i", "i0.bin", cwd=tmp_path)
        assert done.returncode == len(kinds), done.stderr
        assert {finding["kind"] for finding in json.loads((tmp_path / "p.json").read_text())["findings"]} == kinds
        assert (tmp_path / "out-0.bin").read_bytes() == addition


def test_launchers_follow_the_fvps_conventions(npuemu, build, tmp_path):
    launcher, elf = npuemu.parent / "fvp" / U55, build("mistakes")
    assert run(launcher, "--version").stdout.startswith("npuemu")
    refused = run(launcher, elf, "-C", "cpu0.FPU=0")
    assert (refused.returncode, "cpu0.FPU" in refused.stderr) == (4, True)
    assert run(launcher, elf, "-C", f"mps3_board.uart0.out_file={elf}").returncode == 2
    keys = b"\xef\xbb\xbf# keys\r\ncpu0.semihosting-enable=true\r\ncpu0.semihosting-cmd_line='x open ../made'\r\n"
    (tmp_path / "keys.txt").write_bytes(keys)
    assert run(launcher, "-f", "keys.txt", "-a", f"cpu0={elf}", cwd=tmp_path).returncode == 7
