"""Keys, CORS, proxies and settings."""

import re
import socket

import pytest

import nearword
from nearword_app.api.server import announce
from nearword_app.api.settings import read_settings
from support.service import client


def test_keys_close_every_route_but_health_and_the_pages(model, monkeypatch):
    monkeypatch.setenv("NEARWORD_API_KEYS", "first, second,")
    with client(model) as http:
        schema = http.get("/openapi.json").json()
        assert schema["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
        for path in schema["paths"].keys() - {"/health"}:
            for method, operation in schema["paths"][path].items():
                refused = http.request(method, path)
                assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
                assert operation["security"] == [{"key": []}]
        for path in ("/health", "/docs", "/", "/static/swagger-ui.css"):
            assert http.get(path).status_code == 200

        def status(header):
            return http.get("/v1/info", headers={"authorization": header}).status_code

        assert {status("Bearer first"), status("bearer  second")} == {200}
        wrong = [
            "Bearer",
            "Bearer firs",
            "Bearer first,second",
            "Basic first",
            "first",
            b"Bearer \xff",
        ]
        assert set(map(status, wrong)) == {401}


def test_cors_is_off_unless_configured(http, model):
    origin = {"origin": "https://app.example"}
    assert "access-control-allow-origin" not in http.get("/v1/info", headers=origin).headers
    with client(model, cors_origins="https://app.example/", api_keys="key") as configured:
        asking = {"access-control-request-method": "POST"}
        asking["access-control-request-headers"] = "authorization"
        assert configured.options("/v1/neighbors", headers=origin | asking).status_code == 200
        refused = configured.get("/v1/info", headers=origin)
        assert refused.headers["access-control-allow-origin"] == origin["origin"]
        other = configured.get("/health", headers={"origin": "https://other.example"})
        assert "access-control-allow-origin" not in other.headers


@pytest.mark.parametrize("passed_on", ["", "/tools/nw"], ids=["stripped", "kept"])
def test_it_works_behind_a_proxys_prefix(model, passed_on):
    with client(model, root_path="tools/nw/", api_keys="key") as http:

        def through_proxy(url, **options):
            assert url.startswith("/tools/nw/")
            return http.get(passed_on + url.removeprefix("/tools/nw"), **options)

        assert through_proxy("/tools/nw/").status_code == 200
        page = through_proxy("/tools/nw/docs").text
        links = re.findall(r"""(?:href=|src=|url: )["']([^"']+)""", page)
        assert [through_proxy(link).status_code for link in links] == [200] * 4
        assert through_proxy("/tools/nw/openapi.json").json()["servers"] == [{"url": "/tools/nw"}]
        assert through_proxy("/tools/nw/v1/info").status_code == 401
        assert through_proxy(
            "/tools/nw/v1/info", headers={"authorization": "Bearer key"}
        ).is_success


@pytest.mark.parametrize(
    "host, keys, warns",
    [("0.0.0.0", "", True), ("::", "", True), ("0.0.0.0", "key", False), ("::1", "", False)],
)
def test_listening_beyond_loopback_without_a_key_warns(host, keys, warns, caplog):
    announce(read_settings(api_keys=keys), (host, 8000), None)
    assert ("NEARWORD_API_KEYS" in caplog.text) == warns


def test_flags_win_over_the_environment_and_the_default_is_loopback(monkeypatch):
    for name, value in {"PORT": "1234", "WORKERS": "3", "HOST": "", "DATA": "unrelated"}.items():
        monkeypatch.setenv(f"NEARWORD_{name}", value)
    settings = read_settings(port=99, workers=None)
    assert (settings.port, settings.workers, settings.host) == (99, 3, "127.0.0.1")


@pytest.mark.parametrize("name, value", [("PORT", "http"), ("API_KEYS", " , "), ("WORKERS", "0")])
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"NEARWORD_{name}", value)
    with pytest.raises(nearword.InvalidRequest, match=f"NEARWORD_{name}"):
        read_settings()


def test_a_mistake_at_the_start_is_one_line(cli, model, tmp_path):
    directory = model.snapshot.directory
    with socket.create_server(("127.0.0.1", 0)) as taken:
        mistakes = {
            "already in use": [directory, "--port", taken.getsockname()[1]],
            "is not a model": [tmp_path, "--port", 0, "--workers", 2],
            "Name them apart": [directory, directory, "--port", 0],
            "NEARWORD_MODELS": ["--port", 0],
        }
        for words, arguments in mistakes.items():
            result = cli("serve", *arguments)
            assert (result.status, len(result.err.splitlines())) == (1, 1)
            assert words in result.err
