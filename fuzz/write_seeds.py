"""Rewrites the seeds that are not text. They are small, so that a change seldom misses what matters."""

import io
import struct
import subprocess
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from tests.emulator.formats import vendor_files as vendor

SEEDS = Path(__file__).parent / "seeds"
MODEL = b"\x0c\0\0\0TFL3\0\0\0\0"
Seeds = Iterator[tuple[str, bytes]]


def pictures() -> Seeds:
    picture = Image.fromarray(np.arange(18, dtype=np.uint8).reshape(2, 3, 3) * 14)
    exif = Image.Exif()
    exif[0x112] = 6
    for kind, modes in {"PNG": ("RGBA", "P"), "JPEG": ("L", "CMYK"), "BMP": ("RGB", "RGBA", "P", "1")}.items():
        for mode in modes:
            converted = picture.quantize(4) if mode == "P" else picture.convert(mode)
            converted.save(file := io.BytesIO(), kind, exif=exif, optimize=True)
            yield f"picture/{mode.lower()}.{kind.lower()}", file.getvalue()
    header = struct.pack("<2sI4xIIiiHHII8xI4x", b"BM", 72, 62, 40, 3, 2, 1, 8, 1, 10, 2)
    yield "picture/runs.bmp", header + bytes(4) + b"\xff" * 4 + bytes([3, 1, 0, 0, 0, 3, 0, 1, 0, 0, 0, 1])
    yield "picture/exif", exif.tobytes()
    yield "picture/xmp", b'<rdf:Description tiff:Orientation="8"/><tiff:Orientation>3</tiff:Orientation>'
    yield "picture/raw_profile", f"\nexif\n{len(exif.tobytes())}\n{exif.tobytes().hex()}\n".encode()


def npy(array: np.ndarray) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def arrays() -> Seeds:
    yield "array/plain.npy", npy(np.arange(6, dtype="<i2").reshape(2, 3))
    yield "array/fortran.npy", npy(np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3)))
    yield "array/strings.npy", npy(np.array([b"ab", b"c"]))
    yield "array/pickle.npy", npy(np.array([{"scale_f32": np.float32(0.5), "zero_point": np.int64(-3)}, None]))
    yield "dataset/numbers.npy", npy(np.array([2, 0], np.uint8))
    yield "dataset/one_hot.npy", npy(np.eye(3, dtype=np.float32)[:2])
    yield "dataset/labels_and_classes", b'0 cat\n1 dog\n2 "a, b"\n\0file,class\na.png,cat\ndog/b.png,1\n'
    yield "dataset/classes", b"\0class\n2\n0\n"
    np.savez(file := io.BytesIO(), x_test=np.ones((2, 4), np.int16), y_test=np.array([0, 1], np.uint8))
    yield "dataset/set.npz", file.getvalue()


def sounds() -> Seeds:
    for channels, width in ((1, 2), (2, 1)):
        with wave.open(file := io.BytesIO(), "wb") as sound:
            sound.setparams((channels, width, 16000, 0, "NONE", ""))
            sound.writeframes(bytes(range(12)))
        yield f"sound/{channels}x{8 * width}.wav", file.getvalue()


def containers() -> Seeds:
    folder = vendor.romfs_entry(4, "d", vendor.romfs_pointer("b", len(MODEL), 2))
    yield "shipped/romfs", vendor.romfs(vendor.romfs_record(1, MODEL), vendor.romfs_file("a", MODEL), folder)
    yield "shipped/package", vendor.camthink_update(vendor.camthink_package(MODEL, 64), 16)


def firmware() -> Seeds:
    source = b"int n; static inline int f(int x) { return x + n; } int _start(int x) { return f(x) * 3; }"
    flags = ["-mthumb", "-mcpu=cortex-m55", "-nostdlib", "-O1", "-Wl,-n,--build-id=none"]
    for name, more in {"symbols": [], "dwarf": ["-g1", "-gno-record-gcc-switches"]}.items():
        path = SEEDS / "elf" / name
        path.parent.mkdir(exist_ok=True)
        command = ["arm-none-eabi-gcc", *flags, *more, "-xc", "-", "-o", path.absolute()]
        subprocess.run(command, input=source, cwd="/", check=True)
        path.chmod(0o644)
        yield f"elf/{name}", path.read_bytes()


def stm32n6() -> Seeds:
    for name, place in {"loader": 0x34180400, "in_ram": 0x34000400, "in_flash": 0x70100400}.items():
        payload = bytes(0x1C0) + struct.pack("<IIHH", 0x30020000, place + 9, 0xE7FE, 0)
        fields = struct.pack("<IIII", sum(payload), 0x20300, len(payload), place + 9)
        for fuzzer in ("signed_image", "stm32n6_image"):
            yield f"{fuzzer}/{name}", (b"STM2".ljust(0x64, b"\0") + fields).ljust(0x240, b"\0") + payload
    ram = 0x34100000
    writes = {
        "gpdma1 compartments=0": {0x90: 0xA000A, 0x94: 0x200, 0x98: 8, 0x9C: ram, 0xA0: ram, 0xCC: 1 << 16, 0x64: 1},
        "dma2d gate=ahb5enr.1": {0xC: ram, 0x14: ram, 0x3C: ram, 0x44: 0x20002, 0: 0x20001},
        "ltdc": {0x10: 0x40004, 0x14: 0x80008, 0x110: 0x30001, 0x114: 0x30001, 0x134: ram, 0x10C: 1, 0x24: 1, 0x18: 1},
        "xspi2_control chip=flash": {0: 0x10000001, 0x40: 3, 0x100: 0x1003101, 0x110: 0x5A, 0x48: 0, 0x50: 0},
        "risaf3 first=0 last=0xfffff grain=4096": {0x44: 0x1000, 0x48: 0x1FFF, 0x4C: 2, 0x40: 0x101},
        "tim2 bits=16": {0x28: 1, 0x2C: 9, 0xC: 3, 0: 1},
        "rcc": {0x80: 0x201900, 0x800: 0x100, 0xA40: 0x423, 0x20: 0x3030000},
    }
    for text, words in writes.items():
        pairs = b"".join(struct.pack("<II", *pair) for pair in words.items())
        yield f"stm32n6_devices/{text.split()[0]}", text.encode() + b"\0" + pairs


if __name__ == "__main__":
    for write in (pictures, arrays, sounds, containers, firmware, stm32n6):
        for name, contents in write():
            (SEEDS / name).parent.mkdir(exist_ok=True)
            (SEEDS / name).write_bytes(contents)
