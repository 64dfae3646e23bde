"""Driving Chromium and Firefox alike. conftest.py has the fixtures `browser` and `opened`."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
PHONE = {"width": 375, "height": 700}
# Lists what lies beyond the page's width, or is clipped by a box that scrolls.
CUT_OFF = """() => [...document.querySelectorAll("body *:not(svg *, .unseen, option)")]
  .filter((each) => each.checkVisibility())
  .filter((each) => each.getBoundingClientRect().right > innerWidth + 1
    || (getComputedStyle(each).overflowX == "auto" && each.scrollWidth > each.clientWidth + 1))
  .map((each) => each.outerHTML.slice(0, 80))"""
# The size in pixels, as it is drawn, of each text in a figure.
TYPE_SIZES = """() => [...document.querySelectorAll("svg text")].map((text) => {
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
})"""


def program_of(name):
    return next(filter(None, map(shutil.which, PROGRAMS[name])), None)


class Browser(NamedTuple):
    name: str
    context: Any
    downloads: Path

    def saved(self, button):
        """Press a button, and return the name and the bytes of the file that it saves."""
        if self.name == "chromium":
            with button.page.expect_download() as download:
                button.press("Enter")
            return download.value.suggested_filename, download.value.path().read_bytes()
        button.press("Enter")  # Firefox tells of no download, so the folder is watched
        for _ in range(300):
            files = list(self.downloads.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                data = files[0].read_bytes()
                files[0].unlink()
                return files[0].name, data
            button.page.wait_for_timeout(100)
        raise TimeoutError("Nothing was saved.")


@contextmanager
def launched(name, downloads):
    """Start a browser. Playwright drives the system's own Firefox through WebDriver BiDi."""
    from playwright.sync_api import sync_playwright

    options = {"executable_path": program_of(name), "downloads_path": downloads}
    if name == "firefox":
        preferences = {
            "dom.events.testing.asyncClipboard": True,
            "browser.download.alwaysOpenPanel": False,  # it would take the keyboard from the page
        }
        options |= {"channel": "moz-firefox", "firefox_user_prefs": preferences}
    with sync_playwright() as playwright:
        program = getattr(playwright, name).launch(**options)
        context = program.new_context()
        context.set_default_timeout(60_000)  # a busy machine takes its time
        yield Browser(name, context, downloads)
        program.close()


def unfold(page):
    """Open every fold, and wait until the tables have been fitted."""
    page.evaluate("""async () => {
      for (const each of document.querySelectorAll("details")) each.open = true;
      await new Promise((done) => setTimeout(done));
      for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame);
    }""")


def as_printed(page):
    """Lay the page out as for A4. Firefox cannot be told to, so the rules for print are put on."""
    page.set_viewport_size({"width": 680, "height": 1000})
    page.evaluate("""() => {
      for (const { media } of [...document.styleSheets].flatMap((each) => [...each.cssRules])) {
        if (media?.mediaText === "print") media.mediaText = "all";
      }
      dispatchEvent(new Event("beforeprint"));
    }""")


def pasted(page):
    """Paste into the page, and return the HTML and the plain text that arrive."""
    found = []
    for name in ("div", "textarea"):
        box = page.evaluate_handle(f"document.body.appendChild(document.createElement('{name}'))")
        box.evaluate("(box) => { box.contentEditable = true; box.focus(); }")
        page.keyboard.press("ControlOrMeta+v")
        found.append(page.wait_for_function("(x) => x.value || x.innerHTML", arg=box).json_value())
        box.evaluate("(box) => box.remove()")
    return found
