import hashlib
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from core.base import tokens
from tests.support import need

PRACTICES = (
    "setup sync memory wiki continuity dream inbox comprehension collaboration configuration"
)
ONE, TWO = ".agents/skills/one/SKILL.md", ".agents/skills/two/SKILL.md"


@pytest.fixture
def kit(tmp_path):
    def make(name="kit", agreement="v1", **skills):
        shutil.rmtree(folder := tmp_path / name, ignore_errors=True)
        files = {"AGENTS.md": agreement} | {f"skills/{n}/SKILL.md": t for n, t in skills.items()}
        for file, text in files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text)
        return folder

    return make


def test_init_installs_the_kit_and_records_it(workspace, root):
    assert workspace("init")["ok"]
    assert sorted(os.listdir(root.path / ".agents/skills")) == sorted(PRACTICES.split())
    for name in PRACTICES.split():
        assert root[f".agents/skills/{name}/SKILL.md"].startswith(f"---\nname: {name}\ndescr")
    assert tokens.estimate(root[".agents/AGENTS.md"]) < 200
    recorded = json.loads(root[".agents/install.json"])["files"][".agents/AGENTS.md"]
    assert recorded == hashlib.sha256(root[".agents/AGENTS.md"].encode()).hexdigest()
    assert not any(name in root for name in ("wiki", "inbox", ".agents/sources"))


def test_existing_files_are_kept(workspace, root):
    root.put("Readme.md", b"\xef\xbb\xbf# Mine\r\n")
    root.put(".gitignore", "*.log")
    root.put(".agents/skills/own/SKILL.md", "mine")
    workspace("init")
    readme = (root.path / "Readme.md").read_bytes()
    assert readme.startswith(b"\xef\xbb\xbf# Mine\r\n\r\n<!-- wick:begin -->\r\n")
    assert readme.count(b"\n") == readme.count(b"\r\n")
    assert root[".gitignore"].startswith("*.log\n\n# wick:begin\n")
    assert root[".agents/skills/own/SKILL.md"] == "mine"
    assert workspace("status")["edited"] == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".agents/skills/wiki/SKILL.md", "mine"),
        (".agents/tools", "a file"),
        (".agents/AGENTS.md/inner", "a folder"),
        ("README.md", "<!-- wick:begin -->\nno end"),
        ("README.md", "<!-- wick:begin -->\nmine\n<!-- wick:end -->"),
        ("README.md", "mine".encode("utf-16")),
    ],
)
def test_a_conflict_stops_init_before_any_write(workspace, root, name, content):
    root.put(name, content)
    before = root.state()
    assert name.removesuffix("/inner") in workspace("init")["why"]
    assert root.state() == before


