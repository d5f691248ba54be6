"""The whole journey in stock Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import itertools
import json
import re
import shlex
import time
from pathlib import Path

from websockets.sync.client import connect

from support import browser
from support.pages import PATIENCE_MS
from uwgpu.hosts.browser.launcher import launched


def eventually(attempt, what):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (found := attempt()):
        assert time.monotonic() < deadline, f"gave up on {what}"
        time.sleep(0.2)
    return found


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []
        self._command("session.new", capabilities={})
        self._command("session.subscribe", events=["log.entryAdded"])
        self._context = self._command("browsingContext.getTree")["contexts"][0]["context"]

    def _command(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE_MS / 1000)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def _evaluate(self, expression):
        target = {"context": self._context}
        reply = self._command(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        return reply["result"].get("value")

    def go(self, url):
        self._command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def text(self, selector):
        """Waits for an element with text."""
        expression = f"document.querySelector({selector!r})?.textContent"
        return eventually(lambda: self._evaluate(expression), selector)

    def click(self, selector):
        self.text(f"{selector}:not(:disabled)")
        self._evaluate(f"document.querySelector({selector!r}).click()")

    def scroll_to(self, selector):
        self._evaluate(f"document.querySelector({selector!r}).scrollIntoView()")


def test_a_visitor_runs_shares_and_deletes_in_firefox(site, tmp_path):
    program = Path(tmp_path, "firefox-with-bidi")
    firefox = shlex.quote(browser.program("firefox"))
    program.write_text(f'#!/bin/sh\nexec {firefox} --remote-debugging-port 0 "$@"\n')
    program.chmod(0o700)
    with launched(program, "about:blank", headless=True, on_gpu=False) as running:
        listening = eventually(
            lambda: re.search(r"ws://127\.0\.0\.1:\d+\b", running.log.read_text()), "Firefox"
        )
        with connect(f"{listening[0]}/session", proxy=None, ping_interval=None) as socket:
            tab = Tab(socket)
            tab.go(f"{site.url}/?group=dispatch&group=custom&quick")
            assert "Firefox" in tab.text("#gpu[data-state=found] #gpu-details")
            tab.click("#run-and-share")
            url = tab.text("#permalink")
            assert tab.text("#count") == "4 ok, 1 unverified"
            assert tab.text(".tile-rank") == "The first of its kind here"

            tab.go(url)
            assert tab.text(".intro .lead").startswith("Firefox ")
            tab.scroll_to("#plots")
            assert tab.text(".chart svg")
            tab.click("#delete button")
            tab.text("#deleted:not([hidden])")
    assert site.session.get(url).status_code == 404
    assert tab.errors == []
