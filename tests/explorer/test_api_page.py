"""/docs in a real browser. `visit` fails on any request that leaves the server."""

import pytest
from playwright.sync_api import expect

from support.models import build_model
from support.service import real_server


@pytest.mark.slow
def test_the_authorize_button_opens_a_routes_example(visit, tmp_path):
    build_model(tmp_path, ["good", "great"], [[1, 0], [3, 4]])
    with real_server(tmp_path, api_keys="key") as server, visit(f"{server.url}/") as tab:
        page = tab.page
        tab.expect_refusals(401)
        page.goto(f"{server.url}/docs")
        expect(page.get_by_role("link", name="Open the explorer")).to_have_attribute("href", "./")
        main = page.locator(".opblock-tag-section").first.locator("[data-path]")
        names = ["neighbors", "analogy", "similarity", "bias/projection", "sentiment"]
        expect(main).to_have_text([f"/v1/{name}" for name in names])
        main.nth(2).click()
        page.get_by_role("button", name="Try it out").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table").first).to_contain_text("unauthorized")

        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".auth-container input").fill("key")
        page.locator(".auth-container button[type=submit]").click()
        page.locator(".auth-container .btn-done").click()
        page.get_by_role("button", name="Execute").click()
        expect(page.locator(".live-responses-table").first).to_contain_text('"score": 0.6')
