import gc
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings
from loopback import Loopback

from jcbench.backends import retrying
from jcbench.cli import main
from jcbench.store import files

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]


def pytest_collection_finish():
    gc.freeze()  # torch and its like are millions of objects, which every later collection would walk


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the public data sets in ../shared are not here")
    return folder


@pytest.fixture(autouse=True)
def _no_real_keys(monkeypatch):
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_AUTH_TOKEN"))]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def _schema_built_once(tmp_path_factory):
    """Copying an empty database is many times quicker than running the schema for each test."""
    build, empty = files.build, tmp_path_factory.mktemp("empty") / "empty.duckdb"
    build(empty)
    files.build = lambda path: shutil.copyfile(empty, path)
    yield
    files.build = build


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(retrying, "FIRST_WAIT", 0.001)
    running = Loopback()
    yield running
    running.close()


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a scratch folder. Any traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code or 0, *capsys.readouterr())

    return run


def toml_value(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml_value(inner)}" for key, inner in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


@pytest.fixture
def study(tmp_path, server):
    """Writes study.toml. Each name is an OpenAI-protocol model on the server, unless `models` says more."""

    def write(answerers=("a", "b"), judges=("j",), count=3, models=None, **top):
        rows = [{"id": f"q{n}", "prompt": f"Question {n}?", "reference": f"Truth {n}."} for n in range(count)]
        (tmp_path / "items.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        keys = {"items": "items.jsonl", "answerers": answerers, "judges": judges} | top
        lines = [f"{key} = {toml_value(value)}" for key, value in keys.items() if value is not None]
        for name in dict.fromkeys([*(answerers or ()), *(judges or ()), *(models or {})]):
            table = {"model": f"openai/{name}-id", "api_base": f"{server.url}/v1"} | (models or {}).get(name, {})
            lines += [
                f"[models.{json.dumps(name)}]",
                *(f"{k} = {toml_value(v)}" for k, v in table.items() if v is not None),
            ]
        (tmp_path / "study.toml").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "study.toml"

    return write


@pytest.fixture
def db(tmp_path):
    return tmp_path / "study.duckdb"
