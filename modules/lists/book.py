"""The lists and their items. Each change is undoable and returns its receipt."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from core import UserError
from core.api.matching import fold, matches, only, pick, tidy
from core.base.text import clip, count, literal
from core.data.database import Row
from core.module import Module

MAX_NAME, MAX_TEXT, MAX_LISTS, MAX_ITEMS = 200, 2000, 1000, 5000

STEPS = [
    """
    CREATE TABLE lists (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
    CREATE TABLE lists_items (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        list INTEGER NOT NULL REFERENCES lists ON DELETE CASCADE,
        text TEXT NOT NULL,
        done INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX lists_items_list ON lists_items (list);
    """
]
_BULLET = re.compile(r"\s*(?:[-*•]\s+)?(?:\[([ xX]?)\]\s*)?")


class Brought(msgspec.Struct):
    name: str
    items: list[str] = []
    category: str = ""


def bare(name: str) -> str:
    """The name in a phrase such as "my shopping list", or a model's "shopping_list"."""
    return re.sub(r"(?i)^(?:my|the|our)[ _](?=\S)|(?<=\S)[ _]list$", "", " ".join(name.split()))


class Book:
    def __init__(self, module: Module) -> None:
        self._db = module.store.migrate(STEPS, undoable=["lists", "lists_items"])
        self._store = module.store
        self._undoable = module.undoable

    def names(self) -> dict[int, str]:
        return dict(map(tuple, self._db.query("SELECT id, name FROM lists ORDER BY id")))

    def in_mind(self) -> list[str]:
        """The names and latest open items, which a message may speak of without saying "list"."""
        sql = "SELECT text FROM lists_items WHERE NOT done ORDER BY id DESC LIMIT 50"
        return [*self.names().values(), *(row[0] for row in self._db.query(sql))]

    def overview(self) -> list[Row]:
        return self._db.query(
            "SELECT lists.id, name, count(done) AS total, count(done) - total(done) AS open "
            "FROM lists LEFT JOIN lists_items ON list = lists.id "
            "GROUP BY lists.id ORDER BY name COLLATE NOCASE"
        )

    def items(self, list_id: int) -> list[Row]:
        sql = "SELECT * FROM lists_items WHERE list = ? ORDER BY done, id"
        return self._db.query(sql, (list_id,))

    def find(self, name: str) -> tuple[int, str]:
        names = self.names()
        id = pick(name if matches(name, names, loosely=False) else bare(name), names, "list")
        return id, names[id]

    def create(self, name: str) -> str:
        with self._undoable() as change:
            self._insert(name := self._free(name))
            change.label = f"Started the list {name}"
        return change.label

    def add(self, name: str, texts: Sequence[str]) -> str:
        """Starts the list if there is none. An item that was ticked off comes back."""
        with self._undoable() as change:
            names = self.names()
            known = name.startswith("#") or any(
                matches(spelling, names, prefixes=False) for spelling in (name, bare(name))
            )
            if known:
                id, name = self.find(name)
            else:
                id = self._insert(name := self._free(name))
            added, there = self._put(id, texts)
            if not added and not there:
                raise UserError(f"What should go on {literal(name)}?")
            verb = "Added to" if known else "Started the list"
            parts = [f"{verb} {name}: {_listed(added)}"] if added else []
            parts += [f"Already on {name}: {_listed(there)}"] if there else []
            change.label = ". ".join(parts)
        return change.label

    def tick(self, wanted: Sequence[str], name: str = "", done: bool = True) -> str:
        with self._undoable() as change:
            rows = self._chosen(wanted, name, prefer_done=not done)
            sql = "UPDATE lists_items SET done = ? WHERE id = ?"
            self._db.execute_many(sql, [(done, row["id"]) for row in rows])
            change.label = f"{'Ticked off' if done else 'Unticked'}: {_texts(rows)}"
        return change.label

    def remove(self, wanted: Sequence[str], name: str = "") -> str:
        with self._undoable() as change:
            rows = self._chosen(wanted, name, prefer_done=False)
            self._db.execute_many(
                "DELETE FROM lists_items WHERE id = ?", [(r["id"],) for r in rows]
            )
            change.label = f"Removed: {_texts(rows)}"
        return change.label

    def clear(self, name: str) -> str:
        with self._undoable() as change:
            id, name = self.find(name)
            gone = self._db.execute("DELETE FROM lists_items WHERE list = ? AND done", (id,))
            if not gone.rowcount:
                raise UserError(f"Nothing on {literal(name)} is ticked off yet.")
            change.label = f"Cleared {count(gone.rowcount, 'ticked item')} from {name}"
        return change.label

    def reset(self, name: str) -> str:
        id, name = self.find(name)
        with self._undoable(f"Unticked everything on {name}") as change:
            self._db.execute("UPDATE lists_items SET done = 0 WHERE list = ?", (id,))
        return change.label

    def rename(self, name: str, to: str) -> str:
        with self._undoable() as change:
            id, name = self.find(name)
            to = self._free(to, but=id)
            self._db.execute("UPDATE lists SET name = ? WHERE id = ?", (to, id))
            change.label = f"Renamed the list {name} to {to}"
        return change.label

    def delete(self, name: str) -> str:
        id, name = self.find(name)
        with self._undoable(f"Deleted the list {name}") as change:
            self._db.execute("DELETE FROM lists WHERE id = ?", (id,))
        return change.label

    def bring_in(self, records: list[dict[str, Any]], dry_run: bool) -> dict[str, int]:
        try:
            lists = msgspec.convert(records, list[Brought])
        except msgspec.ValidationError as error:
            raise UserError(f"These lists cannot be read: {error}.") from None
        uses, added = Counter(fold(entry.name) for entry in lists), 0
        with self._undoable() as change:
            ids = {fold(name): id for id, name in self.names().items()}
            for entry in lists:
                # Remembered, so that a second import does not bring back what was since removed.
                key = f"brought:{hashlib.sha256(msgspec.msgpack.encode(entry)).hexdigest()}"
                if key in self._store:
                    continue
                added += 1
                shared = uses[fold(entry.name)] > 1 and entry.category
                name = f"{entry.name} ({entry.category})" if shared else entry.name
                name = tidy(name, "A list's name", MAX_NAME)
                if not dry_run:
                    if fold(name) not in ids:
                        ids[fold(name)] = self._insert(name)
                    self._put(ids[fold(name)], entry.items, revive=False)
                    self._store[key] = True
            change.label = f"Brought in {count(added, 'list')}"
        return {"added": added, "known": len(lists) - added}

    def _free(self, name: str, but: int = 0) -> str:
        name = tidy(bare(name), "A list's name", MAX_NAME)
        if any(fold(other) == fold(name) and id != but for id, other in self.names().items()):
            raise UserError(f"There is already a list called {literal(name)}.")
        return name

    def _insert(self, name: str) -> int:
        if self._db.query("SELECT count(*) FROM lists")[0][0] >= MAX_LISTS:
            raise UserError(f"There is room for {MAX_LISTS:,} lists. Delete one first.")
        return self._db.execute("INSERT INTO lists (name) VALUES (?)", (name,)).lastrowid or 0

    def _put(
        self, id: int, texts: Sequence[str], revive: bool = True
    ) -> tuple[list[str], list[str]]:
        """Gives the items that are new, and those that were on the list already."""
        present = {fold(row["text"]): row for row in self.items(id)}
        if len(present) + len(texts) > MAX_ITEMS:
            raise UserError(f"A list holds {MAX_ITEMS:,} items at most.")
        added, there = [], []
        for text, done in _entries(texts):
            if not (row := present.get(fold(text))):
                sql = "INSERT INTO lists_items (list, text, done) VALUES (?, ?, ?)"
                self._db.execute(sql, (id, text, done))
                added.append(text)
            elif row["done"] and revive and not done:
                self._db.execute("UPDATE lists_items SET done = 0 WHERE id = ?", (row["id"],))
                added.append(row["text"])
            else:
                there.append(row["text"])
        return added, there

    def _chosen(self, wanted: Sequence[str], name: str, prefer_done: bool) -> list[Row]:
        """The items meant, on the list `name` or on any list."""
        if not 0 < len(wanted) <= 100:
            raise UserError("Which item? Name 1 to 100 of them.")
        sql = "SELECT item.*, name FROM lists_items item JOIN lists ON list = lists.id"
        where = (" WHERE list = ?", self.find(name)[:1]) if name.strip() else ("", ())
        rows = {row["id"]: row for row in self._db.query(sql + where[0], where[1])}
        texts = {id: row["text"] for id, row in rows.items()}
        chosen = {}
        for text in wanted:
            found = matches(text, texts) or [pick(text, texts, "item")]
            found = [id for id in found if rows[id]["done"] == prefer_done] or found
            id = only(text, {id: f"{texts[id]} (on {rows[id]['name']})" for id in found}, "item")
            chosen[id] = rows[id]
        return list(chosen.values())


def _entries(texts: Sequence[str]) -> list[tuple[str, bool]]:
    """Each item once, without the bullet or tick box that it may have been pasted with."""
    entries: dict[str, tuple[str, bool]] = {}
    for text in texts:
        if (bullet := _BULLET.match(text)) and (rest := text[bullet.end() :].strip()):
            rest = tidy(rest, "An item", MAX_TEXT)
            entries.setdefault(fold(rest), (rest, bullet[1] in ("x", "X")))
    return list(entries.values())


def _listed(texts: Sequence[str]) -> str:
    return clip(", ".join(texts), 200)


def _texts(rows: Sequence[Row]) -> str:
    names = dict.fromkeys(row["name"] for row in rows)
    return f"{_listed([row['text'] for row in rows])} ({_listed(list(names))})"
