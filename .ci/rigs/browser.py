"""Runs tests/browser in headless Chromium, and checks that examples/particles draws.

The arguments are an xtask, which serves both, and then any prefixes of the tests' names.
"""

import io
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image, ImageChops
from playwright.sync_api import Page, Playwright, expect, sync_playwright

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# With no GPU, SwiftShader runs WebGPU, and must also be what composes a canvas into the page.
WEBGPU = [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
    "--use-webgpu-adapter=swiftshader",
]
PATIENCE_MS = 120_000


@contextmanager
def serve(xtask: str, package: str) -> Iterator[str]:
    command = [xtask, "web", package, "--debug", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            words = server.stdout.readline().split()
            assert words, f"{package} is not served"
            yield words[-1]
        finally:
            server.terminate()


@contextmanager
def visit(playwright: Playwright, url: str, flags: list[str]) -> Iterator[Page]:
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    browser = playwright.chromium.launch(executable_path=program, args=OFFLINE + flags)
    try:
        page = browser.new_page(viewport={"width": 960, "height": 540})
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: print(f"  console: {message.text}"))
        page.goto(url)
        yield page
    finally:
        browser.close()


def run_tests(page: Page, device: str | None, names: list[str]) -> list[str]:
    """Gives the names of those that fail."""
    failed, refused = [], 0
    for name in names:
        start = time.monotonic()
        result = page.evaluate("it => run(...it)", [device, name, PATIENCE_MS])
        verdict = "FAILED" if not result["passed"] else "refused" if result["note"] else "ok"
        line = f"{device or 'webgpu'}::{name}: {verdict} in {time.monotonic() - start:.1f} s"
        print(f"{line}: {result['note']}" if result["note"] else line, flush=True)
        refused += verdict == "refused"
        if not result["passed"]:
            failed.append(f"{device or 'webgpu'}::{name}")
            page.reload()
    passed = len(names) - len(failed) - refused
    print(f"{passed} passed, {refused} were refused as they must be, {len(failed)} failed")
    return failed


def lit_pixels(picture: Image.Image) -> int:
    return sum(picture.convert("L").histogram()[48:])


def check_drawing(page: Page) -> None:
    def show(exponent: int) -> Image.Image:
        """The part of the canvas beside the controls, with 2 ** `exponent` stars."""
        page.locator("#slider").fill(str(exponent))
        expect(page.locator("#count")).to_have_text(f"{2**exponent:,}", timeout=PATIENCE_MS)
        return Image.open(io.BytesIO(page.screenshot())).crop((320, 0, 960, 540))

    few, many, _, later = show(10), show(15), show(14), show(15)
    expect(page.locator("#time")).to_contain_text(" ms", timeout=PATIENCE_MS)
    expect(page.locator("#error")).to_be_empty()
    counts = [lit_pixels(it) for it in (few, many, ImageChops.difference(many, later))]
    print(f"particles: lit pixels with few stars, with many, and that change: {counts}")
    assert counts[0] > 1000 and counts[1] > counts[0] + 10_000 and counts[2] > 1000


def main(xtask: str, *prefixes: str) -> None:
    with (
        serve(xtask, "tests/browser") as tests,
        serve(xtask, "examples/particles") as particles,
        sync_playwright() as playwright,
    ):
        with visit(playwright, tests, WEBGPU) as page:
            names = [it for it in page.evaluate("names()") if it.startswith(prefixes or "")]
            assert names, "no test has such a name"
            failed = run_tests(page, None, names)
            page.goto(particles)
            check_drawing(page)

        # Without the flags the browser has no adapter. An older one has no `navigator.gpu` at all.
        with visit(playwright, tests, ["--disable-gpu"]) as page:
            for script in ["", "delete Navigator.prototype.gpu"]:
                page.add_init_script(script)
                page.goto(tests)
                result = page.evaluate("it => run(...it)", [None, names[0], PATIENCE_MS])
                print(f"with no WebGPU: {result['note']}")
                assert not result["passed"] and "this browser has no WebGPU" in result["note"]
                page.goto(particles)
                expect(page.locator("#error")).to_contain_text("needs WebGPU", timeout=PATIENCE_MS)
    if failed:
        sys.exit(f"these failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
