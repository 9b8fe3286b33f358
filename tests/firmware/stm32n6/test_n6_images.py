"""The forms in which firmware comes, and the ways in which it is started."""

import struct
import subprocess

import pytest

IN_RAM, IN_FLASH, LOADER = 0x34000400, 0x70100400, 0x34180400
ON_HSI, ON_PLLS = 0, 0x33330000


@pytest.fixture
def convert(guest, program, tmp_path):
    def in_form(form, code, name="devices"):
        path = tmp_path / f"{name} {code:x}.{form}"
        if form == "elf":
            return guest(name, code)
        kind = "ihex" if form == "hex" else "binary"
        subprocess.run([program("arm-none-eabi-objcopy"), "-O", kind, guest(name, code), path], check=True)
        if form != "hex":
            path.write_bytes(signed(path.read_bytes(), is_aligned=form != "unaligned"))
        return path

    return in_form


def signed(binary, is_aligned):
    payload = bytes(0x1C0 if is_aligned else 0) + binary
    fields = struct.pack("<III", sum(payload), 0x20300, len(payload)) + binary[4:8]
    return (b"STM2".ljust(0x64, b"\0") + fields).ljust(0x240, b"\0") + payload


@pytest.mark.parametrize(
    ("form", "code", "switches"),
    [
        ("elf", IN_RAM, ON_HSI),
        ("hex", IN_RAM, ON_HSI),
        ("signed", IN_RAM, ON_PLLS),
        ("elf", IN_FLASH, ON_PLLS),
        ("hex", IN_FLASH, ON_PLLS),
        ("signed", IN_FLASH, ON_PLLS),
        ("signed", LOADER, ON_HSI),
    ],
)
def test_an_image_starts_by_itself(boot, convert, form, code, switches):
    assert boot(convert(form, code), "place").values == [("code", code & 0xFFF80000), ("switches", switches)]


@pytest.mark.parametrize("form", ["elf", "hex", "signed"])
def test_a_boot_loader_that_is_given_runs_first(boot, convert, form):
    done = boot(convert("signed", IN_FLASH), "place", "--data", convert(form, LOADER, "loader"))
    assert done.values == [("loader", 1), ("code", 0x70100000), ("switches", ON_HSI)]


def test_a_reset_copies_the_image_from_flash_again(boot, convert):
    done = boot(convert("signed", IN_RAM), "place reboot")
    assert (done.status, done.output.count("code")) == (0, 2), done.errors


def test_the_way_of_starting_can_be_chosen(boot, convert, tmp_path):
    (tmp_path / "word.bin").write_bytes(b"\1\2\3\4")
    done = boot("devices", "read_flash", "--boot=Loader", "--data=word.bin@0x70400000")
    assert done.values == [("flash", 0x04030201)]
    done = boot(convert("elf", IN_FLASH), "place", "--boot=debugger")
    assert (done.status, "the flash is not memory-mapped" in done.errors) == (3, True)


def test_a_bad_image_is_refused(boot, convert, tmp_path):
    def refusal(image, *flags):
        done = boot(image, "place", *flags)
        assert (done.status, done.output) == (2, "")
        return done.errors

    loader = convert("signed", LOADER)
    whole = loader.read_bytes()
    loader.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    assert "checksum" in refusal(loader)
    loader.write_bytes(whole[:-1])
    assert "its header gives" in refusal(loader)
    loader.write_bytes(whole[:4] + whole[0x24:])  # Version 2.1 has a shorter signature.
    assert "not of version 2.3" in refusal(loader)
    assert "-align" in refusal(convert("unaligned", IN_RAM))
    assert "its own boot loader" in refusal(convert("signed", 0x34100400))
    assert "no image has one" in refusal("devices", "--boot=rom")
    assert "must be rom, debugger or loader" in refusal("devices", "--boot=magic")
    (tmp_path / "weights.bin").write_bytes(bytes(4096))
    assert "no vector table" in refusal(tmp_path / "weights.bin@0x70380000")