def test_init_does_not_write_through_a_link(workspace, root, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (root.path / ".agents").symlink_to(outside)
    assert "symbolic link" in workspace("init")["why"]
    assert not os.listdir(outside)


def test_a_dry_run_a_repeat_and_status_change_nothing(workspace, root):
    planned = workspace("init", "--dry-run")["created"]
    assert not workspace("status")["installed"]
    assert root.state() == {}
    assert workspace("init")["created"] == planned
    before = root.state()
    assert all(workspace(command)["ok"] for command in ("init", "upgrade", "status"))
    assert root.state() == before


def test_status_reports_drift(workspace, root):
    workspace("init")
    root.put(".agents/AGENTS.md", "mine")
    root.put("README.md", "Words around the block are mine.\n" + root["README.md"])
    root.put(name := ".agents/skills/sync/SKILL.md", root[name].replace("\n", "\r\n"))
    (root.path / ".agents/tools/check.py").unlink()
    before, status = root.state(), workspace("status")
    assert status["edited"] == [".agents/AGENTS.md"]
    assert status["missing"] == [".agents/tools/check.py"]
    assert root.state() == before


def test_upgrade_needs_the_record(workspace, root):
    assert "init" in workspace("upgrade")["why"]
    assert root.state() == {}


def test_upgrade_replaces_restores_removes_and_orphans(workspace, root, kit):
    workspace("init", "--source", kit(one="1", two="2", three="3"))
    root.put(TWO, "edited")
    (root.path / ".agents/skills/three/SKILL.md").unlink()
    kit(agreement="v2", three="3", four="4")
    before, planned = root.state(), workspace("upgrade", "--dry-run")
    assert root.state() == before
    done = workspace("upgrade")
    assert done == planned | {"dry_run": False}
    assert (done["updated"], done["removed"]) == ([".agents/AGENTS.md"], [ONE])
    assert (done["restored"], done["orphaned"]) == ([".agents/skills/three/SKILL.md"], [TWO])
    assert (root[".agents/AGENTS.md"], root[TWO]) == ("v2", "edited")
    assert sorted(os.listdir(root.path / ".agents/skills")) == ["four", "three", "two"]
    assert workspace("status")["edited"] == []


@pytest.mark.parametrize("name", [ONE, TWO, ".gitignore"])
def test_an_edit_or_a_collision_stops_the_whole_upgrade(workspace, root, kit, name):
    workspace("init", "--source", kit(one="1"))
    root.put(name, "# wick:begin\nmine\n# wick:end\n")
    kit(agreement="v2", one="1", two="2")
    before, why = root.state(), workspace("upgrade")["why"]
    assert name in why and "Move" in why
    assert root.state() == before


@pytest.mark.parametrize("command", ["init", "upgrade"])
@pytest.mark.parametrize("step", ["replace", "fsync"])
def test_a_failure_at_any_step_leaves_the_tree_as_it_was(
    workspace, root, kit, monkeypatch, command, step
):
    root.put("README.md", "# Mine\n")
    if command == "upgrade":
        workspace("init", "--source", kit(one="1"))
    source, before, real = kit(agreement="v2", two="2"), root.state(), getattr(os, step)
    for failing in itertools.count():
        calls = itertools.count()

        def flaky(*args, calls=calls, failing=failing):
            if next(calls) == failing:
                raise OSError(28, "No space left on device")
            return real(*args)

        monkeypatch.setattr(os, step, flaky)
        if (answer := workspace(command, "--source", source))["ok"]:
            break
        assert "No space left" in answer["why"]
        assert root.state() == before
    assert failing >= 3 and root[TWO] == "2"


@pytest.mark.parametrize("path", ["../../evil", "skills/../../evil", "ABSOLUTE", "..\\evil"])
@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_an_archive_cannot_leave_the_root(workspace, root, tmp_path, path, kind):
    path = path.replace("ABSOLUTE", str(tmp_path / "evil"))
    archive = pack(tmp_path / f"kit.{kind}", {"AGENTS.md": "v1", path: "evil"})
    assert "leaves its folder" in workspace("init", "--source", archive)["why"]
    assert root.state() == {} and not list(tmp_path.rglob("evil"))


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    else:
        with tarfile.open(path, "w") as archive:
            for name, text in files.items():
                (info := tarfile.TarInfo(name)).size = len(text)
                archive.addfile(info, io.BytesIO(text.encode()))
    return path


@pytest.mark.parametrize("prefix", ["", "kit-main/", "kit-main/.agents/", ".agents/"])
def test_init_from_an_archive(workspace, root, tmp_path, prefix):
    files = {f"{prefix}AGENTS.md": "v1", f"{prefix}skills/one/SKILL.md": "1", f"{prefix}x": "x"}
    assert workspace("init", "--source", pack(tmp_path / "kit.zip", files))["ok"]
    assert root[ONE] == "1" and ".agents/x" not in root


def test_a_link_in_a_source_is_refused(workspace, root, kit):
    (kit(one="1") / "skills/one/extra.md").symlink_to(root.path)
    assert "is a link" in workspace("init", "--source", root.path.parent.parent / "kit")["why"]


def test_a_git_source_stays_at_its_ref_until_told(workspace, root, kit):
    need(shutil.which("git"), "git")
    folder = kit(one="1")

    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *identity, *words], cwd=folder, check=True, capture_output=True)

    git("init")
    for tag in ("v1", "v2"):
        (folder / "AGENTS.md").write_text(tag)
        git("add", ".")
        git("commit", "-m", tag)
        git("tag", tag)
    workspace("init", "--source", folder.as_uri(), "--ref", "v1")
    assert workspace("upgrade")["updated"] == [] and root[".agents/AGENTS.md"] == "v1"
    assert "upgrade --source" in workspace("init", "--source", "built-in")["why"]
    workspace("upgrade", "--ref", "v2")
    assert root[".agents/AGENTS.md"] == "v2"
    assert len(json.loads(root[".agents/install.json"])["commit"]) == 40


@pytest.mark.parametrize("name", ["notes.md", ".agents/skills/../../notes.md", "../config.yaml"])
def test_a_record_cannot_make_upgrade_remove_other_files(workspace, root, name):
    workspace("init")
    root.put("notes.md", "mine")
    record = json.loads(root[".agents/install.json"])
    record["files"][name] = hashlib.sha256(b"mine").hexdigest()
    root.put(".agents/install.json", json.dumps(record))
    assert not workspace("upgrade")["ok"]
    assert root["notes.md"] == "mine"


async def test_the_real_command_and_its_launchers(cli, tmp_path):
    project = tmp_path / "my project"
    result = await cli.run("workspace", "init", "--root", project)
    assert result.returncode == 0 and "is ready" in result.stdout
    (project / "wiki").mkdir()
    (project / "wiki/a.md").write_text("[[nowhere]]")
    launcher = [sys.executable, project / ".agents/tools/complete.py", "--json"]
    done = subprocess.run(launcher, env=cli.env | {"PATH": ""}, capture_output=True, cwd=tmp_path)
    assert done.returncode == 1
    assert json.loads(done.stdout)["errors"][0]["file"] == "wiki/a.md"
