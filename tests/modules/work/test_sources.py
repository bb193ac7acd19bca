import io
import tarfile
import zipfile

import pytest

from core import UserError
from core.base import sources
from tests.modules.work.support import commit, git, put


def contents(fetched):
    files = filter(lambda path: path.is_file(), fetched.root.rglob("*"))
    return {path.relative_to(fetched.root).as_posix(): path.read_text() for path in files}


def test_a_repository_at_any_ref_runs_nothing_and_follows_no_link(tmp_path, monkeypatch):
    repo, marker = tmp_path / "repo", tmp_path / "ran"
    put(repo / "d/a é.txt", "old"), put(repo / ".gitattributes", "* filter=x")
    (repo / "link").symlink_to(put(tmp_path / "private", "private"))
    first = commit(repo)
    git(repo, "tag", "-am", "First", "v1")
    put(repo / "d/a é.txt", "new")
    second = commit(repo)
    settings = put(tmp_path / "gitconfig", f'[filter "x"]\nsmudge = touch {marker}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    for source, ref, expected in [
        (repo.as_uri(), "", (second, "new")),
        (str(repo), "", (second, "new")),
        (str(repo), "v1", (first, "old")),
        (repo.as_uri(), first[:8], (first, "old")),
    ]:
        with sources.fetch(source, ref) as fetched:
            assert contents(fetched) == {"d/a é.txt": expected[1], ".gitattributes": "* filter=x"}
            assert (fetched.commit, fetched.links) == (expected[0], ["link"])
        assert not fetched.root.exists()
    assert not marker.exists()


def test_what_a_source_means():
    assert sources.locate(" owner/repo.git ") == "https://github.com/owner/repo.git"
    assert sources.locate("git@host.test:a/b.git") == "git@host.test:a/b.git"
    for bad in ("--upload-pack=x", "ext::sh -c x", "ssh://-oProxyCommand=x/y", "", "./no/such"):
        with pytest.raises(UserError, match="is not a git URL"):
            sources.locate(bad)


def archive(path, name, text="x"):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
            file.writestr(name, text)
    else:
        with tarfile.open(path, "w:gz") as file:
            (info := tarfile.TarInfo(name)).size = len(text)
            file.addfile(info, io.BytesIO(text.encode()))
    return str(path)


@pytest.mark.parametrize("kind", ["a.zip", "a.tgz"])
def test_archives(tmp_path, monkeypatch, kind):
    with sources.fetch(archive(tmp_path / kind, "wrapper/a.txt")) as fetched:
        assert contents(fetched) == {"a.txt": "x"}
    monkeypatch.setattr(sources, "MAX_BYTES", 100)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name, text, why in [
        ("../escaped", "x", "leaves its folder"),
        ("..\\escaped", "x", "leaves its folder"),
        (f"{tmp_path}/escaped", "x", "leaves its folder"),
        ("big", "x" * 101, "over the limit"),
    ]:
        with (
            pytest.raises(UserError, match=why),
            sources.fetch(archive(tmp_path / kind, name, text)),
        ):
            pass
    broken = put(tmp_path / kind, "not an archive")
    with pytest.raises(UserError, match="not a readable"), sources.fetch(str(broken)):
        pass
