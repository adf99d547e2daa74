"""The manual's pictures. Each is made from a file that one of its examples writes."""

import io
import shutil
from pathlib import Path

from manual import ROOT
from PIL import Image

FOLDER = ROOT / "docs" / "images"
# For each page: the picture, the file that it shows and, of an HTML file, the sections.
PICTURES = {
    "README.md": [("page.png", "report.html", ["explorer"])],
    "docs/tutorial.md": [("demo.png", "demo.png", [])],
    "docs/fraud.md": [
        ("fraud.png", "threshold.html", ["value", "review"]),
        ("monitoring.png", "monitoring.png", []),
    ],
    "docs/credit.md": [("credit.png", "validation.html", ["against"])],
    "docs/clinical.md": [("clinical.png", "figure1.png", [])],
    "docs/model-development.md": [("comparison.png", "report.html", ["curves"])],
    "docs/deep-learning.md": [("epoch.png", "epoch.png", [])],
    "docs/guide.md": [("rare.png", "rare.png", [])],
}
LARGEST = 1280, 800


def wanted(page):
    return PICTURES.get(page.relative_to(ROOT).as_posix(), [])


def draw(name, source, sections):
    image = Image.open(_screenshot(Path(source), sections) if sections else source).convert("RGB")
    if not sections:
        image.thumbnail(LARGEST, Image.Resampling.LANCZOS)
    image.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2).save(FOLDER / name, optimize=True)


def _screenshot(path, sections):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "The pictures need Chromium (on Debian: apt install chromium)."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": LARGEST[0], "height": 100})
        page.goto(path.resolve().as_uri())
        shown = ", ".join(f"#{section}" for section in sections)
        page.add_style_tag(
            content=f"nav, footer, main > :not({shown}) {{ display: none !important }}"
        )
        return io.BytesIO(page.screenshot(full_page=True))
