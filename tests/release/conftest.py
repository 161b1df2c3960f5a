import pytest

from release.commands import run
from support.server import ROOT


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """One release, for all of these tests."""
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "bin/release", folder)
    return folder


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A folder with the files of SAMPLE_JOIN, for a user whose cache folder is in it."""
    (tmp_path / "left.csv").write_text("id,name\n1,nut\n2,bolt\n")
    (tmp_path / "right.csv").write_text("id,total\n2,7\n3,9\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "my cache"))
    return tmp_path
