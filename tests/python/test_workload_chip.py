"""A workload's networks on their chip: times, memories, caches, other masters and energy."""

import json

import pytest
from workload_helpers import (
    BARE_NPU,
    CASCADE,
    CLASSIFIER,
    DIGITS,
    FIXTURES,
    FOR_U55_256,
    RELOCATABLE,
    TWO_JOBS,
    ms,
    on_cpu,
    profile_of_run,
    simulate,
)

import npuemu
from tests.emulator.cli.test_missing_weights import NETWORK as COPY_IN_C

pytestmark = pytest.mark.usefixtures("built")

DEDICATED = FIXTURES / "memory_modes" / "u65.legacy.Dedicated_Sram" / "network_vela.tflite"
HE = "alif-ensemble-he"


def each(*networks, **keys):
    return {f"n{n}": {"network": network, "period_ms": 500, **keys} for n, network in enumerate(networks)}


@pytest.mark.parametrize(
    ("network", "platform"),
    [
        (DIGITS, "corstone-300-u55"),
        (TWO_JOBS, HE),
        (FOR_U55_256, "nuvoton-m55m1"),
        (DEDICATED, "imx93"),
        (FIXTURES / "networks" / "cpu-between-int8" / "ethos-u85-256.tflite", "alif-ensemble-u85"),
        (FIXTURES / "executorch" / "two-delegates" / "ethos-u55-128.pte", HE),
        (FIXTURES / "control_flow" / "loop.tflite", HE),
        (RELOCATABLE, "stm32n6"),
    ],
)
def test_one_network_alone_gives_the_figures_of_run(network, platform):
    profile = profile_of_run(network, f"--platform={platform}")
    result = simulate(each(network), platform=platform)
    task = result.tasks["n0"]
    for latency in (task.alone_seconds, task.mean_latency_seconds, task.worst_latency_seconds):
        assert latency == pytest.approx(profile["latency_seconds"], rel=0, abs=1e-12)
    assert task.mean_parts["npu"] == pytest.approx(profile["latency_parts_seconds"]["npu"], rel=0, abs=1e-11)
    assert task.cpu_operators == [*{layer["kind"]: 0 for layer in profile["layers"] if layer["unit"] == "cpu"}]
    assert {name: (memory.used_bytes, memory.runtime_bytes) for name, memory in result.memories.items()} == {
        name: (memory["network_bytes"], memory["runtime_bytes"]) for name, memory in profile["memories"].items()
    }


def bytes_alone(network, memory):
    return profile_of_run(network, f"--platform={HE}")["memories"][memory]["network_bytes"]


def test_memory_is_the_sum_unless_it_is_shared():
    arenas = [bytes_alone(network, "sram") for network in (CLASSIFIER, CASCADE)]
    constants = [bytes_alone(network, "mram") for network in (CLASSIFIER, CASCADE)]
    apart = simulate(each(CLASSIFIER, CASCADE, CASCADE), platform=HE).memories
    assert (apart["sram"].used_bytes, apart["mram"].used_bytes) == (sum(arenas) + arenas[1], sum(constants))
    shared = simulate(each(CLASSIFIER, CASCADE, arena="one"), platform=HE).memories
    assert shared["sram"].users == {"the arena of n0 and n1": max(arenas)}


def test_variables_are_not_shared_with_an_arena():
    streaming = FIXTURES / "streaming" / "ethos-u55-128.legacy.tflite"
    shared = simulate(each(streaming, CASCADE, arena="one"), platform=HE).memories["sram"].used_bytes
    assert bytes_alone(CASCADE, "sram") < shared < bytes_alone(CASCADE, "sram") + bytes_alone(streaming, "sram")


@pytest.mark.parametrize("spare", [0, -1])
def test_networks_buffers_and_reserved_bytes_must_fit_together(spare):
    needed = bytes_alone(CLASSIFIER, "sram") + bytes_alone(CASCADE, "sram") + 300
    result = simulate(
        each(CLASSIFIER, CASCADE),
        platform=HE,
        set={"sram.size_bytes": needed + spare},
        place={"arena": "sram"},
        reserve={"sram": 100},
        streams={"mic": {"memory": "sram", "direction": "write", "bytes_per_second": 32000, "buffer_bytes": 200}},
    )
    assert (result.fits, result.passed, result.memories["sram"].fits) == (spare == 0,) * 3
    assert result.failures == ([f"it needs {needed:,} bytes of sram, which has {needed - 1:,}"] if spare else [])


