"""A run's energy is its counters times the figures, in every output and by every way in."""

import csv
import json
import re
import subprocess
from pathlib import Path

import pytest

import npuemu as package

ROOT = Path(__file__).parents[3]
FIXTURES = ROOT / "tests" / "fixtures"
DIGITS = ROOT / "models" / "examples" / "digits" / "digits_vela.tflite"
WITH_CPU = FIXTURES / "networks" / "cpu-between-int8" / "ethos-u55-128.tflite"
ON_U65 = FIXTURES / "networks" / "cascade-int8" / "ethos-u65-512.size.tflite"
RELOCATABLE = FIXTURES / "relocatable" / "short_header.bin"
# The part, its figure, and the profile's counter for it. A beat of the U55 has 8 bytes.
PARTS = [
    ("mac", 2, "macs", 1),
    ("padded_mac", 3, "padded_macs", 1),
    ("npu_cycle", 5, "npu_active_cycles", 1),
    ("mac_array_cycle", 7, "mac_active_cycles", 1),
    ("output_unit_cycle", 11, "ao_active_cycles", 1),
    ("weight_decoder_cycle", 13, "wd_active_cycles", 1),
    ("cpu_cycle", 17, "estimated_cpu_cycles", 1),
    ("sram.read_byte", 19, "axi0_rd_beats", 8),
    ("sram.write_byte", 23, "axi0_wr_beats", 8),
    ("ext.read_byte", 29, "axi1_rd_beats", 8),
]
WHOLE = {
    "format_version": 1,
    "calibration": '</script><img src=x> \x1b[2J,"made up',
    "energy_pj": {part: figure for part, figure, _, _ in PARTS},
    "power_mw": {"idle": 4, "sleep": 0.5},
    "battery": {"capacity_mah": 100, "volts": 3},
    "area_mm2": {"npu": {"ethos-u55-64": 1}},
    "price": {"base": 1, "npu": {"ethos-u55-128": 0.25}, "sram.size_bytes": {"each": 0.5, "per": 1 << 20}},
}


def close(value):
    return pytest.approx(value, rel=1e-12, abs=0)


@pytest.fixture
def command(npuemu, tmp_path):
    (tmp_path / "f.json").write_text(json.dumps(WHOLE))
    return lambda *words: subprocess.run([npuemu, *words], cwd=tmp_path, capture_output=True, text=True, check=False)


@pytest.fixture
def run(command):
    def run_with(*words):
        done = command("run", *words, "--profile=-")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) | {"text": done.stderr}

    return run_with


def moved(profile, memory, way, inference=0):
    layers = [layer for layer in profile["layers"] if layer["inference"] == inference]
    return sum(layer["memory_bytes"].get(memory, {}).get(way, 0) for layer in layers)


def traffic(profile, key, inference=0):
    return sum(layer["traffic"].get(key, 0) for layer in profile["layers"] if layer["inference"] == inference)


def test_the_parts_are_the_counters_times_the_figures_and_add_up(run, tmp_path):
    profile = run(WITH_CPU, "--figures=f.json", "--rate=10", "--repeat=3", "--trace=t.csv")
    latency, energy = profile["latency_seconds"], profile["energy"]
    expected = {part: figure * 1e-12 * profile["counters"][counter] * size / 3 for part, figure, counter, size in PARTS}
    expected["idle"] = 4e-3 * latency
    assert all(expected.values()) and energy["not_counted"] == []
    assert energy["parts_joules"] == close(expected)
    assert energy["joules"] == close(sum(expected.values()))
    for layer in profile["layers"]:
        assert layer["energy_joules"] == close(sum(layer["energy_parts_joules"].values()))
    rows = [row for row in csv.DictReader((tmp_path / "t.csv").open(newline="")) if row["event"] == "layer"]
    assert [float(row["energy_joules"]) for row in rows] == [layer["energy_joules"] for layer in profile["layers"]]
    for part, joules in expected.items():
        assert sum(layer["energy_parts_joules"].get(part, 0) for layer in profile["layers"]) == close(3 * joules)
        assert sum(float(row[f"{part}_joules"]) for row in rows) == close(3 * joules)
    assert len({len(row) for row in csv.reader((tmp_path / "t.csv").open(newline=""))}) == 1

    watts = 10 * energy["joules"] + (1 - 10 * latency) * 0.5e-3
    assert energy["at_rate"]["mean_power_watts"] == close(watts)
    assert energy["at_rate"]["battery_life_hours"] == close(0.3 / watts)
    assert f"battery life: {0.3 / watts / 24:.1f} days" in profile["text"]
    assert profile["price"]["total"] == 2.25
    assert profile["area_mm2"] == {"total": None, "parts": {}, "missing": ["npu=ethos-u55-128"]}
    assert "\x1b" not in profile["text"]


