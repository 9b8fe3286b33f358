"""Every key that --set accepts can change a run. The keys and their ranges are read from the program's own errors."""

import json
import re
from pathlib import Path

import pytest

import npuemu

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
REFUSED = "can have no effect"
DRAM = {
    "bytes_per_second": 2e9,
    "write_bytes_per_second": 1e9,
    "row_ns": 40,
    "refresh_ns": 300,
    "refresh_interval_ns": 2000,
}
CAMERA = {"bytes_per_second": 1e9, "period_ns": 3000, "active_ns": 2000}


def ethos_u(first_mode, *names):
    """Networks with their memory modes, a plain platform, and what gives it every mechanism."""
    port = {"read_latency_cycles": 30, "write_latency_cycles": 30, "pulse_on_cycles": 300, "pulse_off_cycles": 100}
    everything = {
        "sram": port | DRAM,
        "ext": port | DRAM,
        "cache": {"size_bytes": 2048},
        "cpu": {"cache_line_cycles": 3},
        "npu": {"sram_burst_bytes": 256, "ext_burst_bytes": 256},
        "masters": {"camera": {"memory": "sram", **CAMERA}},
    }
    networks = [FIXTURES / "networks" / name for name in names]
    runs = [(networks[0], first_mode), *((network, None) for network in networks), (networks[0], "Sram_Only")]
    return runs, {"sram": port, "ext": port}, everything


CHIPS = {
    "u55": ethos_u(
        "Shared_Sram",
        "convolutions-int8/ethos-u55-128.tflite",
        "cascade-int8/ethos-u55-128.size.tflite",
        "cpu-between-int8/ethos-u55-128.tflite",
    ),
    "u65": ethos_u(
        "Dedicated_Sram", "convolutions-int8/ethos-u65-256.tflite", "cpu-between-int8/ethos-u65-256.legacy.tflite"
    ),
    "u85": ethos_u(
        "Dedicated_Sram",
        "convolutions-int8/ethos-u85-256.tflite",
        "cpu-between-int8/ethos-u85-256.tflite",
        "elementwise-int8/ethos-u85-256.tflite",
        "convolutions-int8/ethos-u85-2048.tflite",
    ),
    "neural-art": (
        [(FIXTURES / "neural_art_copies", None), (FIXTURES / "relocatable/short_header.bin", None)],
        {"base": "stm32n6"},
        {
            "axisram5": DRAM,
            "xspi1": DRAM,
            "cache": {"size_bytes": 65536},
            "masters": {"camera": {"memory": "axisram5", **CAMERA}},
        },
    ),
}

# What these keys act on is in none of the small networks, or not in a profile.
OUT_OF_SIGHT = {
    "u55": {
        "driver.fast_memory_bytes": "a network that has a fast scratch, as the U65's does",
        "place.arena": "a second RAM that it can write",
        "ext.rights": "the place of the arena under Dedicated_Sram",
        "ext.write_bytes_per_second": "another master that writes",
        "sram.base_address": "the addresses in a trace",
        "ext.base_address": "the addresses in a trace",
    },
    "u85": dict.fromkeys(
        ("npu.fast_weight_buffer_beats", "npu.fast_decoder_weights_per_cycle", "npu.fast_decoder_bytes_per_cycle"),
        "weights that Vela encodes for the fast decoder",
    ),
    "neural-art": {"axisram5.port": "a cacheable stream, as xspi1 has", "cpu.kernels": "an operator of ST's library"},
}


