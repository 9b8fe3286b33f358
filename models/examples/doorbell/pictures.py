"""Takes the guide's pictures from the page that it makes: `python -m models.examples.doorbell.pictures PAGE`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

GUIDES = Path(__file__).parents[3] / "docs" / "guides"

if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(Path(sys.argv[1]).absolute().as_uri())
        page.locator(".front svg").screenshot(path=GUIDES / "doorbell-points.png")
        page.locator(".curves").screenshot(path=GUIDES / "doorbell-curves.png")
