"""The report's advice fits the chip, and following it gives the latency that it says."""

import json
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NETWORKS = ROOT / "tests" / "fixtures" / "networks"
DIGITS = ROOT / "models" / "examples" / "digits" / "digits_vela.tflite"
RELOCATABLE = ROOT / "tests" / "fixtures" / "relocatable" / "short_header.bin"
NUVOTON = "--platform=nuvoton-m55m1"


@pytest.fixture
def run(npuemu, tmp_path):
    def run_with(*words):
        done = subprocess.run([npuemu, "run", *words, "--profile=-"], cwd=tmp_path, capture_output=True, check=True)
        return json.loads(done.stdout)

    return run_with


@pytest.fixture
def advised(run, tmp_path):
    def report_of(*words):
        run(*words, "--report=r.html")
        data = json.loads(re.search(r'id="data">(.*?)</script>', (tmp_path / "r.html").read_text(), re.S)[1])
        return data["profile"], data["run"]["advice"]

    return report_of


def used(profile, name):
    return profile["memories"][name]["network_bytes"] + profile["memories"][name]["runtime_bytes"]


def fits(profile):
    return all(used(profile, name) <= memory["size_bytes"] for name, memory in profile["memories"].items())


@pytest.mark.parametrize(
    "words",
    [
        [DIGITS],
        [DIGITS, NUVOTON, "--place=arena=hyperram"],
        [DIGITS, "--platform=renesas-ra8p1", "--place=constants=sdram"],
        [NETWORKS / "cascade-int8" / "ethos-u65-512.size.tflite", "--set=cache.size_bytes=4096"],
        [NETWORKS / "cpu-between-int8" / "ethos-u85-256.tflite"],
        [RELOCATABLE, "--platform=stm32n6-nominal", "--set=xspi2.bytes_per_kilocycle=100"],
    ],
    ids=lambda words: " ".join(Path(word).name for word in words),
)
def test_following_each_piece_gives_its_latency(run, advised, words):
    before, advice = advised(*words)
    latencies = [piece["latency_seconds"] for piece in advice]
    assert latencies and latencies == sorted(latencies) and latencies[-1] < before["latency_seconds"]
    for piece in advice:
        after = run(*words, *piece["options"].split())
        assert after["latency_seconds"] == piece["latency_seconds"], piece
        assert fits(after) and after["findings"] == before["findings"]
        # The chip stays what it is.
        sizes = [key for key in before["platform"] if key.endswith(("size_bytes", "latency_cycles"))]
        assert [after["platform"][key] for key in sizes] == [before["platform"][key] for key in sizes]


def test_sram_is_offered_up_to_its_last_byte_with_the_runtimes_share(run, advised):
    needed = used(run(DIGITS, "--place=constants=sram"), "sram")
    offers = {
        size: [piece["options"] for piece in advised(DIGITS, f"--set=sram.size_bytes={size}")[1]]
        for size in (needed, needed - 1, 0)
    }
    assert offers == {needed: ["--place constants=sram"], needed - 1: [], 0: []}


def test_a_network_that_does_not_fit_is_offered_slower_places_that_do(run, advised, open_page, tmp_path):
    words = [DIGITS, NUVOTON, "--set=sram.size_bytes=4096"]
    before, advice = advised(*words)
    assert not fits(before)
    assert "--place arena=sram+hyperram" in [piece["options"] for piece in advice]
    assert all(fits(run(*words, *piece["options"].split())) for piece in advice)
    page = open_page(tmp_path / "r.html")
    assert "does not fit" in page.locator("#advice").text_content()
    assert page.locator("#advice code").all_text_contents() == [piece["options"] for piece in advice]
    assert page.locator("#advice strong").all_text_contents()[-1].startswith("+")


def test_the_stm32n6_in_overdrive_is_offered_nothing_that_it_lacks(advised):
    assert advised(RELOCATABLE)[1] == []
