"""The explorer in Firefox. Playwright drives only its own build of that, so this uses Selenium."""

import shutil

import pytest
from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from support.browser import BUSY, PATIENCE
from support.needs import lacking

pytestmark = pytest.mark.slow

TEXTS = "return [...document.querySelectorAll(arguments[0])].map(found => found.textContent)"


class Tab:
    def __init__(self, driver, url):
        self.driver, self._url = driver, url

    def open(self, address, text):
        self.driver.get(f"{self._url}/#{address}")
        self.wait_for(".answer", text)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(TEXTS, selector)

    def wait_for(self, selector, text):
        WebDriverWait(self.driver, PATIENCE / 1000).until(
            lambda _: text in " ".join(self.texts(selector)) and not self.texts(BUSY),
            f"{selector} never showed {text!r}",
        )


@pytest.fixture(scope="module")
def firefox(server):
    if not (geckodriver := shutil.which("geckodriver")):
        lacking("no Firefox: install conda-forge's firefox and geckodriver")
    options = FirefoxOptions()
    options.add_argument("-headless")
    # With the driver's path given, Selenium looks for nothing online.
    with Firefox(options, FirefoxService(geckodriver)) as driver:
        yield Tab(driver, server.url)


def test_a_sum_and_a_regression_are_drawn(firefox, models):
    firefox.open("word?word=king-man%2Bwoman&k=3", "Nearest to king − man + woman")
    expected = models["full"].search(["king", "woman"], ["man"], 3).neighbors
    assert firefox.texts("td .word") == [neighbor.word for neighbor in expected]

    firefox.open("groups?model=speeches&word=bank&on=party", "bank by party")
    firefox.find("[name=controls][value=venue]").click()
    firefox.wait_for(".answer h2", "bank by party, venue")
    assert firefox.texts(".ytick text") == ["party: R against D", "venue: radio against hall"]


def test_typed_text_is_answered_and_follows_to_the_next_tab(firefox):
    firefox.open("surprisal?text=the", "The most surprising is")
    firefox.find("textarea").send_keys(Keys.END, " plot is superb")
    firefox.wait_for(".ytick text", "superb")
    firefox.driver.find_element(By.LINK_TEXT, "Sentiment").click()
    firefox.wait_for("#card-sentiment .reading", "the plot is superb")
