"""Keys, CORS, proxies and settings."""

import re
import socket

import pytest

import nearword
from nearword_app.api.server import check_exposure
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


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
def test_beyond_loopback_it_needs_a_key_or_the_choice_to_be_public(address):
    for refused in ({}, {"published_host": address}, {"published_host": "a-name"}):
        with pytest.raises(nearword.InvalidRequest, match="NEARWORD_API_KEYS"):
            check_exposure(read_settings(**refused), address)
    for allowed in ({"api_keys": "key"}, {"public": True}, {"published_host": "[::1]"}):
        check_exposure(read_settings(**allowed), address)


def test_the_command_does_not_start_in_the_open(cli, model):
    result = cli("serve", model.snapshot.directory, "--host", "0.0.0.0", "--port", 0)
    assert result.status == 1 and "--public" in result.err and "Serving" not in result.err


def test_without_a_key_only_local_and_allowed_names_are_answered(http, model):
    def statuses(served, *hosts, path="/v1/info", **headers):
        return {served.get(path, headers={"host": host, **headers}).status_code for host in hosts}

    local = "localhost:8000", "LOCALHOST.", "app.localhost", "127.0.0.1:1", "[::1]:8000"
    others = "other.example", "localhost.other.example", "127.0.0.1.other.example", "xlocalhost"
    assert statuses(http, *local) == statuses(http, *others, path="/health") == {200}
    assert statuses(http, *others) == statuses(http, *others, path="/metrics") == {403}
    with client(model, allowed_hosts="https://Words.example/, *.lab.example:80") as named:
        assert statuses(named, *local, "words.example:443", "a.lab.example") == {200}
        assert statuses(named, *others, "awords.example") == {403}
    with client(model, api_keys="key") as locked:
        assert statuses(locked, *others, authorization="Bearer key") == {200}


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
