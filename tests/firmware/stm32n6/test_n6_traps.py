"""The NPU on the board, and each way in which firmware fails to prepare for it."""

import json

import pytest

WEIGHTS = "--data=weights.bin@0x70380000"


@pytest.fixture
def run(boot, tmp_path):
    """Gives the profile too."""
    (tmp_path / "weights.bin").write_bytes(bytes(range(100, 164)))

    def with_profile(words, *flags):
        done = boot("npu", words, "--profile=profile.json", *flags)
        return done, json.loads((tmp_path / "profile.json").read_text())

    return with_profile


def findings_of(profile):
    return " ".join(finding["message"] for finding in profile["findings"])


@pytest.mark.parametrize("words", ["", "blob", "cpu_cache"])
def test_the_npu_runs_and_interrupts(run, words):
    done, profile = run(words, "--check")
    assert (done.status, done.values, profile["findings"]) == (0, [("line", 53), ("last", 64)], []), done.errors
    assert [layer["kind"] for layer in profile["layers"]] == ["firmware", "copy", "firmware"]


def test_a_trace_has_the_npus_epoch_within_the_function_that_waits_for_it(run, tmp_path):
    run("fast", "--trace=trace.json", "--report=report.html")
    events = [event for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if "dur" in event]
    function, epoch = (next(event for event in events if event["name"] == name) for name in ("copy", "epoch_1"))
    assert function["ts"] < epoch["ts"] < epoch["ts"] + epoch["dur"] < function["ts"] + function["dur"]


def test_a_post_mortem_names_the_npus_job(boot):
    errors = boot("npu", "no_reader").errors
    assert ("copy" in errors, "EPOCHCTRL" in errors) == (True, True), errors


@pytest.mark.parametrize(("words", "cpu", "npu"), [("", 64e6, 64e6), ("fast", 800e6, 400e6)])
def test_the_profile_has_the_clocks_that_the_rcc_gives(run, words, cpu, npu):
    assert run(words)[1]["clocks_hz"] == {"cpu": cpu, "npu": npu}


def test_the_flash_is_as_slow_in_seconds_at_any_clock(run):
    # 64 bytes take 64 us longer at 0.5 MB/s than at 1 MB/s.
    for words, megahertz in [("weights blob", 64), ("weights blob fast", 400)]:
        (done, slow), (_, fast) = (run(words, WEIGHTS, f"--set=xspi2.bytes_per_second={rate}") for rate in (5e5, 1e6))
        assert dict(done.values)["last"] == 163
        assert slow["layers"][1]["cycles"] - fast["layers"][1]["cycles"] == pytest.approx(64 * megahertz, abs=2)


@pytest.mark.parametrize(
    ("words", "seen", "remedy"),
    [
        ("no_clock", ("version", 0), "set NPUEN, bit 31 of RCC_AHB5ENR"),
        ("in_reset", ("version", 0), "clear NPURST, bit 31 of RCC_AHB5RSTR"),
        ("bank_unclocked", ("last", 0), "set AXISRAM3EN, bit 0 of RCC_MEMENR"),
        ("bank_shut_down blob", ("last", 0), "clear SRAMSD, bit 20 of RAMCFG_AXISRAM3CR"),
        ("untrusted", ("last", 0), "MSEC and MPRIV in RIFSC_RIMC_ATTR1"),
        ("registers_open", ("last", 0), "bit 10 of RIFSC_RISC_SECCFGR3"),
        ("weights", ("last", 0xFF), "erased flash at 0x70380000"),
    ],
)
def test_a_trap_gives_wrong_results_and_a_finding(run, words, seen, remedy):
    done, profile = run(words)
    assert (done.status, done.values[-1], remedy in findings_of(profile)) == (0, seen, True), done.errors
    assert run(words, "--check")[0].status == 1


def test_a_firewall_drops_the_npus_writes_and_records_that(run):
    done, profile = run("read_only")
    assert done.values == [("line", 53), ("last", 99), ("refused", 0xB1), ("at", 0x34200000), ("line", 13)]
    assert "RISAF4 drops the writes of the NPU to AXISRAM3" in findings_of(profile)
    assert "RISAF4_REG1_CIDCFGR" in findings_of(profile)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("weights unmapped", "make FMODE 3 in XSPI2_CR"),
        ("weights unmapped blob", "make FMODE 3 in XSPI2_CR"),
        ("untrusted blob", "RIFSC_RIMC_ATTR1"),
        ("no_reader", "STRENG0"),
    ],
)
def test_a_trap_that_stops_the_npu_is_a_fault(boot, run, words, cause):
    done = boot("npu", words, WEIGHTS)
    assert (done.status, cause in done.errors) == (3, True), done.errors


def test_the_npus_cache_is_cleaned_and_interrupts(run):
    done, _ = run("npu_cache", "--check")
    assert (done.status, done.values) == (0, [("line", 57), ("last", 64)]), done.errors


@pytest.mark.parametrize(("cache", "register"), [("cpu_cache", "DCCMVAC"), ("npu_cache", "CACHEAXI_CR2")])
def test_a_cache_that_is_not_cleaned_is_a_finding(run, cache, register):
    done, profile = run(f"{cache} no_cleaning", "--check")
    assert {finding["kind"] for finding in profile["findings"]} == {f"stale_{cache}"}
    assert (done.status, register in findings_of(profile)) == (1, True)


@pytest.mark.parametrize("missing", [1, 63])
def test_weights_that_are_cut_short_are_found(run, tmp_path, missing):
    (tmp_path / "short.bin").write_bytes(bytes(64 - missing))
    _, profile = run("weights", "--data=short.bin@0x70380000")
    assert f"erased flash at {0x70380040 - missing:#x}" in findings_of(profile)


def test_weights_may_end_like_erased_flash(run, tmp_path):
    (tmp_path / "full.bin").write_bytes(b"\xff" * 64)
    assert run("weights", "--data=full.bin@0x70380000")[1]["findings"] == []


@pytest.mark.parametrize("way", ["", "blob"])
@pytest.mark.parametrize(
    ("words", "values", "access"),
    [
        ("reads_output", [("early", 0), ("late", 5)], "read 0x34207fff"),
        ("writes_input", [("late", 5)], "wrote 0x34110003"),
        ("keeps_apart", [("late", 5)], None),
    ],
)
def test_a_race_with_a_running_job_is_found(run, way, words, values, access):
    done, profile = run(f"race {words} {way}")
    found = [(finding["kind"], access in finding["message"]) for finding in profile["findings"]]
    assert (done.values, found) == (values, [("cpu_race", True)] if access else []), done.errors
