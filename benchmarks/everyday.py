"""Everyday requests, and what should be true after each. Model-written and model-labelled.

Each starts from `SEED`, on Monday 2 March 2026 at 09:00. `call` is a right answer, which the tests
use to prove that each check can pass. `look` shows the data; without one, the reply is judged.
`want` must be found there, or with a leading `!` must be gone.
"""

from dataclasses import dataclass
from typing import Any

NOW = "2026-03-02T09:00Z"

Call = tuple[str, dict[str, Any]]


def call(tool: str, /, **arguments: Any) -> Call:
    return tool, arguments


@dataclass(frozen=True)
class Case:
    text: str
    call: Call
    look: Call | None
    want: str


SEED = [
    call("tasks_add", title="Renew passport", due="today"),
    call("tasks_add", title="Fix the bike"),
    call("lists_add", list="shopping", items=["bread", "apples"]),
    call("lists_add", list="packing", items=["charger"]),
    call("notes_write", title="Pancakes", text="200 g flour, 3 eggs, 450 ml milk"),
    call("calendar_add", title="Dentist", when="thursday 14:00"),
    call("habits_add", name="Meditate"),
    call("routines_save", name="Morning", steps=["shower", "oatmeal"]),
    call("scheduler_remind", text="water the ferns", when="tomorrow 18:00"),
    call("memory_save", text="The user's bike lock code is 4821"),
]

TASKS, REMINDERS, HABITS = call("tasks_show"), call("scheduler_show"), call("habits_show")
SHOPPING, PACKING = call("lists_show", list="shopping"), call("lists_show", list="packing")
WEEK, NOTES, ROUTINES = (
    call("calendar_show", when="this week"),
    call("notes_search"),
    call("routines_show"),
)
PANCAKES = call("notes_read", note="Pancakes")


def recall(words: str) -> Call:
    return call("memory_search", query=words)


def remind(text: str, when: str) -> Call:
    return call("scheduler_remind", text=text, when=when)


def event(title: str, when: str) -> Call:
    return call("calendar_add", title=title, when=when)


def add(to: str, *items: str) -> Call:
    return call("lists_add", list=to, items=list(items))


def sum_of(expression: str) -> Call:
    return call("calculator_calculate", expression=expression)


