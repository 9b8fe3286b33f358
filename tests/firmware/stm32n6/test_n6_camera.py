"""Pictures on their way through the camera's pipeline to the display."""

import numpy as np
import pytest
from PIL import Image

BLUE, GREEN, RED = (0, 0, 128), (0, 255, 0), (255, 0, 0)


def saved(folder):
    return {path.name: np.asarray(Image.open(path)) for path in sorted(folder.iterdir())}


@pytest.fixture
def pictures(tmp_path):
    """Each is wider than the sensor, and twice as high as the display."""
    (tmp_path / "my pictures").mkdir()
    arrays = np.random.default_rng(1).integers(0, 256, (2, 96, 192, 3), dtype=np.uint8)
    for name, array in zip(["2.png", "10.BMP"], arrays, strict=True):
        Image.fromarray(array).save(tmp_path / "my pictures" / name)
    return arrays


@pytest.mark.parametrize("words", ["", "mirror"])
def test_each_picture_is_cropped_scaled_and_shown(boot, pictures, tmp_path, words):
    done = boot("camera", words, "--camera=my pictures", "--camera-frames=2", "--display=frames", "--check")
    assert done.status == 0, done.errors
    assert dict(done.values) == {"line": 58, "stranger": 0, "lines": 0x94, "period": pytest.approx(64e6 / 30, abs=200)}
    frames = saved(tmp_path / "frames")
    assert list(frames) == ["0000-2.png", "0001-10.png"]
    for frame, picture in zip(frames.values(), pictures, strict=True):
        middle = np.asarray(Image.fromarray(picture[:, 48:144]).reduce(2))[:, :: -1 if words else 1]
        expected = np.full((48, 64, 3), BLUE, np.uint8)
        expected[:, 8:56] = middle
        expected[:4, : 1 + middle[0, 0, 0] // 8] = GREEN
        np.testing.assert_array_equal(frame, expected)


def test_the_npu_finds_edges_in_what_the_second_pipe_gives(boot, pictures, tmp_path):
    boot("camera", "edges", "--camera=my pictures/2.png", "--camera-frames=2", "--display=frames")
    grey = np.pad(np.asarray(Image.fromarray(pictures[0][:, 48:144, 1]).reduce(2)).astype(int), 1)
    laplacian = 4 * grey[1:-1, 1:-1] - grey[:-2, 1:-1] - grey[2:, 1:-1] - grey[1:-1, :-2] - grey[1:-1, 2:]
    is_green = (saved(tmp_path / "frames")["0000-2.png"][:, 8:56] == GREEN).all(axis=2)
    np.testing.assert_array_equal(is_green, laplacian > 12)


@pytest.mark.parametrize("words", ["", "codec"])
def test_another_chip_at_the_sensors_address_is_named(boot, pictures, words):
    done = boot("camera", words, "--camera=my pictures/2.png", "--camera-frames=1")
    assert ("another chip at address 0x1a of I2C1" in done.errors) == (words == "codec"), done.errors


def test_a_narrow_picture_has_black_at_its_sides(boot, tmp_path):
    Image.new("L", (24, 48), 200).save(tmp_path / "tall.png")
    boot("camera", "", "--camera=tall.png", "--camera-frames=1", "--display=frames")
    assert saved(tmp_path / "frames")["0000-tall.png"][20, 8:56, 1].tolist() == [0] * 12 + [200] * 24 + [0] * 12


def test_a_firewall_drops_the_cameras_frames(boot, pictures, tmp_path):
    done = boot("camera", "untrusted", "--camera=my pictures/2.png", "--camera-frames=1", "--display=frames")
    assert "RIFSC_RIMC_ATTR9" in done.errors
    assert not saved(tmp_path / "frames")["0000-2.png"][4:, 8:56].any()


def test_without_a_camera_each_change_of_the_display_is_saved(boot, tmp_path):
    boot("camera", "bars", "--display=frames")
    assert [(frame[0] == RED).all(axis=1).sum() for frame in saved(tmp_path / "frames").values()] == [0, 10, 11]


def test_dma2d_blends_half_red_over_blue(boot):
    assert boot("camera", "blend").values == [("line", 60), ("blended", 0xFF80007F)]


def test_a_bad_picture_is_named_and_nothing_is_saved(boot, pictures, tmp_path):
    (tmp_path / "my pictures" / "3.png").write_text("no picture")
    done = boot("camera", "", "--camera=my pictures", "--camera-frames=1", "--display=frames")
    assert (done.status, "3.png: it is not a PNG" in done.errors, (tmp_path / "frames").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("words", "flags", "status", "cause"),
    [
        ("hang masked", ["--display=frames"], 3, "with interrupts masked"),
        ("hang", ["--display=frames"], 3, "loops with nothing to end it"),
        ("hang masked", ["--camera=my pictures"], 3, "with interrupts masked"),
        ("preview masked", ["--camera=my pictures/2.png"], 3, "with interrupts masked"),
        ("hang", ["--camera=my pictures/2.png"], 3, "loops with nothing to end it"),
        ("hang serving", ["--camera=my pictures/2.png"], 3, "nothing but serve interrupts after the last picture"),
        ("hang serving edges", ["--camera=my pictures/2.png"], 3, "nothing but serve interrupts after the last"),
        ("preview serving on_spi", ["--camera=my pictures/2.png"], 4, "spi5, is not modelled"),
        ("npu_on", ["--camera=my pictures/2.png"], 3, "turned the NPU on but began no job"),
        ("edges gives_up", ["--camera=my pictures"], 3, "began no job of the NPU during the last picture"),
    ],
)
def test_frames_do_not_hide_a_hang(boot, pictures, words, flags, status, cause):
    done = boot("camera", words, *flags)
    assert (done.status, cause in done.errors) == (status, True), done.errors


@pytest.mark.parametrize("words", ["preview", "preview serving"])
def test_a_preview_may_leave_all_to_the_devices(boot, pictures, tmp_path, words):
    done = boot("camera", words, "--camera=my pictures", "--camera-frames=40", "--display=frames")
    assert (done.status, len(saved(tmp_path / "frames"))) == (0, 2), done.errors


@pytest.mark.parametrize(("words", "colour"), [("cached", BLUE), ("cached cleaned", RED)])
def test_the_display_misses_what_stays_in_the_cpus_cache(boot, tmp_path, words, colour):
    done = boot("camera", words, "--display=frames")
    *_, last = saved(tmp_path / "frames").values()
    assert (tuple(last[0, 0]), "the display read 0x34180001" in done.errors) == (colour, colour == BLUE), done.errors
