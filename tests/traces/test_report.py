import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def column(page, number):
    return page.locator(f"#layers tbody td:nth-child({number})").all_text_contents()


def shown_range(page):
    return [int(page.locator("canvas").get_attribute(f"data-{end}")) for end in ("from", "to")]


def test_names_stay_text_and_the_table_sorts(run_awkwardly, awkward_names, open_page, tmp_path):
    profile = run_awkwardly("--report=r.html")
    page = open_page(tmp_path / "r.html")
    assert column(page, 2) == awkward_names
    assert page.locator("img").count() == 0
    page.locator("#layers th button", has_text="cycles").click()
    assert column(page, 5) == [
        f"{cycles:,}" for cycles in sorted((row["cycles"] for row in profile["layers"]), reverse=True)
    ]
    assert page.locator("#roofline circle").count() > 0


def test_the_timeline_zooms_and_explains(run_awkwardly, awkward_names, open_page, tmp_path):
    total = max(layer["end_cycle"] for layer in run_awkwardly("--report=r.html")["layers"])
    page = open_page(tmp_path / "r.html")
    page.locator("canvas").hover(position={"x": 140, "y": 30})
    assert page.locator("#tip").text_content().startswith(awkward_names[0])
    assert shown_range(page) == [0, total]
    page.locator("canvas").press("+")
    start, end = shown_range(page)
    assert abs(2 * (end - start) - total) <= 2


def test_live_memory_peaks_within_the_arena_that_vela_planned(run_awkwardly, tmp_path):
    arena = run_awkwardly("--report=r.html")["memory_used_bytes"]["sram"]
    data = json.loads(re.search(r'id="data">(.*?)</script>', (tmp_path / "r.html").read_text(), re.S)[1])
    largest_layer = 24 * 24 * 16 + 12 * 12 * 16
    assert largest_layer <= max(sram for sram, _ in data["run"]["live_bytes"]) <= arena


def test_neural_art_has_a_report_with_its_cpu_and_cache(npuemu, open_page, tmp_path):
    binary = ROOT / "tests" / "fixtures" / "relocatable" / "short_header.bin"
    subprocess.run([npuemu, "run", binary, "--report=r.html"], cwd=tmp_path, check=True)
    page = open_page(tmp_path / "r.html")
    assert "on the CPU" in page.locator("header").text_content()
    assert "cache hits" in page.locator("#layers th").all_text_contents()


def test_ten_thousand_operations_keep_the_page_small_and_searchable(npuemu, open_page, tmp_path):
    set_up = [0x0001_0130, 0x0001_0131, 0x4032, 64, 0x4031, 64]  # 64 bytes within region 1
    words = set_up + [0x10] * 10_000 + [0xFFFF_0000]
    (tmp_path / "s.bin").write_bytes(b"".join(word.to_bytes(4, "little") for word in words))
    command = [npuemu, "exec", "s.bin", "--npu=u55-128", "--region=1=0:128", "--report=r.html", "-q"]
    subprocess.run(command, cwd=tmp_path, check=True)
    page = open_page(tmp_path / "r.html")
    assert len(column(page, 2)) == 200
    page.locator("#layers input").fill("copy_9999")
    page.locator("#layers tbody tr").click()
    start, end = shown_range(page)
    assert end - start < end / 1000