def test_figures_change_nothing_else(run):
    plain, costed = run(ON_U65), run(ON_U65, "--figures=literature")
    assert not {"energy", "figures", "price"} & plain.keys() and "energy" not in plain["text"]
    assert all(costed[key] == value for key, value in plain.items() if key not in ("layers", "text"))


def test_bytes_go_to_the_memory_that_holds_them(run):
    chip = [DIGITS, "--platform=nuvoton-m55m1", "--figures=literature"]
    whole = run(*chip, "--place=constants=hyperram")
    assert moved(whole, "hyperram", "read") == traffic(whole, "ext_read_bytes") > 0
    assert moved(whole, "flash", "read") == 0
    assert "hyperram.read_byte" in whole["energy"]["not_counted"]

    # One port leads to both.
    split = run(*chip, "--place=arena=sram+hyperram", "--set=sram.size_bytes=4096")
    written = [moved(split, memory, "written") for memory in ("sram", "hyperram")]
    assert all(written) and sum(written) == traffic(split, "sram_write_bytes")


def test_a_cache_takes_the_memorys_bytes_once_it_is_warm(run):
    profile = run(DIGITS, "--figures=literature", "--set=cache.size_bytes=262144", "--repeat=2")
    filled = profile["counters"]["cache_read_misses"] * profile["platform"]["cache.line_bytes"]
    assert filled >= 0.9 * profile["memories"]["ext"]["network_bytes"] - 4096 and filled > 0
    assert moved(profile, "ext", "read", 0) + moved(profile, "ext", "read", 1) == filled
    assert moved(profile, "cache", "written", 0) + moved(profile, "cache", "written", 1) == filled
    assert moved(profile, "cache", "read", 1) == traffic(profile, "ext_read_bytes", 1)


@pytest.mark.parametrize("write_back", [0, 1])
def test_a_write_reaches_memory_whole_or_once_for_each_line(run, write_back):
    cache = ["--set=cache.size_bytes=1048576", f"--set=cache.write_back={write_back}"]
    profile = run(ON_U65, "--place=arena=ext", "--figures=literature", *cache)
    written, asked = moved(profile, "ext", "written"), traffic(profile, "ext_write_bytes")
    if write_back:
        assert written % 64 == 0 and 0 < written <= profile["memories"]["ext"]["network_bytes"]
    else:
        assert written == asked > 0


def test_the_stm32n6_counts_its_banks_and_says_what_its_figures_leave_out(run):
    profile = run(RELOCATABLE, "--figures=stm32n6", "--set=cache.size_bytes=0", "--repeat=2")
    for inference in (0, 1):
        assert moved(profile, "axisram3", "written", inference) > 0
        on_chip = sum(moved(profile, f"axisram{n}", "read", inference) for n in range(1, 7))
        outside = sum(moved(profile, f"xspi{n}", "read", inference) for n in (1, 2))
        assert (on_chip, outside) == tuple(
            traffic(profile, f"{port}_read_bytes", inference) for port in ("sram", "ext")
        )
    parts = profile["latency_parts_seconds"]
    measured = 264.87e-3 * parts["npu"] + 150.5e-3 * (parts["cpu_operators"] + parts["overhead"])
    assert profile["energy"]["joules"] == pytest.approx(measured, rel=1e-9)
    # The network's one transfer outside the chip is a write to the PSRAM.
    assert profile["energy"]["not_counted"] == ["xspi1.write_byte"]


