"""Opens what sample_site.py made in Chromium, with scripts off: check_site.py CHROMIUM DIRECTORY

It leaves screenshots in DIRECTORY/shots.
"""

import re
import sys
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright
from sample_site import FAILING, FALLING, MODELS

SCREENS = {"desktop": (1280, 800), "tablet": (768, 1024), "phone": (360, 640)}
MEASURES = Path(__file__).with_name("measure_page.js").read_text()


def load(page: Page, address: str) -> None:
    page.goto("about:blank")
    page.goto(address)
    page.evaluate(f"() => {{ {MEASURES} }}")


def follow(page: Page, link: Locator) -> None:
    address = link.evaluate("link => link.href")
    link.focus()
    page.keyboard.press("Enter")
    page.wait_for_url(address)


def each_kind_of_page(directory: Path) -> dict[str, str]:
    patterns = {
        "nights": "nightly/index.html",
        "sitting": "nightly/sittings/*",
        "ladder": "ladder/index.html",
        "refusals": "rejected/index.html",
        "folder": f"store/ladder/{FAILING}.exam/report.html",
        "audit": "audit/summary.html",
    }
    pages = {name: min(directory.glob(it)).as_uri() for name, it in patterns.items()}
    return pages | {
        "failures": min(directory.glob("nightly/questions/*")).as_uri() + "#m9"
    }


def looks(page: Page, name: str, shots: Path) -> list[str]:
    faults = []
    for screen, (width, height) in SCREENS.items():
        page.set_viewport_size({"width": width, "height": height})
        page.screenshot(path=shots / f"{name}-{screen}.png")
        found = page.evaluate("layoutFaults()")
        faults += [f"{name}, {screen}: {fault}" for fault in found]
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=shots / f"{name}-{scheme}.png")
        found = page.evaluate(f"colourFaults({str(scheme == 'dark').lower()})")
        faults += [f"{name}, {scheme}: {fault}" for fault in found]
    return faults


def by_tab(page: Page, name: str) -> list[str]:
    """On a phone's width, where a fixed column could cover what has the focus."""
    faults = []
    for _ in range(page.evaluate("stops().length")):
        page.keyboard.press("Tab")
        faults += page.evaluate("focusFaults()")
    faults += page.evaluate("unreached()")
    return [f"{name}, by keyboard: {fault}" for fault in faults]


def assert_failures(page: Page, model: str, count: int, family: str = "") -> None:
    heading = page.locator(".view:visible").inner_text()
    assert f"Failures of {model}" in heading and family in heading, heading
    questions = page.locator(".questions > details:visible").all()
    assert len(questions) == count, f"{len(questions)} questions under {heading}"
    for question in questions:
        assert family in question.locator("summary").inner_text()
        assert question.get_by_text("Right answer").is_visible()
        assert question.locator(".replies > div:visible").count() == len(MODELS) + 2
        own = question.locator(".replies > div", has_text=model)
        assert own.locator("i").inner_text() != "correct"


def from_scores_to_failures(page: Page) -> None:
    start, model = page.url, MODELS[-1]
    score = page.locator(".scores tr", has_text=model).locator(".score")
    right, asked = map(int, score.locator("small").inner_text().split("/"))
    follow(page, score.locator("a"))
    assert_failures(page, model, asked - right)

    page.goto(start)
    cell = page.locator(".heat tr", has_text=model).locator("td:has(a)").first
    heading = page.locator(".heat thead th").nth(
        cell.evaluate("cell => cell.cellIndex")
    )
    family, *_, asked_there = heading.inner_text().split()
    failed = round(int(asked_there) * (1 - float(cell.inner_text()) / 100))
    follow(page, cell.locator("a"))
    assert_failures(page, model, failed, family)
    page.goto(start)


def walk(page: Page, directory: Path) -> None:
    """From the history to a night, a folder and back, by keyboard alone."""
    page.goto((directory / "nightly/index.html").as_uri())
    assert f"Drift in {FALLING}" in page.locator("header").inner_text()
    from_scores_to_failures(page)
    follow(page, page.locator("#sittings").get_by_text("night-1"))
    from_scores_to_failures(page)
    follow(page, page.get_by_role("link", name="Later"))
    assert "night-2" in page.locator("h1").inner_text()
    follow(page, page.get_by_role("link", name=MODELS[0]))
    opening = page.locator("header").inner_text()
    assert re.search(
        r"scored \d+/40.*You are trusting.*exam verify \./", opening, re.DOTALL
    )
    follow(page, page.get_by_role("link", name="Exam report"))

    page.goto(
        (directory / f"store/ladder/{FAILING}.exam/report.html").as_uri() + "#q14"
    )
    assert page.locator("details:has(#q14)").get_by_text("Right answer").is_visible()
    page.get_by_label("Show only failures").press("Space")
    assert page.locator(".questions > .passed:visible").count() == 0

    page.goto((directory / "rejected/index.html").as_uri())
    assert page.locator("main").inner_text().startswith("REJECT")


def check(browser: Browser, directory: Path) -> list[str]:
    page = browser.new_page(java_script_enabled=False)
    page.set_default_timeout(120_000)
    faults: list[str] = []
    page.on("console", lambda message: faults.append(message.text))
    for name, address in each_kind_of_page(directory).items():
        load(page, address)
        faults += looks(page, name, directory / "shots")
        load(page, address.split("#")[0])
        faults += by_tab(page, name)
    walk(page, directory)
    return faults


def main(chromium: str, directory: Path) -> None:
    with sync_playwright() as playwright:
        faults = check(playwright.chromium.launch(executable_path=chromium), directory)
    if faults:
        sys.exit("\n".join(dict.fromkeys(faults)))
    print("Chromium found no fault in the site")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).resolve())
