"""A visitor's browser tab, which notes what the site must never do."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE_MS = 240_000
HOSTILE = "<img src=x onerror=alert(1)>\"'</script></title>"

expect.set_options(timeout=PATIENCE_MS)


def open_file(page, run, encoding="utf-8"):
    expect(page.locator("#file")).to_be_enabled()
    text = run if isinstance(run, str) else json.dumps(run)
    file = {"name": "run.json", "mimeType": "application/json", "buffer": text.encode(encoding)}
    page.locator("#file").set_input_files(file)


class Visit:
    def __init__(self, context, origin):
        self.origin, self.requests, self.errors = origin, [], []
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", lambda request: self.requests.append(request))
        context.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        context.on("weberror", lambda error: self.errors.append(str(error.error)))
        self.page = context.new_page()

    def go(self, path):
        self.page.goto(self.origin + path)
        return self.page

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    @property
    def sent(self):
        """The requests that could carry anything of the visitor's."""
        return [request for request in self.requests if request.method != "GET"]

    def forgive(self, text):
        """Expects a console error that the test caused, such as a refused request."""
        assert any(text in error for error in self.errors), self.errors
        self.errors[:] = [error for error in self.errors if text not in error]

    def rows(self):
        """The live table, once the run is over and its summary is up."""
        expect(self.page.locator("#afterwards")).to_be_visible()
        unsettled = "#rows tr:not(.finished, [data-state='not run'])"
        expect(self.page.locator(unsettled)).to_have_count(0)
        return self.page.locator("#rows tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        )

    def await_charts(self, container=".charts[data-charts]"):
        charts = self.page.locator(container)
        expect(charts.locator("figure").first).to_be_attached()
        charts.scroll_into_view_if_needed()
        expect(charts.locator("[aria-busy]")).to_have_count(0)
        assert charts.locator("figure > svg").count() == charts.locator("figure").count()
        return charts

    def assert_accessible(self):
        """No serious finding in light or in dark. Only contrast can differ between them."""
        findings = []
        for scheme, only in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
            self.page.emulate_media(color_scheme=scheme)
            report = Axe().run(self.page, options={"resultTypes": ["violations"], **only}).response
            assert report["passes"]
            findings += [
                (self.page.url, scheme, violation["id"], violation["nodes"][0]["html"])
                for violation in report["violations"]
                if violation["impact"] in ("serious", "critical")
            ]
        assert findings == []

    def assert_clean(self):
        assert self.errors == []
        urls = [request.url.removeprefix("blob:") for request in self.requests]
        assert [url for url in urls if not url.startswith(self.origin + "/")] == []
