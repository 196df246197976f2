"""Debian's Chromium, with no window, which can reach no host."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from selenium.webdriver.chrome.options import Options
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.chrome.webdriver import WebDriver

from testbed import tools

_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--window-size=1200,1700",
)


@contextmanager
def chromium() -> Iterator[WebDriver]:
    tools.install_debian_packages({"chromium": "chromium", "chromedriver": "chromium-driver"})
    options = Options()
    options.binary_location = str(shutil.which("chromium"))
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(flag)
    with WebDriver(options, Service(shutil.which("chromedriver"))) as driver:
        yield driver