def test_the_second_network_runs_on_into_the_slower_memory():
    chip = {"platform": "nuvoton-m55m1", "place": {"arena": "sram+hyperram"}, "memory_mode": "Shared_Sram"}
    one = simulate(each(FOR_U55_256), **chip)
    arena = one.memories["sram"].used_bytes
    two = simulate(each(FOR_U55_256, FOR_U55_256), set={"sram.size_bytes": arena}, **chip)
    assert two.memories["hyperram"].users == {"the arena of n1": arena}
    assert two.tasks["n1"].alone_seconds > two.tasks["n0"].alone_seconds == one.tasks["n0"].alone_seconds


def test_networks_for_the_same_addresses_take_turns():
    other = FIXTURES / "relocatable" / "long_header.bin"
    result = simulate(each(RELOCATABLE, other), platform="stm32n6")
    assert result.passed
    assert [(finding.task, finding.kind) for finding in result.findings] == [("n1", "shared_arena")]
    assert ms(result.tasks["n1"].worst_parts["arena_wait"]) == ms(result.tasks["n0"].worst_latency_seconds)


def test_generated_networks_collide_and_once_moved_evict_one_another(tmp_path):
    # Each copies 4 KiB of weights from the same address, through the cache.
    source = COPY_IN_C.replace("is 16 bytes", "is 4.00 KB").replace("16, .frame_tot_cnt", "4096, .frame_tot_cnt")
    folders = [tmp_path / "a", tmp_path / "b"]
    for folder in folders:
        folder.mkdir()
        (folder / "network.c").write_text(source.replace(".dir = 0,", ".dir = 0, .cacheable = 1, .cache_allocate = 1,"))
    assert simulate(each(*folders)).failures[0].startswith("n0 and n1 both need 0x70000000, where one has its weights")

    def moved(cache_bytes):
        return simulate(each(*folders), move_weights=True, set={"cache.size_bytes": cache_bytes})

    roomy, tight = moved(8192), moved(4096)
    assert (roomy.fits, roomy.memories["xspi2"].used_bytes) == (
        True,
        2 * simulate(each(folders[0])).memories["xspi2"].used_bytes,
    )
    assert roomy.tasks["n0"].worst_parts["cache"] == 0
    # The flash gives 400 MB/s.
    assert tight.tasks["n0"].worst_parts["npu"] + tight.tasks["n0"].worst_parts["cache"] > 4096 / 400e6
    assert roomy.tasks["n0"].worst_parts["npu"] < 4096 / 400e6


def test_a_cache_is_warm_until_another_network_evicts_it(tmp_path):
    (twin := tmp_path / "twin.tflite").write_bytes(CLASSIFIER.read_bytes())
    constants = bytes_alone(CLASSIFIER, "mram")

    def first_task(cache_bytes, other):
        tasks = each(CLASSIFIER) | {"other": {"network": other, "period_ms": 500, "offset_ms": 250}}
        return simulate(tasks, platform=HE, set={"cache.size_bytes": cache_bytes}).tasks["n0"]

    holds_one = 1 << constants.bit_length()
    uncached, roomy, tight = (first_task(size, twin) for size in (0, 4 * holds_one, holds_one))
    assert roomy.worst_latency_seconds == roomy.alone_seconds < uncached.alone_seconds
    assert tight.alone_seconds == roomy.alone_seconds
    assert ms(tight.worst_parts["cache"]) == ms(tight.worst_latency_seconds - tight.alone_seconds) > 0
    # The same file is the same weights.
    assert first_task(holds_one, CLASSIFIER).worst_parts["cache"] == 0


