"""Looking at a model directory, and damaging one."""

import hashlib
import json

import nearword
from nearword.lifecycle.integrity import verify
from nearword.store.manifest import read_manifest


def path_of(directory, part, role, previous=False):
    manifest = read_manifest(directory)
    return directory / (manifest.previous if previous else manifest).parts[part].files[role].name


def flip(path, position=None, bits=1):
    data = bytearray(path.read_bytes())
    data[len(data) // 2 if position is None else position] ^= bits
    # A new file, because the old one may be mapped.
    path.unlink()
    path.write_bytes(data)


def strays(directory):
    """What is in the directory besides the model and its lock."""
    kept = {file.name for file in read_manifest(directory).kept_files()}
    return {path.name for path in directory.iterdir()} - kept - {"manifest.json", ".lock"}


def whole_version(directory):
    """The version of a model that passes every check and answers."""
    assert verify(directory).faults == []
    model = nearword.load(directory)
    assert model.neighbors(model.words(1)[0]).neighbors
    return model.version


def rewrite_manifest(directory, change):
    """As its author might: with a right checksum."""
    path = directory / "manifest.json"
    content = json.loads(path.read_text())
    del content["sha256"]
    change(content)
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(content | {"sha256": checksum}, indent=2) + "\n")


def rewrite_file(directory, part, role, data):
    """Put other bytes in a file, and make the manifest agree."""
    sha256 = hashlib.sha256(data).hexdigest()
    name = f"{part}.{role}.{sha256[:16]}{path_of(directory, part, role).suffix}"
    (directory / name).write_bytes(data)

    def change(content):
        parts = content["parts"]
        parts[part]["files"][role] = {"name": name, "size": len(data), "sha256": sha256}
        for each in parts.values():
            each["belongs_to"] = parts["vectors"]["files"]["values"]["sha256"]

    rewrite_manifest(directory, change)
