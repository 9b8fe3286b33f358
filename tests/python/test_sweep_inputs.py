"""What a sweep's points depend on."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import npuemu
from npuemu._cores import usable_cores
from npuemu.sweeping.compiler import Compiler
from npuemu.sweeping.inputs import Inputs
from npuemu.sweeping.points import Network, Space

ROOT = Path(__file__).parents[2]
DIGITS = ROOT / "models" / "examples" / "digits"
SOURCE, COMPILED = DIGITS / "digits.tflite", DIGITS / "digits_vela.tflite"
CONFIG = """[Memory_Mode.{mode}]
const_mem_area=Axi1
arena_mem_area=Axi0
cache_mem_area=Axi0
arena_cache_size={size}
"""

pytestmark = pytest.mark.usefixtures("built")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    os.utime(name, (1, 1))
    return name


def board(sram_bytes):
    platform = {"format_version": 1, "base": "corstone-300-u55", "sram": {"size_bytes": sram_bytes}}
    return write("board.json", json.dumps(platform))


@pytest.mark.parametrize(
    ("network", "changed"),
    [
        ("project", "project/Model/network.c"),
        ("project", "project/Model/NETWORK_DATA.HEX"),
        ("project/Model/network.c", "project/Model/network_c_info.json"),
        ("project/Appli/X-CUBE-AI/App", "project/network_atonbuf.xSPI2.raw"),
        ("project", "project/.ai/run/network_atonbuf.xSPI2.raw"),
        ("project/Model", "project/.ai/run/network_atonbuf.xSPI2.raw"),
        ("project/Model/network.c", "project/.ai/run/network_c_info.json"),
        ("project/Model/network.c", "project/Model/st_ai_output/network_atonbuf.xSPI2.raw"),
        ("cube/Appli/X-CUBE-AI/App/network.c", "cube/.ai/network_c_info.json"),
        ("digits_vela.tflite", "digits_summary_Ethos_U55_High_End_Embedded.csv"),
    ],
)
def test_a_change_is_seen_though_size_and_time_stay(network, changed):
    shutil.copy(COMPILED, ".")
    sources = (
        f"{folder}/network.c" for folder in ("project/Model", "project/Appli/X-CUBE-AI/App", "cube/Appli/X-CUBE-AI/App")
    )
    for name in (*sources, "project/project.stai", changed):
        write(name, "old")
    before = Network.at(network, Inputs()).digest
    write("project/notes.txt", "no part of it")
    assert Network.at(network, Inputs()).digest == before
    write(changed, "new")
    assert Network.at(network, Inputs()).digest != before


@pytest.mark.parametrize("network", ["src/two.c/first", "src/included.c", "src/beside.h"])
def test_a_change_is_seen_in_a_file_that_a_container_leads_to(network):
    write("src/included.c", 'INCBIN(model, "../model.bin");\n')
    write("src/beside.h", "extern const unsigned char model[];\n")
    digests = set()
    for model in (SOURCE, COMPILED):
        shutil.copy(model, "model.bin")
        array = f"const unsigned char first[] = {{{','.join(map(str, model.read_bytes()))}}};\n"
        write("src/beside.c", array)
        write("src/two.c", array + f"const unsigned char second[] = {{{','.join(map(str, SOURCE.read_bytes()))}}};")
        digests.add(Network.at(network, Inputs()).digest)
    assert len(digests) == 2


def test_velas_configuration_is_read_from_here_and_a_change_compiles_again():
    for size in (2_000_000, 12_000):
        write("my vela.ini", CONFIG.format(mode="Shared_Sram", size=size))
        (row,) = npuemu.sweep(SOURCE, "out", vela_flags=["--conf", "my vela.ini"], jobs=1)
        assert (row["sram_bytes"] <= 12_000) == (size == 12_000)


def test_a_network_is_compiled_to_fit_its_platform():
    (row,) = npuemu.sweep(SOURCE, "out", platforms=board(12288), jobs=1)
    assert row["sram_bytes"] <= 12288 and not row["findings"]


def test_velas_flags_follow_the_platform():
    def flags(platform=None, npus=(), settings=None, user_flags=()):
        (point,) = Space(Network.at(SOURCE, Inputs()), npus, (), [platform] if platform else [], settings or {})
        given = dict(flag.split("=") for flag in Compiler(user_flags).compilation_of(point).all_flags())
        return given["--accelerator-config"], given["--memory-mode"], int(given["--arena-cache-size"])

    assert flags("himax-we2") == ("ethos-u55-64", "Shared_Sram", 2 << 20)
    assert flags("corstone-310-u65") == ("ethos-u65-256", "Dedicated_Sram", 384 << 10)
    assert flags(npus=["u65-256"]) == ("ethos-u65-256", "Dedicated_Sram", 384 << 10)
    assert flags(board(12288), settings={"sram.size_bytes": [20000]})[2] == 20000
    config = write("own.ini", CONFIG.format(mode="Dedicated_Sram", size=500_000))
    assert flags(npus=["u65-256"], user_flags=["--config", config])[2] == 500_000


def test_a_point_runs_in_the_mode_that_it_was_compiled_for():
    (row,) = npuemu.sweep(SOURCE, "out", memory_modes="Sram_Only", jobs=1)
    assert (row["memory_mode"], row["ext_bytes"]) == ("Sram_Only", 0)


def test_a_failure_that_was_the_hosts_is_not_kept(monkeypatch):
    write("broken/ethosu/__init__.py", "raise MemoryError")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path("broken").absolute()))
        assert "MemoryError" in npuemu.sweep(SOURCE, "out", jobs=1)[0]["error"]
    assert not npuemu.sweep(SOURCE, "out", jobs=1)[0]["error"]


def test_a_change_during_the_sweep_keeps_nothing():
    with pytest.raises(npuemu.Error, match="changed during the sweep"):
        npuemu.sweep(COMPILED, "out", platforms=board(12288), progress=lambda *_: board(1 << 20), jobs=1)
    assert not Path("out/journal.jsonl").read_text()


def test_the_command_with_closed_streams_and_with_a_dash():
    def status(script):
        command = ["sh", "-c", f'"$@" {script}', "-", sys.executable, "-m", "npuemu", "sweep", COMPILED, "-j1"]
        return subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT / "python")}, check=False).returncode

    assert status("-o -") == 2 and not Path("-").exists()
    assert status("<&- >&- 2>&-") == 0
    assert json.loads(Path("sweep/journal.jsonl").read_text())["cycles"] > 0


def test_the_cores_are_counted_where_there_is_no_affinity(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    assert usable_cores() == os.cpu_count()
