"""The plugins in the home folder, and where each came from."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import msgspec

from core.base import sources, updating
from core.base.disk import write_atomic
from core.base.errors import UserError, suggest
from core.base.text import snake_case
from core.cli.plugin import declared
from core.config.document import Document
from core.launch import Launch
from core.runtime import catalog, loader
from core.runtime.catalog import Listing


class Origin(msgspec.Struct, omit_defaults=True):
    source: str
    ref: str = ""  # what `update` follows
    path: str = ""  # inside the source
    commit: str = ""
    files: updating.Checksums = {}  # as the source had them


class Installed:
    def __init__(self, launch: Launch) -> None:
        self._home = launch.home
        self._record = launch.home.path / "plugins.json"

    # Looking

    def _all(self) -> list[Listing]:
        return [listing for listing in catalog.scan(self._home) if listing.origin != "built-in"]

    def _find(self, typed: str) -> Listing:
        listings, name = self._all(), snake_case(typed.replace("-", "_"))
        found = [one for one in listings if name in (one.name, _key(one))]
        if len(found) > 1 and found[0].kind != found[1].kind:
            raise UserError(f"Say {' or '.join(map(_key, found))}.")
        if not found:
            hint = suggest(name, (listing.name for listing in listings))
            raise UserError(f"There is no plugin {typed}.{hint} `wick plugin list` shows yours.")
        return found[0]

    def path_of(self, typed: str) -> Path:
        if (path := Path(typed).expanduser()).exists():
            return path.resolve()
        return _files(self._find(typed))

    def _origins(self) -> dict[str, Origin]:
        if not self._record.exists():
            return {}
        try:
            return msgspec.json.decode(self._record.read_bytes(), type=dict[str, Origin])
        except msgspec.DecodeError as error:
            raise UserError(f"{self._record} is damaged: {error}. Mend it or remove it.") from None

    def _is_on(self, listing: Listing) -> bool:
        return bool(Document(self._home.config).get((*_section(listing), "enabled")))

    def show(self) -> None:
        origins, listings = self._origins(), self._all()
        for listing in listings:
            origin = origins.get(_key(listing))
            source = f"{origin.source} {origin.commit[:12]}" if origin else _files(listing)
            state = "on" if self._is_on(listing) else "off"
            print(
                f"{listing.name:<20} {listing.kind:<8} {state:<4} {source} {listing.fault}".strip()
            )
        if not listings:
            print("No plugins yet. `wick plugin install SOURCE` adds one.")

    # Changing

    def install(self, source: str, ref: str | None, path: str, yes: bool) -> None:
        origins = self._origins()
        with _fetched(Origin(source, ref or "", path)) as (listing, origin):
            declared.check_name(listing, self._home)
            if any(_key(other) == _key(listing) for other in self._all()):
                raise UserError(
                    f"{listing.name} is already installed. "
                    f"Use `wick plugin update {listing.name}`, or remove it first."
                )
            if (target := self._target(listing)).exists():
                raise UserError(f"{target} is in the way. Rename it first.")
            print(declared.describe(listing))
            _offer_dependencies(listing, yes)
            self._home.create()
            if self._is_on(listing):  # left over from another plugin of this name
                Document(self._home.config).save({(*_section(listing), "enabled"): False})
            self._put(listing)
        self._save(origins | {_key(listing): origin})
        print(
            f"\nInstalled {listing.name}{_at(origin)}, switched off. Once on, it can do whatever "
            f"you can, so read it first: {target}\n"
            f"Switch it on with `/{listing.kind} {listing.name} on`."
        )

    def update(self, name: str | None, ref: str | None, yes: bool) -> int:
        if name:
            self._update(self._find(name), ref, yes)
            return 0
        if ref:
            raise UserError("With --ref, name the plugin.")
        origins, failed = self._origins(), False
        listings = [listing for listing in self._all() if _key(listing) in origins]
        for listing in listings:
            try:
                self._update(listing, None, yes)
            except UserError as error:
                print(f"{listing.name} was not updated. {error}")
                failed = True
        if not listings:
            print("There is nothing to update.")
        return int(failed)

    def _update(self, old: Listing, ref: str | None, yes: bool) -> None:
        origins = self._origins()
        if not (before := origins.get(_key(old))):
            raise UserError(f"{old.name} did not come from `wick plugin install`.")
        wanted = Origin(before.source, before.ref if ref is None else ref, before.path)
        with _fetched(wanted) as (new, origin):
            if _key(new) != _key(old):
                raise UserError(f"Its source now holds the {new.kind} {new.name} instead.")
            if origin.files in (before.files, updating.checksums(_files(old))):
                print(f"{old.name} is up to date{_at(origin)}.")
                _name_edits(old, origin, [])
            else:
                print(declared.describe(new))
                if not _offer_dependencies(new, yes) and self._is_on(old):
                    raise UserError("It is in use, so I kept the version that works.")
                self._replace(old, new, before, origin)
                if self._is_on(old):
                    print(f"A running Wick takes it up with `/{old.kind} {old.name} reload`.")
        self._save(origins | {_key(old): origin})

    def _replace(self, old: Listing, new: Listing, before: Origin, origin: Origin) -> None:
        done = f"\nUpdated {old.name}{_at(origin)}."
        if bool(old.folder) == bool(new.folder):
            _, clashes = updating.update(_files(old), _files(new), before.files)
            print(done)
            _name_edits(old, origin, clashes)
        else:  # between a file and a folder, an edit has no place to go
            self._put(new)
            print(f"{done} The old files, with any edits of yours, are in {self._set_aside(old)}")

    def remove(self, name: str) -> None:
        listing, origins = self._find(name), self._origins()
        if listing.origin == "package":
            raise UserError(f"{listing.name} came as a Python package. Uninstall that with pip.")
        document = Document(self._home.config)
        if document.get(_section(listing)) is not None:  # a running Wick notices, and stops it
            document.save({_section(listing): None})
        kept = self._set_aside(listing)
        self._save({key: origin for key, origin in origins.items() if key != _key(listing)})
        print(
            f"Removed {listing.name} and its settings. Its data stays, and its files are in {kept}"
        )

    def _target(self, listing: Listing) -> Path:
        name = listing.name.removeprefix("test_") + ("" if listing.folder else ".py")
        return self._home.path / f"{listing.kind}s" / name

    def _put(self, listing: Listing) -> None:
        """Copied under a hidden name first, so that a running Wick never sees half of it."""
        target = self._target(listing)
        _delete(staged := target.with_name(f".new-{target.name}"))
        (shutil.copytree if listing.folder else shutil.copy)(_files(listing), staged)
        staged.rename(target)

    def _set_aside(self, listing: Listing) -> Path:
        """The files may hold someone's own edits, so nothing that is set aside is ever replaced."""
        files = _files(listing)
        (folder := files.parent / ".previous").mkdir(exist_ok=True)
        places = (folder / (f"{n}-{files.name}" if n > 1 else files.name) for n in count(1))
        return files.rename(next(place for place in places if not place.exists()))

    def _save(self, origins: dict[str, Origin]) -> None:
        write_atomic(self._record, msgspec.json.format(msgspec.json.encode(origins)) + b"\n")