def test_a_stream_slows_a_network_as_a_master_does_in_a_run():
    stream = {"memory": "mram", "direction": "read", "bytes_per_second": 200_000_000}
    options = [f"--set=masters.s.{key}={value}" for key, value in stream.items()]
    profile = profile_of_run(TWO_JOBS, f"--platform={HE}", *options)
    result = simulate(each(TWO_JOBS), platform=HE, streams={"s": stream})
    task = result.tasks["n0"]
    assert ms(task.worst_latency_seconds) == ms(profile["latency_seconds"])
    assert ms(task.worst_parts["contention"]) == ms(profile["latency_seconds"] - task.alone_seconds) > 0
    assert result.streams["s"].keeps_rate
    assert result.streams["s"].achieved_bytes_per_second == pytest.approx(200e6)


@pytest.mark.parametrize(("rate", "keeps_rate"), [(99e6, True), (101e6, False)])
def test_a_stream_keeps_its_rate_up_to_that_of_its_memory(rate, keeps_rate):
    stream = {"memory": "sram", "direction": "write", "frame_bytes": rate / 50, "rate_hz": 50}
    result = simulate({"a": on_cpu(1, 10)}, platform=HE, set={"sram.bytes_per_second": 100e6}, streams={"s": stream})
    assert (result.passed, result.streams_keep_rate) == (keeps_rate, keeps_rate)
    assert result.memories["sram"].load == pytest.approx(min(rate / 100e6, 1))


def test_the_cpus_work_waits_for_its_bytes():
    chip = {"platform": HE, "set": {"sram.bytes_per_second": 100e6, "interconnect.arbitration": "priority"}}
    copy = {"copy": {"period_ms": 100, "work": {"ms": 1, "read": {"sram": 300_000}, "write": {"sram": 100_000}}}}
    display = {"memory": "sram", "direction": "read", "bytes_per_second": 75e6, "priority": 1}
    task = simulate(copy, streams={"display": display}, **chip).tasks["copy"]
    assert task.alone_seconds == pytest.approx(4e-3)
    assert task.worst_latency_seconds == pytest.approx(400_000 / 25e6)


def test_the_cpus_traffic_slows_the_npu_only_while_it_lasts():
    def contention(offset_ms):
        work = {"ms": 20, "read": {"mram": 7_000_000}}
        tasks = each(CLASSIFIER, priority=2) | {"copy": {"period_ms": 500, "offset_ms": offset_ms, "work": work}}
        return simulate(tasks, platform=HE).tasks["n0"].worst_parts["contention"]

    assert contention(0) > contention(100) == 0


@pytest.mark.parametrize("cpu", [{}, {"cpu": "main"}])
def test_two_npus_run_at_once_and_share_the_memories(cpu):
    def both(offset_ms):
        tasks = each(FOR_U55_256) | {
            "n1": {"network": CLASSIFIER, "period_ms": 500, "offset_ms": offset_ms, "on": "he"}
        }
        idle = {"cpu.invoke_cycles": 0, "cpu.job_cycles": 0}
        return simulate(tasks, platform="alif-ensemble-hp", set=idle, npus={"he": {"platform": HE, "set": idle, **cpu}})

    apart, together = both(100), both(0)
    assert [*together.cpus] == (["main"] if cpu else ["main", "he"])
    assert [*together.memories["mram"].users] == ["the constants of n0", "the constants of n1"]
    assert all(task.worst_latency_seconds == task.alone_seconds for task in apart.tasks.values())
    assert ms(apart.tasks["n1"].worst_parts["npu"]) == ms(
        profile_of_run(CLASSIFIER, f"--platform={HE}")["latency_parts_seconds"]["npu"]
    )
    assert all(task.worst_parts["contention"] > task.worst_parts["npu_wait"] == 0 for task in together.tasks.values())


@pytest.mark.parametrize("arbitration", ["first_come", "round_robin", "priority"])
@pytest.mark.parametrize(("count", "streams_share"), [(2, 0), (4, 0), (2, 0.25)])
def test_npus_that_wait_for_one_memory_share_it_equally(arbitration, count, streams_share):
    others = {f"x{n}": {"platform": HE, "set": BARE_NPU} for n in range(1, count)}
    result = simulate(
        {npu: {"network": CLASSIFIER, "period_ms": 500, "on": npu} for npu in ("main", *others)},
        platform=HE,
        set=BARE_NPU | {"mram.bytes_per_second": 1e6, "interconnect.arbitration": arbitration},
        npus=others,
        streams={"s": {"memory": "mram", "direction": "read", "bytes_per_second": max(1, 1e6 * streams_share)}},
    )
    assert result.passed
    for task in result.tasks.values():
        assert task.worst_latency_seconds / task.alone_seconds == pytest.approx(count / (1 - streams_share), rel=0.04)


