"""Everything that a person can do to their reminders. Each change returns its receipt."""

from datetime import time, timedelta
from itertools import islice
from typing import Any

import msgspec

from core import UserError, when
from core.api.matching import matches, pick, tidy
from core.base.text import clip, paragraph
from core.module import Module, Timer
from core.turn import OWNER, Turn

from . import quiet
from .book import Book, Maker, Reminder, Standing, again, regular
from .delivery import Delivery
from .typed import UNTIL, Wish

MAX_TEXT = 4000
RECENT = 6  # messages
MAX_FOR_OWNER, MAX_FOR_GUEST = 10_000, 50
# The least time between two runs, in seconds, by (is the owner's, is a task).
CLOSEST = {(True, False): 1, (True, True): 60, (False, False): 60, (False, True): 3600}


class Desk:
    def __init__(self, module: Module, book: Book, delivery: Delivery) -> None:
        self._module = module
        self._manager = module.manager
        self._timers = module.timers
        self._book = book
        self._delivery = delivery

    # Finding

    def mine(self) -> list[Standing]:
        return self._book.all(self._module.turn.person)

    def find(self, wanted: str) -> Standing:
        """By number or words. Without either, the latest delivered one that is still open."""
        mine = {each.reminder.id: each for each in self.mine()}
        if not wanted.strip():
            waiting = [
                (each.last.id, id) for id, each in mine.items() if each.last and each.waiting
            ]
            if not waiting:
                raise UserError("No reminder is waiting for you. /reminders lists what is ahead.")
            return self._unless_overtaken(mine[max(waiting)[1]])
        titles = {id: each.reminder.text for id, each in mine.items()}
        current = {id: titles[id] for id, each in mine.items() if each.active or each.waiting}
        return mine[pick(wanted, current if matches(wanted, current) else titles, "reminder")]

    def _unless_overtaken(self, each: Standing) -> Standing:
        """A bare /done is about what came last, and that may be another module's message."""
        recent = islice(self._manager.chats.backwards(self._module.turn.chat), RECENT)
        for message in recent:
            buttons = message.extra.get("buttons", ()) if message.role == "announcement" else ()
            if done := next((b["command"] for b in buttons if b["label"] == "Done"), None):
                if done.startswith("/done ") or not each.last or message.time < each.last.time:
                    break
                raise UserError(
                    f"Which one? `{done}` is for the latest message. For the reminder "
                    f"“{clip(each.reminder.text, 60)}”, add its number: #{each.reminder.id}."
                )
        return each

    def _own(self, wanted: str) -> Standing:
        if not wanted.strip():
            raise UserError("Which reminder? /reminders lists them with their numbers.")
        found = self.find(wanted)
        reminder = found.reminder
        if reminder.task and reminder.maker.role == "owner" and self._module.turn.role != "owner":
            raise UserError("Only the owner can change a task that they scheduled.")
        return found

    # Making

    def moment(self, time_given: when.When) -> when.When:
        """With the usual time of day, if it has none."""
        now = self._manager.now()
        return time_given.timed(time(self._module.config["default_hour"]), now)

    def maker(self, tools: tuple[str, ...] | None = None, by_model: bool = False) -> Maker:
        turn: Turn = self._module.turn
        root, chat = turn.root, self._manager.chats.find(turn.root.chat)
        return Maker(
            root.address,
            chat.id if chat and not chat.hidden else "",
            root.sender,
            root.role,
            root.name,
            root.group,
            tainted=by_model and self._manager.agent.approvals.tainted(turn),
            tools=tools,
        )

    def add(self, wish: Wish, maker: Maker, task: bool = False) -> str:
        turn = self._module.turn
        if wish.allow and not (task and turn.private):
            raise UserError("Only the owner can allow tools, for a scheduled task, in private.")
        most = MAX_FOR_OWNER if turn.private else MAX_FOR_GUEST
        if self._book.ahead(turn.person, self._manager.clock.time()) >= most:
            raise UserError(f"{most:,} reminders is the limit. Delete some with /reminders first.")
        reminder = Reminder(
            turn.person,
            tidy(wish.text, "A reminder", MAX_TEXT),
            maker=msgspec.structs.replace(maker, grants=wish.allow),
            task=task,
            channel=self._channel(wish.channel),
            nag=0 if task or wish.nag is None else self._pace(wish.nag),
            urgent=wish.urgent,
            **self._schedule(self.moment(wish.when), task),
        )
        with self._module.undoable() as change:
            reminder = self._book.add(reminder)
            change.label = (
                f"{'Scheduled task' if task else 'Reminder'} {self._summary(reminder.id)}"
            )
        return change.label + paragraph(wish.when.note) + self._quiet_note(reminder, reminder.start)

    def _schedule(self, moment: when.When, task: bool) -> dict[str, Any]:
        least, rule, start = CLOSEST[self._module.turn.private, task], moment.repeat, moment.start
        for _ in range(10 if rule else 0):
            if not (rule and (following := rule.after(start))):
                break
            if following.timestamp() - start.timestamp() < least:
                gap = when.describe_length(timedelta(seconds=least))
                raise UserError(f"That is too often. Please leave {gap} or more between them.")
            start = following
        repeat = rule.dump() if rule else ""
        return {"start": moment.start.timestamp(), "repeat": repeat, "local": moment.local}

    def _pace(self, seconds: float) -> float:
        return max(seconds or self._module.config["nag_minutes"] * 60, 60)

    def guessed_channel(self, name: str) -> tuple[str, str]:
        """A model's channel, and a remark. One that it made up must not cost the reminder."""
        try:
            if not self._is_here(name):
                self._manager.plugins.find("channel", name.strip())
        except UserError as unknown:
            return "", f"\nIt comes to this chat. {unknown}"
        return name, ""

    def _is_here(self, name: str) -> bool:
        own = self._module.turn.address.channel
        return name.strip().lower() in ("", "here", "default", "current", own)

    def _channel(self, name: str) -> str:
        name, turn = name.strip(), self._module.turn
        if self._is_here(name):
            return ""
        if not turn.private:
            raise UserError("I can only send your reminders to this chat.")
        slot = self._manager.plugins.find("channel", name)
        if not self._delivery.is_on(slot.name):
            raise UserError(f"{slot.name} is off. `/channel {slot.name} on` switches it on.")
        return slot.name

    # Reading back

    def at(self, timestamp: float) -> str:
        return when.describe(self._manager.local(timestamp), self._manager.now())

    def timing(self, each: Standing) -> str:
        """When and how it arrives."""
        reminder, rule = each.reminder, each.reminder.rule
        parts = [rule.describe()] if rule else []
        if rule and rule.stop and not rule.until:
            parts.append(f"until {self.at(rule.stop)}")
        if reminder.paused:
            parts.append("paused")
        elif each.next is not None:
            parts.append(("next " if rule else "") + self.at(each.next))
        elif each.last:
            parts.append(f"{'ran' if reminder.task else 'sent'} {self.at(each.last.time)}")
        if reminder.channel:
            parts.append(f"on {reminder.channel}")
        if reminder.nag:
            parts.append(f"nagging every {reminder.nag / 60:g} min until done")
        if reminder.maker.grants:
            parts.append(f"allowed to use {', '.join(reminder.maker.grants)}")
        return ", ".join(parts)

    def _summary(self, id: int) -> str:
        reminder = self._book.get(id)
        assert reminder
        return f"#{id}, {self.timing(self._book.standing(reminder))}: {clip(reminder.text, 200)}"

    def _quiet_note(self, reminder: Reminder, due: float) -> str:
        try:
            quiet.hours(self._module.config["quiet_hours"])
        except UserError as error:
            return f"\n\n{error}" if reminder.person == OWNER else ""
        if over := self._delivery.held_until(reminder, due):
            return (
                f"\n\nThat is in your quiet hours, so it will wait until {self.at(over)}. "
                f"/reminders urgent {reminder.id} lets it through."
            )
        return ""

    # Changing

    def edit(
        self,
        wanted: str,
        maker: Maker,
        text: str = "",
        phrase: str = "",
        channel: str | None = None,
    ) -> str:
        each, now = self._own(wanted), self._manager.now()
        reminder, doubt = each.reminder, ""
        changes: dict[str, Any] = {}
        if text.strip() and (text := tidy(text, "A reminder", MAX_TEXT)) != reminder.text:
            changes["text"] = text
            if reminder.task:  # its rights were given for other words
                place = {"address": reminder.maker.address, "chat": reminder.maker.chat}
                changes["maker"] = msgspec.structs.replace(maker, **place)
        if phrase.strip():
            start = self._manager.local(each.regular.due if each.regular else reminder.start)
            old = when.When(start, repeat=reminder.rule, local=reminder.local)
            new = when.moved(old, phrase, now)
            changes |= self._schedule(self.moment(new), reminder.task)
            if reminder.repeat and not new.repeat:  # a new day is for the next time only
                changes |= {"repeat": reminder.repeat, "local": reminder.local}
            doubt = new.note
            changes |= {"paused": False, "done_until": now.timestamp() - 1}
        if channel is not None and channel != reminder.channel:
            changes["channel"] = self._channel(channel) or channel.strip().lower()
        if not changes:
            return f"Nothing changed: {self._summary(reminder.id)}"
        with self._module.undoable() as change:
            self._book.update(reminder.id, **changes)
            if "start" in changes:
                self._book.silence(reminder.id)
                self._timers.set(regular(reminder.id), changes["start"])
            change.label = f"Changed {self._summary(reminder.id)}"
        note = self._quiet_note(reminder, changes["start"]) if "start" in changes else ""
        return change.label + paragraph(doubt) + note

    def switch(self, wanted: str, nag: bool | None = None, urgent: bool | None = None) -> str:
        """Set whether it nags, and whether it ignores quiet hours."""
        each = self._own(wanted)
        reminder, now = each.reminder, self._manager.clock.time()
        with self._module.undoable() as change:
            if nag is not None and not reminder.task:
                pace = self._pace(reminder.nag) if nag else 0
                self._book.update(reminder.id, nag=pace)
                if nag and each.waiting and not each.again:
                    self._timers.set(again(reminder.id), now + pace, {"nags": 1})
                elif not nag and each.again and (each.again.payload or {}).get("nags"):
                    self._timers.cancel(again(reminder.id))
            if urgent is not None:
                self._book.update(reminder.id, urgent=urgent)
                for timer in (each.regular, each.again) if urgent else ():
                    if timer and "due" in (timer.payload or {}):  # it is being held
                        self._timers.set(timer.key, now, timer.payload)
            lead = "Quiet hours won't hold" if urgent and not reminder.urgent else "Changed"
            change.label = f"{lead} {self._summary(reminder.id)}"
        return change.label

    def delete(self, wanted: str) -> str:
        reminder = self._own(wanted).reminder
        with self._module.undoable(f"Deleted {reminder.noun} {_name(reminder)}") as change:
            self._book.delete(reminder.id)
        return change.label

    def pause(self, wanted: str) -> str:
        each = self._own(wanted)
        reminder = each.reminder
        if not each.active:
            raise UserError(f"That is already over: {_name(reminder)}")
        with self._module.undoable(f"Paused {_name(reminder)}") as change:
            start = each.next if each.next and not reminder.repeat else reminder.start
            self._book.update(reminder.id, paused=True, start=start)
            if each.last and each.last.state == "queued":
                self._book.mark(each.last, "silent", "It was paused before it began.")
            self._book.silence(reminder.id)
        return change.label

    def resume(self, wanted: str) -> str:
        reminder = self._own(wanted).reminder
        if not reminder.paused:
            raise UserError(f"That is not paused: {_name(reminder)}")
        with self._module.undoable() as change:
            self._book.update(reminder.id, paused=False)
            if reminder.repeat:
                self._delivery.advance(
                    reminder, max(self._manager.clock.time(), reminder.done_until)
                )
            else:
                self._timers.set(regular(reminder.id), reminder.start)
            change.label = f"Resumed {self._summary(reminder.id)}"
        return change.label

    def run(self, wanted: str) -> str:
        reminder = self._own(wanted).reminder
        with self._book.db.transaction():
            self._delivery.run(reminder, self._manager.clock.time())
        return f"{'Running' if reminder.task else 'Sent'} {_name(reminder)}"

    def done(self, wanted: str, ahead: bool = False) -> str:
        """A repeating one only loses its next time with `ahead`, so a second press is harmless."""
        each = self._own(wanted) if wanted.strip() else self.find("")
        reminder, now = each.reminder, self._manager.clock.time()
        early = each.regular if ahead or not reminder.repeat else None
        if not (each.waiting or each.again or early or (reminder.paused and not reminder.repeat)):
            return f"Nothing is open for {self._summary(reminder.id)}"
        until = max(now, early.due if early else 0)
        with self._module.undoable() as change:
            paused = reminder.paused and bool(reminder.repeat)
            self._book.update(reminder.id, done_until=until, paused=paused)
            self._timers.cancel(again(reminder.id))
            if early:
                self._delivery.advance(reminder, until)
            following = self._timers.get(regular(reminder.id))
            change.label = f"Done: {clip(reminder.text, 200)}" + (
                f" (next {self.at(following.due)})" if following else ""
            )
        return change.label

    def reopen(self, wanted: str, at: float) -> str:
        """Take back the tick on the time `at`."""
        reminder = self._own(wanted).reminder
        with self._module.undoable(f"Open again: {clip(reminder.text, 200)}") as change:
            self._book.update(reminder.id, done_until=min(reminder.done_until, at - 1))
            if at > self._manager.clock.time() and not reminder.paused:
                self._timers.set(regular(reminder.id), at)
        return change.label

    def snooze(self, wanted: str, phrase: str = "") -> str:
        each = self._own(wanted) if wanted.strip() else self.find("")
        reminder, now = each.reminder, self._manager.now()
        if reminder.paused:
            raise UserError(f"That is paused. `/reminders resume {reminder.id}` starts it again.")
        pending = _pending(each, now.timestamp())
        phrase = UNTIL.sub("", phrase.strip())
        try:
            length = when.duration(phrase or str(self._module.config["snooze_minutes"]))
            due = max(now.timestamp(), pending.due if pending else 0) + length.total_seconds()
        except when.Unclear:
            due = self.moment(when.parse(phrase, now)).start.timestamp()
        label = f"Snoozed until {self.at(due)}: {clip(reminder.text, 200)}"
        with self._module.undoable(label):
            if pending and pending == each.regular:
                self._delivery.advance(reminder, pending.due)
            self._timers.set(again(reminder.id), due)
        return label + self._quiet_note(reminder, due)


def _pending(each: Standing, now: float) -> Timer | None:
    """The time to put off, if the snooze is about one that has not arrived yet."""
    timer = each.again or each.regular
    just_sent = timer and each.last and now - each.last.time < timer.due - now
    return None if each.waiting or (just_sent and each.reminder.repeat) else timer


def _name(reminder: Reminder) -> str:
    return f"#{reminder.id}: {clip(reminder.text, 200)}"