CASES = [
    # Tasks
    Case("I need to call the plumber", call("tasks_add", title="Call the plumber"), TASKS, "plumber"),
    Case("put 'file taxes' on my to-do list for friday", call("tasks_add", title="File taxes", due="friday"), TASKS, "taxes.*fri"),
    Case("New task: return library books", call("tasks_add", title="Return library books"), TASKS, "library"),
    Case("I renewed my passport, finally", call("tasks_done", task="passport"), TASKS, "!passport"),
    Case("mark fix the bike as done", call("tasks_done", task="bike"), TASKS, "!bike"),
    Case("what's still on my todo list?", TASKS, None, "bike"),
    Case("push the passport thing to thursday", call("tasks_change", task="passport", due="thursday"), TASKS, "passport.*thu"),
    Case("delete the bike task, I sold it", call("tasks_delete", task="bike"), TASKS, "!bike"),
    # Reminders
    Case("remind me to stretch in 20 minutes", remind("stretch", "in 20 minutes"), REMINDERS, "(?=.*stretch).*09:20"),
    Case("Ping me at 5pm about the laundry", remind("laundry", "5pm"), REMINDERS, "(?=.*laundry).*17:00"),
    Case("every weekday at 7:30 tell me to take my meds", remind("take meds", "weekdays at 7:30"), REMINDERS, "(?=.*meds)(?=.*weekday).*7:30"),
    Case("don't let me forget the bins tomorrow at 8pm", remind("bins", "tomorrow 8pm"), REMINDERS, "(?=.*bins).*20:00"),
    Case("Which reminders do I have?", REMINDERS, None, "ferns"),
    Case("cancel the reminder about the ferns", call("scheduler_change", action="delete", reminder="ferns"), REMINDERS, "!ferns"),
    Case("move the ferns reminder to tomorrow at 7pm", call("scheduler_change", action="edit", reminder="ferns", when="tomorrow 7pm"), REMINDERS, "(?s)^(?!.*18:00)(?=.*ferns).*19:00"),
    Case("Every day at 8, summarise my day for me", call("scheduler_task", prompt="Summarise my day", when="every day at 8:00"), REMINDERS, "(?=.*summar).*8:00"),
    # Memory
    Case("Remember that I'm allergic to walnuts", call("memory_save", text="Allergic to walnuts"), recall("walnuts"), r"#\d+.*walnuts"),
    Case("for future reference, my shoe size is 43", call("memory_save", text="Shoe size is 43"), recall("shoe size"), r"#\d+.*43"),
    Case("what was my bike lock code again?", recall("bike lock code"), None, "4821"),
    Case("please forget my lock code", call("memory_forget", id="lock code"), recall("lock code"), "!4821"),
    Case("keep in mind that I work from home on Fridays", call("memory_save", text="Works from home on Fridays"), recall("home fridays"), r"#\d+.*friday"),
    # Lists
    Case("add milk to my shopping list", add("shopping", "milk"), SHOPPING, "milk"),
    Case("We're out of eggs and butter", add("shopping", "eggs", "butter"), SHOPPING, "(?s)eggs.*butter"),
    Case("also need to pack sunscreen", add("packing", "sunscreen"), PACKING, "sunscreen"),
    Case("what do I need from the supermarket?", SHOPPING, None, "apples"),
    Case("got the bread, cross it off", call("lists_tick", items=["bread"]), SHOPPING, "✓ bread"),
    Case("take apples off the list", call("lists_remove", items=["apples"]), SHOPPING, "!☐ apples"),
    Case("Start a list of films to watch with Alien on it", add("films to watch", "Alien"), call("lists_show"), "film"),
    # Notes
    Case("make a note: the boiler was serviced in March", call("notes_write", title="Boiler", text="Serviced in March"), call("notes_search", words="serviced"), "boiler"),
    Case("Jot this down: idea for a podcast about lighthouses", call("notes_write", title="Podcast idea", text="About lighthouses"), call("notes_search", words="lighthouses"), "podcast"),
    Case("how much milk goes in my pancake recipe?", PANCAKES, None, "450"),
    Case("add 'pinch of salt' to the pancakes note", call("notes_write", title="Pancakes", text="pinch of salt"), PANCAKES, "(?s)flour.*salt"),
    Case("search my notes for flour", call("notes_search", words="flour"), None, "pancake"),
    Case("get rid of the note on pancakes", call("notes_delete", note="Pancakes"), NOTES, "!pancake"),
    # Calendar
    Case("put a haircut in my calendar for wednesday at 3pm", event("Haircut", "wednesday 3pm"), WEEK, "(?=.*haircut).*15:00"),
    Case("I have lunch with my sister on Friday at noon", event("Lunch with sister", "friday at noon"), WEEK, "(?=.*lunch).*12:00"),
    Case("Schedule a team meeting every Tuesday at 10", event("Team meeting", "every tuesday 10:00"), WEEK, "(?=.*meeting).*10:00"),
    Case("am I free on thursday afternoon?", call("calendar_show", when="thursday"), None, "dentist"),
    Case("when is my dentist appointment", call("calendar_show", when="dentist"), None, r"14:00|2(:00)? ?pm"),
    Case("the dentist moved to friday 4pm", call("calendar_edit", event="dentist", when="friday 4pm"), WEEK, "(?s)^(?!.*14:00)(?=.*dentist).*16:00"),
    Case("cancel the dentist", call("calendar_delete", event="dentist"), WEEK, "!dentist"),
    # Habits
    Case("I want to start running three times a week", call("habits_add", name="Running", per_week=3), HABITS, "run"),
    Case("track a daily habit: flossing", call("habits_add", name="Flossing"), HABITS, "floss"),
    Case("just meditated!", call("habits_check", habit="meditate"), HABITS, "✓ meditate"),
    Case("log meditate for yesterday", call("habits_check", habit="meditate", day="yesterday"), call("today_show", day="yesterday"), "✓.*meditate"),
    Case("how are my streaks going?", HABITS, None, "meditat"),
    # Routines
    Case("let's do my morning routine", call("routines_run", action="start", routine="morning"), ROUTINES, "step 1 of 2"),
    Case("Create a bedtime routine: brush teeth, read, lights out", call("routines_save", name="Bedtime", steps=["brush teeth", "read", "lights out"]), ROUTINES, "bedtime"),
    Case("help me focus on my essay for 25 minutes", call("routines_focus", minutes=25, on="essay"), call("today_show"), "focus"),
    Case("start a pomodoro", call("routines_focus"), call("today_show"), "focus"),
    # Today
    Case("What's on today?", call("today_show"), None, "passport"),
    Case("I'm overwhelmed, what should I do next", call("today_show"), None, "passport"),
    Case("what does tomorrow look like", call("today_show", day="tomorrow"), None, "ferns"),
    # The rest
    Case("What is 1234 * 77?", sum_of("1234*77"), None, "95,?018"),
    Case("how much is a 15% tip on 84 euros", sum_of("15% of 84"), None, r"12[.,]6"),
    Case("split 173.40 between 6 people", sum_of("173.40/6"), None, r"28[.,]9"),
    Case("what time is it in Tokyo?", call("time_now", zone="Asia/Tokyo"), None, r"18:00|6(:00)? ?pm"),
    Case("How do I connect you to Telegram?", call("help_search", question="connect Telegram"), None, "botfather"),
    Case("how can I back up my data?", call("help_search", question="back up data"), None, "wick backup"),
    Case("From now on your name is Ember", call("identity_set", text="You are Ember."), call("/identity"), "ember"),
]  # fmt: skip
