"""The web build: when it is made, what happens when it cannot be, and how it is served."""

import gzip
import hashlib
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from werkzeug.test import Client
from werkzeug.wrappers import Response

from support import machine
from uwgpu.hosts.dawn import build as dawn
from uwgpu.hosts.web_build import build, bytecode, libraries
from uwgpu.hosts.web_build.assets import HEADERS


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UWGPU_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("UWGPU_WEB_BUILD", raising=False)
    return tmp_path / "cache"


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """A real build, which two builders made at once."""
    machine.program("npm")
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setenv("UWGPU_CACHE", str(folder))
        patch.delenv("UWGPU_WEB_BUILD", raising=False)
        first, second = pool.map(lambda _: build.libraries(), range(2))
    assert [first] == [second] == list(folder.iterdir())
    return first


@pytest.fixture
def no_npm(monkeypatch):
    monkeypatch.setenv("PATH", "")


def client(assets):
    return Client(assets.middleware(Response("a page")))


def test_a_build_is_small_and_has_nothing_that_is_never_imported(fresh):
    assert sum(file.stat().st_size for file in fresh.rglob("*.gz")) < 12e6
    wheels = gzip.decompress((fresh / "pyodide/wheels.zip.gz").read_bytes())
    names = zipfile.ZipFile(io.BytesIO(wheels)).namelist()
    assert {"numpy/random/__init__.py", "pydantic/main.py"} <= set(names)
    assert not [name for name in names if "/tests/" in name or name.endswith(".pyi")]


def test_only_changed_pins_or_a_damaged_build_need_npm_again(fresh, cache, no_npm, monkeypatch):
    kept = Path(shutil.copytree(fresh, cache / fresh.name))
    assert build.libraries() == kept
    with monkeypatch.context() as patch:
        patch.setattr(libraries, "PINS", Path(shutil.copytree(libraries.PINS, cache / "pins")))
        assert build.libraries() == kept
        (libraries.PINS / "wheels.txt").write_text("numpy==3.0")
        with pytest.raises(build.BuildError, match="needs npm"):
            build.libraries()
    (kept / "charts/vega.min.js.gz").unlink()
    with pytest.raises(build.BuildError, match="needs npm"):
        build.libraries()


def test_without_npm_pages_and_their_files_still_serve(cache, no_npm, tmp_path):
    said = []
    assets = build.ensure(progress=said.append)
    assert "apt install npm" in assets.problem
    assert assets.problem in said[-1]
    assert list(cache.iterdir()) == []
    (tmp_path / "style.css").write_text("p {}")
    assets.add_pages(tmp_path)
    assert client(assets).get(assets.url("style.css")).text == "p {}"
    assert client(assets).get("/").text == "a page"


def test_a_release_build_says_what_it_needs(fresh, cache, no_npm, monkeypatch):
    monkeypatch.setenv("UWGPU_WEB_BUILD", str(fresh))
    monkeypatch.delenv("UWGPU_PYODIDE", raising=False)
    with pytest.raises(build.BuildError, match=r"pyodide-build on Python 3\.14"):
        build.libraries(release=True)


def test_a_prebuilt_folder_needs_no_tool_and_no_server_library(fresh, cache, monkeypatch, tmp_path):
    monkeypatch.setenv("UWGPU_CACHE", str(fresh.parent))
    monkeypatch.setenv("UWGPU_WEB_BUILD", str(build.libraries(out=tmp_path / "out")))
    monkeypatch.setenv("PATH", "")
    code = """if True:
        import sys
        from uwgpu.hosts.browser import loopback
        from uwgpu.hosts.web_build import build
        assert build.ensure().problem is None
        assert not {"duckdb", "flask", "platformdirs", "werkzeug", "wgpu"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)

    (tmp_path / "out" / libraries.STAMP).write_text("of another release")
    assert "no web build of this release" in build.ensure().problem


def test_an_address_changes_with_its_content_and_no_other(fresh, monkeypatch, tmp_path):
    monkeypatch.setenv("UWGPU_WEB_BUILD", str(fresh))
    (tmp_path / "static").mkdir()

    def addresses(source):
        (tmp_path / "mine.py").write_text(source)
        assets = build.ensure([tmp_path / "mine.py"])
        assets.add_pages(tmp_path / "static")
        config = client(assets).get(assets.url("uwgpu/config.js")).text
        return assets.url("uwgpu/python.zip"), re.search(r"pyodide-\w+", config)[0]

    first, again, changed = map(addresses, ["a = 1", "a = 1", "a = 2"])
    assert first == again
    assert (first[0] == changed[0], first[1] == changed[1]) == (False, True)


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("br, gzip", "gzip"), ("gzip;q=0.5", "gzip"), ("gzip;q=0", None), ("", None)],
)
def test_assets_are_compressed_immutable_and_under_the_policy(cache, tmp_path, accepted, encoding):
    assets = build.ensure(download=False)
    assets.add_pages(tmp_path, extra={"page.js": b"let a;"})
    site, url = client(assets), assets.url("page.js")
    answer = site.get(url, headers={"Accept-Encoding": accepted})
    assert answer.headers.get("Content-Encoding") == encoding
    assert (gzip.decompress(answer.data) if encoding else answer.data) == b"let a;"
    assert answer.mimetype == "text/javascript"
    assert "immutable" in answer.headers["Cache-Control"]
    assert site.head(url).data == b""
    for other in (site.get("/"), site.get(f"{url}/../../x"), site.post(url)):
        assert other.text == "a page"
        assert HEADERS.items() <= dict(other.headers).items()
    assert HEADERS.items() <= dict(answer.headers).items()


@pytest.mark.parametrize("pins", [libraries.PINS, dawn.PINS], ids=["web", "dawn"])
def test_the_pins_are_exact_and_name_no_registry(pins):
    lock = json.loads((pins / "package-lock.json").read_text())["packages"]
    wanted = json.loads((pins / "package.json").read_text())["dependencies"]
    assert {name: lock[f"node_modules/{name}"]["version"] for name in wanted} == wanted
    assert all(
        "integrity" in entry and "resolved" not in entry for name, entry in lock.items() if name
    )


def test_only_a_module_that_is_as_it_was_compiled_gets_its_bytecode():
    compiled = {hashlib.sha256(b"a = 1").hexdigest(): b"MAGI" + b"-" * 12 + b"code"}
    contents = {"p/same.py": b"a = 1", "p/edited.py": b"a = 2", "p/same.wgsl": b"a = 1"}
    archive = zipfile.ZipFile(io.BytesIO(bytecode.archive_with(contents, compiled)))
    (name,) = set(archive.namelist()) - contents.keys()
    assert re.fullmatch(r"p/__pycache__/same\.cpython-3\d+\.pyc", name)
    assert archive.read(name) == b"MAGI\x01" + bytes(11) + b"code"
