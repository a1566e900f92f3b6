"""The compose file as docker-compose reads it, and the script that its trainer runs."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest

import nearword
from nearword_app.api.server import check_exposure
from nearword_app.api.settings import ServiceSettings, read_settings
from support.needs import lacking
from support.service import free_port

ROOT = Path(__file__).parents[2]


def every_service(tmp_path, settings=""):
    if not (compose := shutil.which("docker-compose")):
        lacking("docker-compose is not on PATH")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text(settings)
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    command = [compose, "--profile=*", "config", "--format=json"]
    return json.loads(subprocess.check_output(command, cwd=tmp_path, env=bare))["services"]


def services(tmp_path, settings):
    found = every_service(tmp_path, settings)
    return found["trainer"], found["server"]


def mounts(service):
    return {volume["target"]: volume for volume in service["volumes"]}


def nearword_arguments(tmp_path, environment, *arguments):
    """What docker/train.sh gives to `nearword`, or None if it does not run it."""
    (tmp_path / "nearword").write_text('#!/bin/sh\nprintf "%s\\n" "$@" > called\n')
    (tmp_path / "nearword").chmod(0o755)
    (tmp_path / "called").write_text("")
    environment = environment | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    script = ["sh", ROOT / "docker" / "train.sh", *arguments]
    subprocess.run(script, cwd=tmp_path, env=environment, check=True)
    return (tmp_path / "called").read_text().splitlines() or None


@pytest.mark.posix
def test_by_default_the_demo_is_trained_then_served_on_loopback(tmp_path):
    trainer, server = services(tmp_path, (ROOT / ".env.example").read_text())
    model = server["environment"]["NEARWORD_MODELS"]
    called = nearword_arguments(tmp_path, trainer["environment"])
    assert called == ["demo", "--out", model, "--no-serve"]
    assert [(port["host_ip"], port["published"]) for port in server["ports"]] == [
        ("127.0.0.1", "8000")
    ]
    assert server["depends_on"]["trainer"]["condition"] == "service_completed_successfully"
    written, read = (mounts(service)["/srv/nearword/models"] for service in (trainer, server))
    assert written["source"] == read["source"] and read["read_only"]
    assert (ROOT / "docker" / server["healthcheck"]["test"][-1]).is_file()


@pytest.mark.posix
def test_a_users_folder_is_trained_once_and_again_on_request(tmp_path):
    uncommented = re.sub(r"(?m)^#(?=NEARWORD)", "", (ROOT / ".env.example").read_text())
    trainer, server = services(tmp_path, uncommented)
    corpus, model = mounts(trainer)["/corpus"], server["environment"]["NEARWORD_MODELS"]
    assert Path(corpus["source"]).resolve() == tmp_path.resolve() / "my-texts"
    assert corpus["read_only"]
    assert model != services(tmp_path, "")[1]["environment"]["NEARWORD_MODELS"]

    train = ["train", "/corpus", "--out", model, "--text-column", "Review Text", "--min-count", "3"]
    assert nearword_arguments(tmp_path, trainer["environment"]) == train
    (tmp_path / model).mkdir(parents=True)
    (tmp_path / model / "manifest.json").touch()
    assert nearword_arguments(tmp_path, trainer["environment"]) is None
    again = nearword_arguments(tmp_path, trainer["environment"], "--overwrite")
    assert again == [*train, "--overwrite"]


@pytest.mark.posix
def test_retraining_with_no_corpus_is_refused(tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        nearword_arguments(tmp_path, {}, "--overwrite")


def test_the_services_settings_reach_it_from_the_env_file(tmp_path):
    fixed = {
        "models",
        "host",
        "port",
        "transformer",
        "causal_model",
        "published_host",
        "allowed_hosts",
    }
    given = {f"NEARWORD_{name.upper()}": "7" for name in vars(ServiceSettings()).keys() - fixed}
    found = every_service(tmp_path, "\n".join(map("=".join, given.items())))
    for name in ("server", "replica"):
        assert given.items() <= found[name]["environment"].items()


@pytest.mark.parametrize(
    "settings, starts",
    [
        ("", True),
        ("NEARWORD_HOST=0.0.0.0", False),
        ("NEARWORD_HOST=0.0.0.0\nNEARWORD_API_KEYS=key", True),
        ("NEARWORD_HOST=0.0.0.0\nNEARWORD_PUBLIC=true", True),
    ],
)
def test_a_wider_address_needs_a_key_or_a_choice(tmp_path, monkeypatch, settings, starts):
    _, server = services(tmp_path, f"{settings}\nNEARWORD_ALLOWED_HOSTS=words.example")
    for name, value in server["environment"].items():
        monkeypatch.setenv(name, value or "")
    assert {"server", "words.example"} <= set(read_settings().allowed_hosts)
    with nullcontext() if starts else pytest.raises(nearword.InvalidRequest):
        check_exposure(read_settings(), "0.0.0.0")


def test_the_profiles_publish_only_the_proxy_and_keep_dask_apart(tmp_path):
    found = every_service(tmp_path)
    assert {name for name in found if "profiles" not in found[name]} == {"trainer", "server"}
    published = {name: port["host_ip"] for name in found for port in found[name].get("ports", [])}
    assert published == {"server": "127.0.0.1", "proxy": "127.0.0.1"}
    (dask,) = found["scheduler"]["networks"]
    members = {name for name in found if dask in found[name]["networks"]}
    assert members == {"scheduler", "worker", "trainer"}

    assert found["replica"]["deploy"]["replicas"] > 1
    assert found["replica"]["volumes"] == found["server"]["volumes"]
    assert mounts(found["proxy"])["/etc/nginx/nginx.conf"]["source"].endswith("docker/nginx.conf")
    config = (ROOT / "docker" / "nginx.conf").read_text()
    assert f"listen {found['proxy']['ports'][0]['target']};" in config
    assert f"replica:{found['server']['ports'][0]['target']};" in config


@pytest.mark.slow
def test_the_cluster_profile_trains_with_the_documented_command(tmp_path, topic_corpus):
    found, port = every_service(tmp_path, "NEARWORD_CORPUS=./texts"), str(free_port())
    manual = (ROOT / "docs" / "deployment.md").read_text()
    flags = re.search(r"run --rm trainer (.*--scheduler.*)", manual)[1].split()
    assert {"/corpus", flags[-1]} <= mounts(found["worker"]).keys()
    train = nearword_arguments(tmp_path, found["trainer"]["environment"], *flags)
    here = {"0.0.0.0": "127.0.0.1", "8786": port, "tcp://scheduler:8786": f"tcp://127.0.0.1:{port}"}
    here |= {"/corpus": topic_corpus, flags[-1]: tmp_path / "work"}
    (tmp_path / "work").mkdir()

    def start(*command):
        local = [sys.executable, "-P", "-m", *(here.get(word, word) for word in command)]
        return subprocess.Popen(local, cwd=tmp_path)

    with ExitStack() as running:
        for name in ("scheduler", "worker"):
            running.callback(running.enter_context(start(*found[name]["entrypoint"])).terminate)
        client = running.enter_context(
            start("nearword_app", *train, "--dim", "16", "--epochs", "2")
        )
        running.callback(client.kill)
        assert client.wait(200) == 0
    record = nearword.load(tmp_path / found["trainer"]["environment"]["MODEL"]).info().training
    assert record["cluster"]["workers"] == 1
    assert record["losses"][-1] < record["losses"][0]
