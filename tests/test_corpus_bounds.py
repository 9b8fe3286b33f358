"""A layer's bound against the experiment: lift each limit in turn, and see which saves most."""

from concurrent.futures import ThreadPoolExecutor

import npuemu

NPUS = "ethos-u55-128", "ethos-u65-256", "ethos-u85-256"
ADAPTER_KEYS = (
    "read_latency_cycles",
    "write_latency_cycles",
    "max_reads",
    "max_writes",
    "bandwidth_cap",
    "pulse_off_cycles",
)
LIFTS = {
    "mac": {"npu.mac_speed_percent": 800, "npu.mac_block_cycles": 0},
    "output_unit": {"npu.output_unit_speed_percent": 800, "npu.output_block_cycles": 0},
    "weight_decode": {
        "npu.decoder_weights_per_cycle": 1024,
        "npu.decoder_sparse_weights_per_cycle": 1024,
        "npu.decoder_slice_cycles": 0,
        "npu.fast_decoder_weights_per_cycle": 1024,
        "npu.fast_decoder_bytes_per_cycle": 1024,
    },
    "memory": {f"{port}.{key}": 0 for port in ("sram", "ext") for key in ADAPTER_KEYS}
    | {"npu.bus_round_trip_cycles": 0},
}


def profile_of(path, settings=None):
    if settings and "u85" not in path.name:
        settings = {key: value for key, value in settings.items() if not key.startswith("npu.fast_")}
    model = npuemu.load(path, settings=settings)
    return model.run(*model.random_inputs()).profile


def networks(corpus, npus):
    paths = [path for npu in npus for path in corpus.glob(f"*/{npu}.tflite")]
    return sorted(path for path in paths if not path.parent.name.startswith("op-") and path.stat().st_size < 1.5e6)


def misblamed_share(path):
    """Of the network's time: the layers in which another limit saves over a tenth more than the bound does."""
    layers = profile_of(path).layers
    lifted = {limit: profile_of(path, settings).layers for limit, settings in LIFTS.items()}
    misblamed = 0
    for index, layer in enumerate(layers):
        left = {limit: after[index].cycles for limit, after in lifted.items()}
        if left.get(layer.bound, left["memory"]) - min(left.values()) > layer.cycles / 10:
            misblamed += layer.cycles
    return misblamed / max(1, sum(layer.cycles for layer in layers))


def test_lifting_the_bound_helps_most(built, corpus):
    with ThreadPoolExecutor(2) as pool:
        shares = list(pool.map(misblamed_share, networks(corpus, NPUS)))
    assert sum(shares) / len(shares) < 0.05


def test_every_operation_of_a_chain_has_cycles(built, corpus):
    profiles = [profile_of(path) for path in networks(corpus, ["ethos-u85-256"])]
    assert any("+" in layer.name for profile in profiles for layer in profile.layers)
    for profile in profiles:
        assert [command for command in profile.commands if command.kind != "dma" and command.cycles == 0] == []
