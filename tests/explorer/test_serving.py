import re

from support.service import client


def test_the_page_has_a_strict_policy(news):
    with client(news) as http:
        policy = http.get("/").headers["content-security-policy"]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert (rules["default-src"], rules["script-src"]) == ("'none'", "'self'")
    assert not re.search(r"unsafe|\*|http", policy)


def test_files_are_revalidated_and_only_the_explorers_are_served(news):
    with client(news) as http:
        for path in ("/static/explorer/main.js", "/static/plotly.min.js"):
            first = http.get(path)
            assert first.headers["content-type"].startswith("text/javascript")
            again = http.get(path, headers={"If-None-Match": first.headers["etag"]})
            assert again.status_code == 304
        for path in ("none.js", "pages", "", "..%2F__init__.py", "%00"):
            assert http.get(f"/static/explorer/{path}").json()["error"]["code"] == "not_found"
