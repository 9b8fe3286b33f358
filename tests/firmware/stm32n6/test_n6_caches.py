"""Caches that firmware does not look after give stale bytes, and those that need no looking after give none."""

import json
import random
import struct
from collections import defaultdict

import pytest

ITCM, SCRIPT, SRAM, PSRAM = 0x10000000, 0x30010000, 0x34110000, 0x90000000
INVALIDATE, CLEAN, CLEAN_AND_INVALIDATE = 0xE000EF5C, 0xE000EF68, 0xE000EF70


@pytest.fixture
def run(boot, tmp_path):
    """Gives the byte that should be 1, and the findings."""

    def result_of(words, *flags):
        done = boot("caches", words, "--profile=profile.json", *flags)
        assert done.status == 0, done.errors
        return dict(done.values)["result"], json.loads((tmp_path / "profile.json").read_text())["findings"]

    return result_of


@pytest.mark.parametrize("master", ["", "blob", "dma"])
@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        ("dirty_input", "by DCCMVAC (SCB_CleanDCache_by_Addr)"),
        ("stale_output", "by DCIMVAC (SCB_InvalidateDCache_by_Addr)"),
        ("stale_output write_through", "by DCIMVAC"),
        ("dirty_output", "written back over"),
        ("shared_line", "lost when its dirty line was invalidated"),
    ],
)
def test_the_cpus_cache_gives_stale_bytes(run, master, mistake, remedy):
    result, [finding] = run(f"{mistake} {master}")
    assert (result, finding["kind"], remedy in finding["message"]) == (0, "stale_cpu_cache", True), finding


@pytest.mark.parametrize(
    "words",
    [
        *(
            f"{mistake} {way}"
            for mistake in ("dirty_input", "stale_output", "dirty_output dma", "shared_line")
            for way in ("by_address", "by_set", "by_eviction", "uncached", "off")
        ),
        *(
            f"{mistake} {way}"
            for mistake in ("dirty_input", "dirty_output")
            for way in ("write_through", "forced_through", "no_allocation")
        ),
        "neighbour",
    ],
)
def test_what_works_on_a_board_works(run, words):
    assert run(words) == (1, [])


@pytest.mark.parametrize("mistake", ["held_result", "old_input", "late_write_back", "dropped_result"])
def test_cacheaxi_gives_stale_bytes_unless_it_is_cleaned_evicts_or_is_off(run, mistake):
    for flags in [(), ("--untimed",)]:
        result, [finding] = run(f"cacheaxi {mistake}", *flags)
        assert (result, finding["kind"], "CACHEAXI_CR2" in finding["message"]) == (0, "stale_npu_cache", True)
    for way in ["by_address", "by_eviction"] + ["off"] * (mistake != "dropped_result"):
        assert run(f"cacheaxi {mistake} {way}") == (1, []), way


def test_a_blob_that_is_not_cleaned_stops_the_npu(boot):
    done = boot("caches", "dirty_input by_address blob dirty_blob")
    assert (done.status, "the NPU read 0x34100000 and got stale bytes" in done.errors) == (3, True), done.errors


class PlainCache:
    """A write-back cache that holds its lines' words, and replaces the least recently used."""

    def __init__(self, memory, line_bytes, sets, ways):
        self.memory, self.line_bytes, self.ways = memory, line_bytes, ways
        self.sets, self.dirty = [{} for _ in range(sets)], set()

    def locate(self, address):
        return self.sets[address // self.line_bytes % len(self.sets)], address - address % self.line_bytes

    def words_around(self, address):
        lines, start = self.locate(address)
        if start not in lines and len(lines) == self.ways:
            self.maintain(next(iter(lines)), cleans=True, invalidates=True)
        fetched = {at: self.memory[at] for at in range(start, start + self.line_bytes, 4)}
        lines[start] = lines.pop(start, fetched)
        return lines[start]

    def __getitem__(self, address):
        return self.words_around(address)[address]

    def __setitem__(self, address, value):
        self.words_around(address)[address] = value
        self.dirty.add(self.locate(address)[1])

    def write_through(self, address, value):
        lines, start = self.locate(address)
        self.memory[address] = lines.get(start, {})[address] = value

    def maintain(self, address, cleans, invalidates):
        lines, start = self.locate(address)
        if cleans and start in self.dirty:
            self.memory.update(lines[start])
        self.dirty.discard(start)
        if invalidates:
            lines.pop(start, None)


@pytest.mark.parametrize("seed", range(4))
def test_any_accesses_give_what_plain_caches_would(boot, guest, tmp_path, seed):
    chance, memory, steps, expected = random.Random(seed), defaultdict(int), [], []
    of_cpu, of_npu = PlainCache(memory, 32, 32, 4), PlainCache(memory, 64, 512, 8)

    def place(grain):
        return chance.choice([SRAM, PSRAM]) + 1024 * chance.randrange(4) + chance.randrange(0, 64, grain)

    for _ in range(1500):
        kind = chance.choices(range(1, 7), [6, 4, 3, 1, 1, 1])[0]
        address, operand = place(4), chance.getrandbits(32)
        if kind == 1:
            expected.append(("read", of_cpu[address]))
        elif kind == 2 and address >= PSRAM:  # The default map makes it write-through.
            of_cpu.write_through(address, operand)
        elif kind == 2:
            of_cpu[address] = operand
        elif kind == 3:
            operand = chance.choice([INVALIDATE, CLEAN, CLEAN_AND_INVALIDATE])
            of_cpu.maintain(address, operand != INVALIDATE, operand != CLEAN)
        elif kind == 6:
            operand = chance.choice([1, 3])
            of_npu.maintain(address, True, operand == 3)
        else:
            address, operand = place(16), place(16)
            source, target = (of_npu if kind == 5 and at >= PSRAM else memory for at in (address, operand))
            for offset in range(0, 16, 4):
                target[operand + offset] = source[address + offset]
        steps.append(struct.pack("<III", kind, address, operand))
    (tmp_path / "script").write_bytes(b"".join(steps))
    flags = [f"--data=script@{SCRIPT:#x}", "--set=cpu.data_cache_bytes=4096"]
    assert boot(guest("caches", ITCM), "script", *flags).values == expected
