"""Fetching other people's files: skills, plugins and templates. Nothing in them is ever run."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from core.base.errors import UserError, describe
from core.base.text import clip

MAX_FILES = 20_000
MAX_BYTES = 200 * 2**20
GIT_SECONDS = 180

_URL = re.compile(r"(?:https?|ssh|git|file)://(?!-)\S+|\w[\w.-]*@\w[\w.-]*:(?!-)\S+")
_SHORTHAND = re.compile(r"\w[\w-]*/\w[\w.-]*")
_REF = re.compile(r"\w[\w./+-]{0,200}")
_GIT_ENV = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh", "GIT_TERMINAL_PROMPT": "0"}


@dataclass
class Fetched:
    """A private copy that holds only plain files and folders."""

    root: Path
    source: str  # the full URL or absolute path: what to record, and to fetch again
    ref: str = ""
    commit: str = ""  # empty for an archive, and for a folder that is not a git repository
    links: list[str] = field(default_factory=list)  # left out, since one can point anywhere


@contextmanager
def fetch(source: str, ref: str = "") -> Iterator[Fetched]:
    """A temporary copy of a git URL, a GitHub `owner/repo`, a folder, or a zip or tar file.

    `ref` is a branch, tag or commit. A folder without one is copied as it stands. This blocks,
    so use it from a thread or a subcommand.
    """
    location = locate(source)
    if ref and not _REF.fullmatch(ref):
        raise UserError(f"{clip(ref, 60)} is not the name of a branch, tag or commit.")
    with tempfile.TemporaryDirectory(prefix="wick-", ignore_cleanup_errors=True) as temporary:
        fetched = Fetched(Path(temporary).resolve() / "files", location, ref)
        fetched.root.mkdir()
        copy, path = _Copy(fetched), Path(location)
        try:
            if _URL.fullmatch(location) or (path.is_dir() and (ref or _is_bare(path))):
                _from_git(copy, location, ref, Path(temporary) / "git")
            elif path.is_dir():
                _from_folder(copy, path)
            elif ref:
                raise UserError("An archive has no branches, tags or commits.")
            else:
                _from_archive(copy, path)
        except OSError as error:
            raise UserError(f"Could not fetch {location}: {describe(error)}") from None
        yield fetched


def locate(source: str) -> str:
    """The URL or absolute path that `source` means."""
    source = source.strip()
    if _URL.fullmatch(source):
        return source
    if source and not source.startswith("-") and os.path.exists(os.path.expanduser(source)):
        return str(Path(source).expanduser().resolve())
    if _SHORTHAND.fullmatch(source):
        return f"https://github.com/{source.removesuffix('.git')}.git"
    raise UserError(f"“{clip(source, 200)}” is not a git URL, an owner/repo, a folder or a file.")


def inside(root: Path, name: str) -> Path:
    """Where the relative path `name` lies under `root`, on any platform. It cannot leave it."""
    parts = name.replace("\\", "/").split("/")
    drive = re.match(r"[A-Za-z]:", name) or (os.name == "nt" and ":" in name)
    if drive or "\0" in name or (name and not parts[0]) or ".." in parts:
        raise UserError(f"The path {clip(name, 100)} leaves its folder.")
    return root.joinpath(*parts)


class _Copy:
    """Every file passes through here, so the limits hold for each kind of source."""

    def __init__(self, fetched: Fetched) -> None:
        self.fetched = fetched
        self._files = self._bytes = 0

    def count(self, size: int = 0, files: int = 0) -> None:
        self._files, self._bytes = self._files + files, self._bytes + size
        if self._files > MAX_FILES or self._bytes > MAX_BYTES:
            limit = f"{MAX_FILES:,} files and {MAX_BYTES // 2**20} MB"
            raise UserError(f"{self.fetched.source} is over the limit of {limit}.")

    def link(self, name: str) -> None:
        self.count(files=1)
        self.fetched.links.append(name)

    def file(self, name: str, content: IO[bytes], size: int, mode: int) -> None:
        target = inside(self.fetched.root, name)
        self.count(size, files=1)
        if ".git" in name.lower().replace("\\", "/").split("/"):  # its config can name programs
            content.read(size)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.read(size))
        target.chmod(0o755 if mode & 0o100 else 0o644)


def _from_folder(copy: _Copy, folder: Path) -> None:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__", ".venv")]
        for path in (Path(parent, name) for name in (*folders, *files)):
            name, status = path.relative_to(folder).as_posix(), path.lstat()
            if stat.S_ISREG(status.st_mode):
                with path.open("rb") as content:
                    copy.file(name, content, status.st_size, status.st_mode)
            elif not stat.S_ISDIR(status.st_mode):
                copy.link(name)
    if (folder / ".git").exists():
        try:
            copy.fetched.commit = _git(folder / ".git", "rev-parse", "--verify", "HEAD")
        except UserError:
            return  # no commit yet, or no git: the files are what matters


def _from_archive(copy: _Copy, path: Path) -> None:
    import tarfile
    import zipfile
    import zlib

    try:
        if tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                for member in tar:
                    if member.isfile() and (content := tar.extractfile(member)):
                        copy.file(member.name, content, member.size, member.mode)
                    elif not member.isdir():
                        copy.link(member.name)
        else:
            with zipfile.ZipFile(path) as archive:
                for info in archive.infolist():
                    if stat.S_ISLNK(mode := info.external_attr >> 16):
                        copy.link(info.filename)
                    elif not (info.is_dir() or info.filename.startswith("__MACOSX/")):
                        with archive.open(info) as content:
                            copy.file(info.filename, content, info.file_size, mode)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path} is not a readable zip or tar file ({error}).") from None
    entries = list(copy.fetched.root.iterdir())
    if len(entries) == 1 and entries[0].is_dir():  # most archives wrap their files in one folder
        fetched, wrapper = copy.fetched, f"{entries[0].name}/"
        fetched.root = entries[0]
        fetched.links = [name.removeprefix("./").removeprefix(wrapper) for name in fetched.links]


def _is_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()


def _from_git(copy: _Copy, url: str, ref: str, store: Path) -> None:
    """Reads the commit's objects. A checkout would run the hooks and filters that git knows."""
    _git(store, "init", "--quiet", "--bare", "--template=")
    try:
        _git(store, "fetch", "--quiet", "--depth=1", "--", url, f"{ref or 'HEAD'}:refs/wanted")
        wanted = "refs/wanted"
    except UserError:
        if not re.fullmatch(r"[0-9a-f]{7,64}", ref):
            raise
        _git(store, "fetch", "--quiet", "--", url, "refs/*:refs/*")  # to look a commit up
        wanted = ref
    commit = copy.fetched.commit = _git(store, "rev-parse", "--verify", f"{wanted}^{{commit}}")
    command = ["git", "--git-dir", str(store), "cat-file", "--batch"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as objects:
        assert objects.stdin and objects.stdout
        for entry in filter(None, _git(store, "ls-tree", "-rz", commit).split("\0")):
            details, name = entry.split("\t", 1)
            mode, _, blob = details.split()
            if not stat.S_ISREG(int(mode, 8)):  # a link or a submodule
                copy.link(name)
                continue
            objects.stdin.write(f"{blob}\n".encode())
            objects.stdin.flush()
            size = int(objects.stdout.readline().split()[2])
            copy.file(name, objects.stdout, size, int(mode, 8))
            objects.stdout.read(1)


def _git(store: Path, *arguments: str) -> str:
    if not shutil.which("git"):
        raise UserError("This needs git. Install it, or give a folder or an archive instead.")
    try:
        done = subprocess.run(
            ["git", "--git-dir", str(store), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | _GIT_ENV,
            timeout=GIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"git did not finish within {GIT_SECONDS} seconds.") from None
    if done.returncode:
        raise UserError(f"git says: {clip(done.stderr.decode(errors='replace'), 300)}")
    return os.fsdecode(done.stdout).strip()
