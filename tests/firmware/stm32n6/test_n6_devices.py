"""Each of the STM32N6's devices, and its serial port's ways to the host."""

import os
import re
import socket
import subprocess
import wave

import numpy as np
import pytest


def test_the_small_devices_answer_as_firmware_starts(boot):
    done = boot("devices", "small", "--check")
    assert (done.status, dict(done.values)) == (
        0,
        {
            "voltage": 0x30003,
            "supplies": 0x40004,
            "compensation": 0x100,
            "pins": 0b110,
            "fuse": 5,
            "random": 1,
            "priority": 0xF0,
            "modes": 0xFFFFFFFF,
        },
    )


@pytest.mark.parametrize(("words", "cycles_a_tick"), [("timer", 1), ("timer fast", 400 / 200)])
def test_a_timer_counts_at_the_rate_that_the_rcc_gives(boot, words, cycles_a_tick):
    assert dict(boot("devices", words).values) == {
        "compared": pytest.approx(250 * 64 * cycles_a_tick, abs=200),
        "updated": pytest.approx(1000 * 64 * cycles_a_tick, abs=200),
        "count": pytest.approx(251, abs=2),
    }


def test_semihostings_clock_follows_the_rcc(boot):
    assert boot("devices", "host_clock").values == [("hundredths", 75), ("hertz", 800_000_000)]


@pytest.mark.parametrize("words", ["echo", "echo by_interrupt"])
def test_the_console_carries_any_byte(boot, words):
    done = boot("devices", words, text="a\x03b.")
    assert (done.status, done.output) == (0, ">b\x04c/")


def test_another_uart_can_be_the_console(boot):
    assert boot("devices", "echo low_power", "--serial=LPUART1=stdio", text="a.").output == ">b/"
    assert boot("devices", "echo low_power", text="a.").status == 3


@pytest.mark.parametrize("where", ["0", "65536", "com1", "uart99=pty", "usart1="])
def test_a_serial_port_that_cannot_be_is_refused(boot, where):
    done = boot("devices", "echo", f"--serial={where}")
    assert (done.status, "--serial" in done.errors) == (2, True)


@pytest.mark.parametrize("kind", ["socket", "pty"])
def test_a_program_on_the_host_talks_to_the_serial_port(board_command, guest, kind):
    command = board_command(guest("devices"), f"--serial={'pty' if kind == 'pty' else 47311}", "--", "echo")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as board:
        place = re.search(r"the serial port is (\S+)", board.stderr.readline())[1]
        if kind == "pty":
            descriptor = os.open(place, os.O_RDWR | os.O_NOCTTY)
        else:
            descriptor = socket.create_connection(("127.0.0.1", int(place.rpartition(":")[2]))).detach()
        with os.fdopen(descriptor, "r+b", buffering=0) as port:
            assert port.read(1) == b">"
            for byte in (0xFE, 0xFF, 0x0C, 0x09, 0x03):
                port.write(bytes([byte]))
                assert port.read(1) == bytes([(byte + 1) % 256])
            port.write(b".")
            assert (board.wait(), board.stdout.read()) == (0, "")


@pytest.mark.parametrize(("request_", "reply"), [(b"\x0b.", b"\x0c/"), (b"a.", b">b/")])
def test_a_client_of_a_binary_protocol_is_spared_the_banner(board_command, guest, request_, reply):
    command = board_command(guest("devices"), "--serial=47311", "--", "echo", "announce")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as board:
        port = int(board.stderr.readline().rpartition(b":")[2])
        assert board.stdout.readline().startswith(b"prompted")
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(request_)
            assert client.makefile("rb").read() == reply


def test_a_dma_copies_widens_gathers_follows_a_list_and_meets_a_bus_error(boot):
    assert dict(boot("devices", "copy").values) == {
        "line": 84,
        "copied": 0x08070605,
        "widened": 0x00020001,
        "gathered": 0x06050201,
        "linked": 8,
        "status": 0x401,
    }


def test_a_dma_serves_a_uart(boot):
    assert boot("devices", "echo_by_dma", text="hello, board").output == "hello"


def test_a_microphone_hears_a_file_at_the_rate_that_is_set(boot, tmp_path):
    with wave.open(str(tmp_path / "ramp.wav"), "wb") as sound:
        sound.setparams((1, 2, 32000, 0, "NONE", ""))
        sound.writeframes((2 * np.arange(1000, dtype="<i2")).tobytes())
    assert dict(boot("devices", "listen", "--microphone=ramp.wav").values) == {
        "cycles": pytest.approx(64e6 * 160 / 16000, abs=300),
        "first": 1 * 256,
        "last": (4 * 159 + 1) * 256,
    }


def test_the_flash_is_programmed_and_erased_and_both_memories_are_mapped(boot):
    assert dict(boot("devices", "flash").values) == {
        "maker": 0xC2,
        "parameters": int.from_bytes(b"SFDP", "little"),
        "protected": 0xFFFFFFFF,
        "programmed": 0x12345678 & 0x0FF0FFFF,
        "erased": 0xFFFFFFFF,
        "psram": 77,
    }


def test_banks_join_and_one_that_sleeps_keeps_nothing(boot):
    done = boot("devices", "banks")
    assert dict(done.values) == {"across": 0x4433, "lost": 0, "asleep": 0}
    assert "AXISRAM5 is asleep" in done.errors


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("set_up_spi", 0, "spi5 is not modelled, so its register 0x8"),
        ("wait_for_spi", 4, "register 0x14 of spi5: the firmware waits on it"),
        ("dma_of_spi", 4, "channel 0 waits for request 88"),
        ("echo unclocked", 3, "set USART1EN, bit 4 of RCC_APB2ENR"),
        ("read_flash", 3, "make FMODE 3 in XSPI2_CR"),
        ("copy untrusted", 0, "RISAF3 gives zeros to a DMA"),
    ],
)
def test_what_is_missing_is_named(boot, words, status, message):
    done = boot("devices", words)
    assert (done.status, message in done.errors) == (status, True), done.errors


def test_a_cycle_limit_is_on_time_where_memory_is_slow(boot):
    done = boot("devices", "scan_flash", "--boot=loader", "--cycle-limit=300000")
    cycles = int(re.search(r"reached after ([\d,]+) cycles", done.errors)[1].replace(",", ""))
    assert 300_000 < cycles < 303_000
