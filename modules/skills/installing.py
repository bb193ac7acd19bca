"""Skills from elsewhere. Their source and files are on record, so an update can spare edits."""

import hashlib
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from core import UserError
from core.base.disk import read_text, write_atomic
from core.base.sources import Fetched, inside

from . import library
from .library import Skill

UPSTREAM = ".upstream"  # the ending of a new version that lies beside an edited file


class Record(msgspec.Struct):
    source: str
    ref: str
    commit: str
    path: str  # its folder in the source
    files: dict[str, str]  # each file's checksum as the source had it


@dataclass
class Offer:
    """The skills that a source holds."""

    skills: dict[str, Skill]
    problems: list[str]

    @classmethod
    def of(cls, fetched: Fetched, within: str = "") -> "Offer":
        offer, taken = cls({}, []), set[Path]()
        files = [p for p in inside(fetched.root, within).rglob("*") if p.name in library.FILE_NAMES]
        source_name = Path(fetched.source).name.partition(".")[0]
        for file in sorted(files, key=lambda file: (len(file.parts), file)):
            if not file.is_file() or taken.intersection(file.parents):
                continue  # an example inside another skill
            try:
                skill = library.read(file, source_name if file.parent == fetched.root else "")
            except UserError as error:
                offer.problems.append(f"{file.relative_to(fetched.root)}: {error}")
                continue
            offer.skills.setdefault(skill.name, skill)
            if file.parent != fetched.root:
                taken.add(file.parent)
        return offer


class Shelf:
    def __init__(self, home: Path) -> None:
        self.folder = home / "skills"
        # Outside the skills, where no source can overwrite it and no command can read it.
        self._file = home / "skills.lock.json"
        text = read_text(self._file) if self._file.exists() else "{}"
        try:
            records = msgspec.json.decode(text, type=dict[str, Record])
        except msgspec.DecodeError as error:
            raise UserError(f"{self._file} is damaged ({error}). Fix it or delete it.") from None
        self.records = {
            name: record for name, record in records.items() if (self.folder / name).is_dir()
        }

    def _save(self) -> None:
        write_atomic(self._file, msgspec.json.format(msgspec.json.encode(self.records)))

    def _note(self, skill: Skill, fetched: Fetched, name: str) -> None:
        path = skill.folder.relative_to(fetched.root).as_posix()
        files = _checksums(skill.folder)
        self.records[name] = Record(fetched.source, fetched.ref, fetched.commit, path, files)
        self._save()

    def has(self, name: str) -> bool:
        return bool(_checksums(self.folder / name))

    def edits(self, name: str) -> list[str]:
        """The files that were changed, added or deleted here."""
        now, recorded = _checksums(self.folder / name), self.records[name].files
        return sorted({file for file, _ in now.items() ^ recorded.items()})

    def install(self, skill: Skill, fetched: Fetched) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder, prefix=".new-") as staging:
            copy = shutil.copytree(skill.folder, Path(staging, skill.name))
            shutil.rmtree(self.folder / skill.name, ignore_errors=True)  # only empty folders
            copy.rename(self.folder / skill.name)
        self._note(skill, fetched, skill.name)

    def update(self, name: str, skill: Skill, fetched: Fetched) -> tuple[int, list[str]]:
        """Gives the number of files that changed in the source, and those edited here as well."""
        folder, old = self.folder / name, self.records[name].files
        mine, new = _checksums(folder), _checksums(skill.folder)
        changed = [
            file for file in sorted(old.keys() | new.keys()) if old.get(file) != new.get(file)
        ]
        clashes = [file for file in changed if mine.get(file) not in (old.get(file), new.get(file))]
        for file in sorted(changed, key=lambda file: file in new):  # deletions make room first
            target = inside(folder, file + UPSTREAM * (file in clashes))
            if file in new:
                if target.is_dir() and not _checksums(target):
                    shutil.rmtree(target)
                write_atomic(target, (skill.folder / file).read_bytes())
                shutil.copymode(skill.folder / file, target)
            elif file not in clashes:
                target.unlink(missing_ok=True)
        self._note(skill, fetched, name)
        return len(changed), clashes

    def remove(self, folder: Path) -> Path | None:
        """Unless it can be fetched again as it is, it is set aside. Gives the place."""
        name, aside = folder.name, None
        ours = folder.parent == self.folder and name in self.records
        if folder.is_symlink():
            folder.unlink()
        elif ours and not self.edits(name):
            shutil.rmtree(folder)
        else:
            (self.folder / ".removed").mkdir(exist_ok=True)
            aside = Path(tempfile.mkdtemp(dir=self.folder / ".removed", prefix=""), name)
            shutil.move(folder, aside)
        if ours:
            del self.records[name]
            self._save()
        return aside


def _checksums(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
