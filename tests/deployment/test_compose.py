"""The compose file as docker-compose reads it, and the script that its trainer runs."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.needs import lacking

ROOT = Path(__file__).parents[2]


def services(tmp_path, settings):
    if not (compose := shutil.which("docker-compose")):
        lacking("docker-compose is not on PATH")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    (tmp_path / ".env").write_text(settings)
    bare = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    printed = subprocess.check_output([compose, "config", "--format=json"], cwd=tmp_path, env=bare)
    found = json.loads(printed)["services"]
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


def test_retraining_with_no_corpus_is_refused(tmp_path):
    with pytest.raises(subprocess.CalledProcessError):
        nearword_arguments(tmp_path, {}, "--overwrite")
