"""The explorer in a real browser, watched for errors and for requests that leave its server."""

import csv
import io
from urllib.parse import urlencode
from xml.etree import ElementTree

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PATIENCE = 90_000
BUSY = ".loading, [aria-busy=true], [data-stale=typing]"
expect.set_options(timeout=PATIENCE)


class Explorer:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.faults, self._expected = [], set()
        page.set_default_timeout(PATIENCE)
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("dialog", lambda dialog: self.faults.append(f"script ran: {dialog.message}"))
        page.on("request", self._requested)

    def expect_refusals(self, *statuses):
        """The browser itself logs every failed request, however well the page handles it."""
        self._expected |= {str(status) for status in statuses}

    def check(self):
        faults, self.faults, self._expected = self.faults, [], set()
        assert not faults, faults

    def open(self, view, **values):
        self.page.goto(f"{self.url}#{view}?{urlencode(values)}")
        return self._arrived()

    def settled(self):
        expect(self.page.locator("h1")).to_be_attached()
        expect(self.page.locator(BUSY)).to_have_count(0)
        return self

    def card(self, name):
        return self.page.locator(f"#card-{name}")

    def rows(self, label):
        table = self.page.get_by_role("group", name=label, exact=True)
        return table.locator("tbody tr").evaluate_all(
            "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        )

    def left_out(self, card):
        """The words that a card's download says were left out, each with its list."""
        rows = self.csv(card)
        return {row["word"]: row.get("left_out_of") for row in rows if row.get("left_out")}

    def follow(self, link):
        self.page.get_by_role("link", name=link, exact=True).last.click()
        return self._arrived()

    def choose_model(self, name):
        self.page.get_by_label("Model", exact=True).select_option(name)
        return self._arrived()

    def box(self, label):
        return self.page.locator("form").get_by_label(label, exact=True)

    def ticks(self, axis="y"):
        return self.page.locator(f"nearword-chart .{axis}tick text").all_text_contents()

    def labels(self):
        """The words drawn beside points."""
        return self.page.locator("nearword-chart .textpoint text").all_text_contents()

    def click_label(self, word):
        label = self.page.locator("nearword-chart .textpoint").get_by_text(word, exact=True)
        label.click(position={"x": 2, "y": 6}, force=True)

    def download(self, button):
        with self.page.expect_download() as started:
            button.click()
        return started.value.path().read_bytes().decode("utf-8-sig")

    def csv(self, card):
        text = self.download(self.card(card).get_by_role("button", name="Download CSV"))
        return list(csv.DictReader(io.StringIO(text, newline="")))

    def svg(self, card):
        button = self.card(card).get_by_role("button", name="Download SVG")
        return ElementTree.fromstring(self.download(button))

    def copied(self, card, language):
        self.card(card).get_by_role("button", name=f"Copy as {language}").click()
        expect(self.page.locator("#toast")).to_contain_text(f"Copied as {language}.")
        return self.page.evaluate("navigator.clipboard.readText()")

    def barriers(self):
        """axe-core's serious and critical findings."""
        found = Axe().run(self.page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        return [(one["id"], node["html"]) for one in serious for node in one["nodes"]]

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def _arrived(self):
        # Within one document the change arrives as an event, after the action has returned.
        self.page.evaluate("new Promise(done => setTimeout(done))")
        return self.settled()

    def _logged(self, message):
        is_expected = message.text.startswith("Failed to load resource") and any(
            status in message.text for status in self._expected
        )
        if message.type in ("error", "warning") and not is_expected:
            self.faults.append(message.text)

    def _requested(self, request):
        if not request.url.startswith((self.url, "blob:", "data:")):
            self.faults.append(f"outside request: {request.url}")