@contextmanager
def _fetched(wanted: Origin) -> Iterator[tuple[Listing, Origin]]:
    location = sources.locate(wanted.source)
    if location.endswith(".py") and Path(location).is_file():
        listing = declared.find(Path(location), wanted.source)
        yield listing, Origin(location, files=updating.checksums(_files(listing)))
        return
    with sources.fetch(location, wanted.ref) as fetched:
        listing = declared.find(sources.inside(fetched.root, wanted.path), wanted.source)
        if fetched.links:
            print(f"Links and submodules are left out: {ascii(fetched.links[:5])[1:-1]}")
        files = updating.checksums(_files(listing))
        yield listing, Origin(fetched.source, wanted.ref, wanted.path, fetched.commit, files)


def _name_edits(listing: Listing, origin: Origin, clashes: list[str]) -> None:
    files = _files(listing)
    for file in updating.differences(updating.checksums(files), origin.files):
        if not file.endswith(updating.UPSTREAM):
            name = "".join(filter(str.isprintable, file if listing.folder else files.name))
            print(updating.kept(name) if file in clashes else f"  Kept your edit of {name}.")


def _offer_dependencies(listing: Listing, yes: bool) -> bool:
    """Whether all of them are there afterwards."""
    if not (missing := loader.missing(listing.dependencies)):
        return True
    command = loader.install_command(missing)
    if not (yes or _agrees(f"\nIt needs packages. Run {command} now? [y/N] ")):
        print(f"\nNo packages were installed. It cannot start until you run {command}.")
        return False
    if subprocess.run([*loader.installer(), *missing], stdin=subprocess.DEVNULL).returncode:
        raise UserError("Its dependencies could not be installed, so I left it at that.")
    return True


def _agrees(question: str) -> bool:
    try:
        return input(question).strip().lower() in ("y", "yes")
    except EOFError:
        return False


def _key(listing: Listing) -> str:
    return f"{listing.kind}s/{listing.name}"


def _section(listing: Listing) -> tuple[str, str]:
    return f"{listing.kind}s", listing.name


def _files(listing: Listing) -> Path:
    return listing.folder or listing.path


def _at(origin: Origin) -> str:
    return f" at commit {origin.commit[:12]}" if origin.commit else ""


def _delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
