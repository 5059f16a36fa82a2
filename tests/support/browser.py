"""Chromium without a window or a network, driven through its DevTools pipe."""

import base64
import itertools
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager

TIMEOUT_S = 240
DESKTOP, PHONE = (1100, 900), (390, 800)
A4_INCHES, LETTER_INCHES = (8.27, 11.69), (8.5, 11)
FLAGS = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-quic", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
         *["--no-sandbox"] * (os.geteuid() == 0)]


def is_installed():
    return shutil.which("chromium") is not None


class Browser:
    """One tab. `events` are those since the last `open`."""

    def __init__(self, process):
        self.process, self.numbers, self.unread = process, itertools.count(1), bytearray()
        self.session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Log", "Runtime":
            self.call(f"{domain}.enable")

    def receive(self):
        searched = 0
        while (end := self.unread.find(0, searched)) < 0:
            searched = len(self.unread)
            assert select.select([self.process.stdout], [], [], TIMEOUT_S)[0], "Chromium hangs"
            self.unread += os.read(self.process.stdout.fileno(), 1 << 20)
            assert len(self.unread) > searched, "Chromium has ended"
        message = json.loads(self.unread[:end])
        del self.unread[:end + 1]
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        request = {"id": next(self.numbers), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, screen=DESKTOP, dark=False, density=1):
        self.call("Emulation.setDeviceMetricsOverride", width=screen[0], height=screen[1],
                  deviceScaleFactor=density, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.events.clear()
        assert "errorText" not in self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, script):
        done = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                         awaitPromise=True)
        assert "exceptionDetails" not in done, done
        return done["result"].get("value")

    @property
    def complaints(self):
        """What the console would show."""
        return self.seen("Log.entryAdded") + self.seen("Runtime.exceptionThrown")

    @property
    def requests(self):
        urls = (sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def screenshot(self):
        """A PNG of what the window shows."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def pdf(self, paper=A4_INCHES):
        return base64.b64decode(self.call("Page.printToPDF", paperWidth=paper[0],
                                          paperHeight=paper[1])["data"])


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, subprocess.Popen(
        ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS,
         f"--user-data-dir={profile}"],
        stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True,
    ) as process:
        try:
            browser = Browser(process)
            yield browser
            browser.session = {}
            browser.call("Browser.close")
            process.wait(TIMEOUT_S)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
