from tests.modules.work.conftest import site, workspace  # noqa: F401