class Bench:
    """A platform file, and runs on it with one key changed."""

    def __init__(self, networks, board):
        self.networks, self.board = networks, board
        self.usual = [self.outcome(network, {}) for network in networks]

    def error(self, key):
        with pytest.raises(npuemu.Error) as raised:
            npuemu.load(self.networks[0][0], platform=self.board, settings={key: "?"})
        return str(raised.value)

    def groups(self):
        return re.findall(r"(\w+)\.(?:,|$)", self.error("unknown"))

    def keys(self, group):
        return re.findall(r"\w+\.[\w.]+", self.error(f"{group}.unknown").partition("there are")[2])

    def values(self, key):
        if key.endswith((".memory", ".type", ".interrupts", ".options")) or key.startswith("place."):
            return ["sram", "ext", "xspi1"]
        error = self.error(key)
        if choices := re.search(r"one of: (.*)", error):
            return choices[1].split()
        least, most = map(int, re.search(r"from (\d+) to (\d+)", error).groups())
        return [value for value in (least, 128, 1024, 1, 1_000_000, most) if least <= value <= most]

    def outcome(self, network, settings):
        """The profile without its settings, a refusal, a fault, or None for a bad value."""
        try:
            with npuemu.load(network[0], memory_mode=network[1], platform=self.board, settings=settings) as model:
                profile = model.run(*model.random_inputs()).profile.data
        except npuemu.Error as error:
            is_bad_value = error.status == npuemu.Status.BAD_INPUT and REFUSED not in str(error)
            return None if is_bad_value else str(error)
        return {name: part for name, part in profile.items() if name not in ("platform", "accuracy")}

    def acts_or_is_refused(self, key):
        values = self.values(key)
        return any(
            self.outcome(network, {key: value}) not in (None, usual)
            for network, usual in zip(self.networks, self.usual, strict=True)
            for value in values
        )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("chip", "with_everything"), [("u55", False), *((chip, True) for chip in CHIPS)])
def test_each_key_acts_or_is_refused(built, tmp_path, chip, with_everything):
    networks, plain, everything = CHIPS[chip]
    extras = {**everything, "interconnect": {"arbitration": "priority"}} if with_everything else {}
    (tmp_path / "board.json").write_text(json.dumps({"format_version": 1, **plain, **extras}))
    bench = Bench(networks, tmp_path / "board.json")
    assert all(isinstance(usual, dict) for usual in bench.usual)
    # All of an STM32N6's memories have the same keys, so the two that its network uses stand for the rest.
    unused = re.compile(r"axisram[^5]|xspi[^1]|cacheram|vencram")
    keys = [key for group in bench.groups() if not unused.match(group) for key in bench.keys(group)]
    assert len(keys) > 60
    idle = [key for key in keys if key not in OUT_OF_SIGHT.get(chip, ()) and not bench.acts_or_is_refused(key)]
    assert not idle, " ".join(idle)


U55 = FIXTURES / "networks/cpu-between-int8/ethos-u55-128.tflite"


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--set=npu.input_ram_bytes=4096", "only an Ethos-U85 has that part"),
        ("--set=cpu.model=cortex-a55", "set cpu.kernels too, to tflite"),
        ("--place=cache=sram", "has no cache"),
        ("--set=cache.ways=2", "cache.size_bytes is 0"),
        ("--set=sram.alias_mask=4", "chooses the network's addresses"),
        ("--set=driver.ext_burst_bytes=256", "npu.ext_burst_bytes is 64"),
        ("--set=ext.max_writes=1", "cannot write through the port ext"),
        ("--set=cpu.mpu_regions=8", "only 'npuemu firmware'"),
        ("--set=interconnect.arbitration=priority", "no other masters"),
    ],
)
def test_a_refusal_gives_its_reason_and_a_file_still_opens(attempt, tmp_path, option, reason):
    done = attempt("run", U55, option)
    assert done.returncode == 2 and REFUSED in done.stderr and reason in done.stderr
    key, value = option.replace("--place=", "place.").removeprefix("--set=").split("=")
    (tmp_path / "board.json").write_text(json.dumps({"format_version": 1, "base": "corstone-300-u55", key: value}))
    assert attempt("run", U55, "--platform=board.json").returncode == 0


def test_a_sweep_may_switch_off_what_its_other_keys_describe(attempt):
    assert attempt("run", U55, "--set=cache.ways=2", "--set=cache.size_bytes=0").returncode == 0


def test_only_an_ethos_u85_lists_its_rams(attempt):
    assert "npu.input_ram_bytes" in attempt("platforms", "corstone-320").stdout
    assert "npu.input_ram_bytes" not in attempt("platforms", "corstone-300").stdout