@pytest.mark.parametrize("key", ["mram.seek_ns", "ext.size_bytes", "sram.bytes_per_second", "cpu.clock_hz"])
def test_a_second_npu_cannot_set_what_it_shares(key):
    npus = {"he": {"platform": HE, "cpu": "main", "set": {key: 1_000_000}}}
    with pytest.raises(npuemu.Error, match=f"npus.he.set.{key} is shared"):
        simulate({"a": on_cpu(1, 10)}, platform="alif-ensemble-hp", npus=npus)


def test_a_second_npu_is_not_silently_free(tmp_path):
    (file := tmp_path / "figures.json").write_text('{"format_version": 1, "price": 3}')
    result = simulate({"a": on_cpu(1, 10)}, platform="alif-ensemble-hp", npus={"he": {"platform": HE}}, figures=file)
    assert [finding.message for finding in result.findings] == [
        "price is that of alif-ensemble-hp, whatever the options of the NPU he"
    ]


def test_networks_that_meet_in_too_many_ways_are_refused():
    tasks = {f"n{n}": {"network": CLASSIFIER, "period_ms": 100 + n} for n in range(40)}
    with pytest.raises(npuemu.Error, match="over 4096 inferences") as raised:
        simulate(tasks, set={"cache.size_bytes": 4096})
    assert raised.value.status == npuemu.Status.LIMIT_REACHED


def test_energy_is_that_of_each_inference_each_byte_and_each_second(tmp_path):
    figures = {
        "format_version": 1,
        "calibration": "made up",
        "energy_pj": {
            **dict.fromkeys(("mac", "padded_mac", "mac_array_cycle", "output_unit_cycle", "weight_decoder_cycle"), 1),
            "npu_cycle": 5,
            "cpu_cycle": 20,
            "sram": {"read_byte": 2, "write_byte": 3},
            "mram": {"read_byte": 9},
        },
        "power_mw": {"idle": 4, "sleep": 0.5},
        "battery": {"capacity_mah": 1000, "volts": 1},
        "price": {"base": 2.5},
    }
    (file := tmp_path / "figures.json").write_text(json.dumps(figures))
    once = profile_of_run(TWO_JOBS, f"--platform={HE}", f"--figures={file}")
    work = once["energy"]["joules"] - once["energy"]["parts_joules"]["idle"]
    tasks = each(TWO_JOBS) | {
        "ui": {"period_ms": 500, "offset_ms": 250, "work": {"cycles": 1.6e6, "write": {"sram": 1000}}}
    }
    result = simulate(tasks, platform=HE, figures=file, duration_s=10)

    awake = 20 * (once["latency_seconds"] + 0.01)
    expected = {"n0": 20 * work, "ui": 20 * (1.6e6 * 20 + 1000 * 3) * 1e-12}
    assert {name: task.energy_joules for name, task in result.tasks.items()} == pytest.approx(expected, rel=1e-7)
    total = sum(expected.values()) + awake * 4e-3 + (10 - awake) * 0.5e-3
    assert result.energy_joules == pytest.approx(total, rel=1e-7)
    assert sum(result.energy_by_part.values()) == pytest.approx(total, rel=1e-7)
    assert (result.mean_power_watts, result.battery_life_hours) == pytest.approx((total / 10, 10 / total), rel=1e-7)
    assert (result.price, result.area_mm2, result.energy_not_counted) == (2.5, None, [])
    assert simulate(tasks, platform=HE).mean_power_watts is None


def test_a_source_model_is_compiled_as_for_run():
    source = DIGITS.with_name("digits.tflite")
    expected = npuemu.run(source, platform="himax-we2", quiet=True).profile.latency_seconds
    result = simulate(each(source, source), platform="himax-we2")
    assert (result.npus["main"].npu, ms(result.tasks["n1"].alone_seconds)) == ("ethos-u55-64", ms(expected))
    assert [*result.memories["flash"].users] == ["the constants of n0"]
