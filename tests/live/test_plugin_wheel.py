"""A plugin's whole way, from an installed wheel. This fetches packages from the package index."""

import os
import shutil
import sys

import pytest

from core.testing.model import Call
from tests.live.test_install import UV, commit, run
from tests.support import ROOT, need

pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]


async def test_scaffold_test_install_switch_on_and_call(cli, model, tmp_path):
    need(UV and shutil.which("git"), "uv and git")
    run(UV, "build", "--wheel", "--out-dir", tmp_path / "dist", ROOT)
    run(UV, "venv", "--python", sys.executable, venv := tmp_path / "venv")
    run(UV, "pip", "install", "--python", venv, f"{next(tmp_path.glob('dist/*.whl'))}[test]")
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    cli.argv = [str(programs / "wick")]
    cli.env["PATH"] = os.pathsep.join([os.path.dirname(UV), cli.env["PATH"]])
    server = await cli.serve()

    assert (await cli.run("plugin", "new", "plant-care")).returncode == 0
    folder = tmp_path / "plant_care"
    assert "2 passed" in run(programs / "pytest", cwd=folder)

    # A real dependency, which the base install does not have.
    source = (folder / "module.py").read_text()
    source = source.replace("    settings =", '    dependencies = ["iso8601"]\n    settings =')
    (folder / "module.py").write_text(f"import iso8601\n{source}")
    run("git", "init", "-q", cwd=folder)
    commit(folder)
    installed = await cli.run("plugin", "install", folder.as_uri(), stdin=b"y\n")
    assert run("git", "rev-parse", "HEAD", cwd=folder)[:12] in installed.stdout, installed.stderr
    assert "plant_care_greet" not in await cli.say("/tools")

    assert await cli.say("/module plant_care on") == "`plant_care` is on."
    model.script(Call("plant_care_greet", {"name": "fern"}), "Done.")
    assert await cli.say("Greet the fern.") == "Done."
    assert model.last["messages"][-1]["content"] == "Hello, fern!"
    assert server.returncode is None
