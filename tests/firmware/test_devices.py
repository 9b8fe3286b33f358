"""The Corstone's devices, its time, and the ways in which firmware and input reach it."""

import re
import subprocess

import pytest


def run(*command, **options):
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


def values_of(done):
    assert done.returncode == 0, done.stderr
    return [(name, int(value, 16)) for name, value in map(str.split, done.stdout.splitlines())]


@pytest.fixture
def use(npuemu, build):
    elf = build("board")
    return lambda wish, *flags, **options: run(npuemu, "firmware", elf, *flags, "--", wish, **options)


def test_timers_and_resets_are_as_in_qemu(npuemu, build, in_qemu):
    elf = build("timers")
    ours = run(npuemu, "firmware", elf, "--set=cpu.clock_hz=32e6")
    assert (ours.returncode, ours.stdout.count("boot")) == (0, 4), ours.stderr
    assert ours.stdout.splitlines() == in_qemu(elf, "-icount", "shift=5,sleep=off")
    assert "a watchdog resets the system" in ours.stderr


@pytest.mark.parametrize(("wish", "exception", "syndrome"), [("watchdog", 17, 2), ("secure", 2, 4)])
def test_a_system_watchdog_interrupts_a_period_after_its_refresh_and_then_resets(use, wish, exception, syndrome):
    count = pytest.approx(150_000, abs=100)
    assert values_of(use(wish)) == [("syndrome", 1), ("exception", exception), ("count", count), ("syndrome", syndrome)]


def test_a_periodic_timer_does_not_drift(use):
    assert values_of(use("periodic")) == [("count", pytest.approx(100_000_000, abs=100))]


def test_port_0_of_the_itm_is_a_console_once_it_is_enabled(use):
    assert use("itm").stdout == "abcde"


def test_a_loop_that_waits_for_ticks_is_skipped(use):
    done = use("delay")
    assert values_of(done) == [("cycles", pytest.approx(1_000_000_000, abs=200))]
    assert int(re.search(r"([\d,]+) instructions", done.stderr)[1].replace(",", "")) < 1_000_000


def test_a_loop_that_changes_only_memory_is_no_wait(use):
    assert use("fill").returncode == 0


def test_uart_0_takes_standard_input_until_it_ends(use):
    assert use("keys", input="a" * 5000 + "b.").stdout == "keys? " + "b" * 5000 + "c/"
    ended = use("keys", input="a")
    assert (ended.returncode, ended.stdout, "nothing to end it" in ended.stderr) == (3, "keys? b", True)


def test_a_prompt_is_shown_before_its_answer_is_awaited(npuemu, build):
    command = [npuemu, "firmware", build("board"), "--time-limit=60", "--", "keys"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        assert running.stdout.read(6) == b"keys? "
        assert running.communicate(b".")[0] == b"/"


def test_a_uart_that_is_only_looked_at_leaves_the_input_to_semihosting(use):
    assert use("host", input="xy").stdout == "x"


@pytest.mark.parametrize(
    ("wish", "status", "words"),
    [
        ("vsi", 4, "register 0x100 of vsi: the firmware writes 0x5 to it, but the device is not modelled"),
        ("set-up", 0, "the device at 0x46000000 is not modelled, so its register 0x8"),
        ("wait", 4, "register 0x8 of the device at 0x46000000: the firmware waits on it"),
    ],
)
def test_a_device_that_is_not_modelled_is_named(use, wish, status, words):
    done = use(wish)
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_bytes_and_halfwords_reach_their_part_of_a_register(use):
    assert values_of(use("bytes")) == [("word", 0x1122AA44), ("half", 0x1122), ("pins", 0x07C0)]


def test_the_dma_copies_and_fills_and_stops_at_what_is_not_modelled(npuemu, build):
    elf = build("board", "-DSTACK_TOP=0x30008000", "-Wl,--defsym=CODE=0x11000000")
    done = run(npuemu, "firmware", elf, "--board=310", "--", "dma")
    words, is_done, line, has_failed = [0x1111, 0x2222, 0x3333, 0xFFFF], 0x10001, 1 << 58 - 32, 0x20000
    assert [int(word, 16) for word in done.stdout.split()[1::2]] == [*words, is_done, line, has_failed]
    assert (done.returncode, "register 0x1100 of dma: rows" in done.stderr) == (4, True)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("uart0.options=speed=1", "not NAME=VALUE with a name that a device reads"),
        ("slow_timer.options=clock_hz=fast", "no number"),
        ("ddr_mpc.options=memory=ddr block_bytes=48", "a power of two"),
        ("npu.interrupts=[999]", "must list up to 32 numbers"),
        ("counter.type=none", "needs a peripheral of the type system_counter"),
    ],
)
def test_wrong_options_of_a_device_are_named(use, setting, cause):
    done = use("itm", "--set", setting)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_images_may_be_elf_intel_hex_or_plain_and_later_ones_hold(npuemu, build, program, tmp_path):
    objcopy, elf = program("arm-none-eabi-objcopy"), build("board")
    (tmp_path / "text").write_bytes(b"first\0")
    (tmp_path / "patch").write_bytes(b"F")
    for arguments in (
        ("-Oihex", elf, "code.hex"),
        ("-Obinary", "-j.text", elf, "code.bin"),
        ("-Ibinary", "-Oihex", "--change-addresses=0x70000000", "text", "text.hex"),
    ):
        subprocess.run([objcopy, *arguments], cwd=tmp_path, check=True)
    (tmp_path / "marked.hex").write_bytes(b"\xef\xbb\xbf" + (tmp_path / "code.hex").read_bytes().lower())

    def boot(image):
        return run(npuemu, "firmware", image, "--data=text.hex", "--data=patch@0x70000000", "--", "far", cwd=tmp_path)

    for image in (elf, "code.hex", "marked.hex", "code.bin@0x10000000"):
        assert boot(image).stdout == "First", image
    for image, cause in (("code.bin", "need an address"), ("text.hex", "no image puts one there")):
        assert (boot(image).returncode, cause in boot(image).stderr) == (2, True)