def test_every_output_says_what_is_not_calibrated_or_counted(run, open_page, tmp_path):
    profile = run(DIGITS, "--figures=literature", "--rate=1e9", "--details", "--trace=t.csv", "--report=r.html")
    page = open_page(tmp_path / "r.html").locator("#energy").text_content()
    for text in (
        profile["text"],
        json.dumps(profile["figures"] | profile["energy"]),
        (tmp_path / "t.csv").read_text(),
        page,
    ):
        assert "NOT CALIBRATED" in text and "weight_decoder_cycle" in text
    assert "energy: at least" in profile["text"] and "cannot be kept" in profile["text"] and "too slow" in page
    assert profile["energy"]["at_rate"]["mean_power_watts"] is None
    assert "energy" not in run(DIGITS, "--figures=literature", "--untimed")


def test_the_page_has_the_terminals_figures(run, open_page, tmp_path):
    profile = run(WITH_CPU, "--figures=f.json", "--rate=10", "--report=r.html")
    page = open_page(tmp_path / "r.html")
    *shown, area, price = page.locator("#energy strong").all_text_contents()
    assert len(shown) == 3 and all(text.replace("µ", "u") in profile["text"] for text in shown)
    assert (area, price.strip()) == ("none", "2.25")
    assert page.locator("#energy tbody tr").count() == len(profile["layers"])
    assert WHOLE["calibration"] in page.locator("#energy").text_content() and page.locator("img").count() == 0


def test_the_manuals_files_work_however_they_are_saved(run, command, tmp_path):
    first, second = re.findall(r"```jsonc\n(.*?)```", (ROOT / "docs" / "energy.md").read_text(), re.S)
    (tmp_path / "plain.json").write_text(first)
    (tmp_path / "my FIGURES").write_text("\ufeff" + first.upper(), newline="\r\n")
    plain, odd = (run(DIGITS, f"--figures={name}") for name in ("plain.json", "my FIGURES"))
    assert plain["energy"] == odd["energy"] and plain["energy"]["not_counted"] == []
    assert plain["price"] == odd["price"] and plain["price"]["total"] == close(1.2 + 0.2 + 2 * 0.6 + 0.15)
    (tmp_path / "chips.json").write_text(second)
    assert "price: 6.1 " in command("platforms", "nuvoton-m55m1", "--figures=chips.json").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--rate=10"], "needs figures"),
        (["--figures=literature", "--rate=0"], "above 0"),
        (["--figures=litrature"], "choose from literature, stm32n6"),
        (["--figures=stm32n6"], "its platforms are stm32n6"),
        (["--figures=f.json", "--profile=f.json"], "f.json"),
    ],
)
def test_a_mistake_ends_the_run(command, tmp_path, words, message):
    done = command("run", DIGITS, *words)
    assert done.returncode == 2 and message in done.stderr
    assert json.loads((tmp_path / "f.json").read_text()) == WHOLE


def test_a_sleep_power_that_the_table_lacks_is_not_taken_for_idle(command, tmp_path):
    power = {"idle": 4, "sleep": {"npu": {"ethos-u55-64": 0.1}}}
    (tmp_path / "s.json").write_text(json.dumps({"format_version": 1, "power_mw": power}))
    done = command("run", DIGITS, "--figures=s.json", "--rate=1")
    assert done.returncode == 2 and "power_mw.sleep has no figure for npu=ethos-u55-128" in done.stderr


def test_the_libraries_give_the_same(built, run, program, tmp_path):
    expected = run(DIGITS, "--figures=f.json", "--rate=10")
    energy, duty = expected["energy"], expected["energy"]["at_rate"]
    figures = [energy["joules"], duty["mean_power_watts"], duty["battery_life_hours"], 2.25]
    profile = package.run(DIGITS, figures=tmp_path / "f.json", rate_hz=10).profile
    assert [profile.energy_joules, profile.mean_power_watts, profile.battery_life_hours, profile.price] == figures
    assert profile.area_mm2 is None and profile.layers[0].energy_joules == expected["layers"][0]["energy_joules"]

    source, library = Path(__file__).with_name("print_energy.c"), built / "lib"
    flags = [f"-I{ROOT}/emulator/api/include", f"-L{library}", f"-Wl,-rpath,{library}", "-lnpuemu"]
    subprocess.run([program("cc"), source, "-o", tmp_path / "print", *flags], check=True)
    printed = subprocess.run(["./print", DIGITS, "f.json"], cwd=tmp_path, capture_output=True, text=True, check=True)
    *numbers, area = printed.stdout.split()
    assert list(map(float, numbers)) == [expected["layers"][0]["energy_joules"], *figures] and area == "nan"
