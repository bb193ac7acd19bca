// The command palette: places, slash commands, and a search of every chat.

import { get, quietly } from "../lib/api.js";
import { coalesced, fill, h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { emit, overview } from "../lib/live.js";
import { go, href, route } from "../lib/router.js";
import { PAGES } from "../settings/screen.js";
import { setDrawer } from "./bar.js";
import { modal } from "./dialog.js";
import { Options } from "./options.js";

export function openPalette() {
  if (document.querySelector("dialog[open]")) return;
  setDrawer(false);
  const input = h("input", {
    type: "text",
    placeholder: "Search chats, places and commands",
    "aria-label": "Search",
  });
  const options = new Options(input, "Results", (choice) => {
    element.close();
    choice.run();
  });
  const nothing = h("p.palette-empty", { role: "status" });
  const element = modal(
    h(
      "dialog.palette",
      { "aria-label": "Search and commands" },
      h(".palette-input", icon("search"), input),
      options.element,
      nothing,
    ),
  );
  const commands = get("/api/commands");

  const search = coalesced(async () => {
    const typed = input.value.trim();
    const has = (text) => text.toLowerCase().includes(typed.toLowerCase());
    const isCommand = typed.startsWith("/");
    const found = typed && !isCommand ? await get("/api/search", { q: typed }) : null;
    const forms = (await commands).filter(
      ([form, help]) => has(form) || (typed.length > 3 && has(help)),
    );
    const choices = [
      ...places()
        .filter((place) => has(place.title))
        .slice(0, typed ? 5 : 6),
      ...(found?.chats.map(chatChoice) ?? []),
      ...forms.slice(0, typed && !isCommand ? 4 : Infinity).map(commandChoice),
      ...(found?.messages.map((message) => messageChoice(message, typed)) ?? []),
    ];
    options.show(choices, 0);
    fill(nothing, !choices.length && "Nothing matches that.");
  });
  let searching = quietly(search());
  input.addEventListener("input", () => (searching = quietly(search())));
  input.addEventListener("keydown", async (event) => {
    if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      await searching; // or a quick typist would open what the first letters found
    }
    if (element.open) options.key(event);
  });
}

function places() {
  const place = (title, picture, address) => ({
    group: "Go to",
    title,
    icon: picture,
    run: () => go(address),
  });
  return [
    place("New chat", "plus", href()),
    ...overview.panels.map((panel) => place(panel.title, panel.icon, href("panel", panel.name))),
    ...Object.entries(PAGES).map(([name, page]) =>
      place(`Settings: ${page.title}`, "settings", href("settings", name)),
    ),
  ];
}

function commandChoice([form, help]) {
  const run = () => {
    if (!["", "chat"].includes(route().screen)) go(href());
    emit("command", form);
  };
  return { group: "Commands", title: form, detail: help, run };
}

function chatChoice(chat) {
  return { group: "Chats", title: chat.title, icon: "chat", run: () => go(href("chat", chat.id)) };
}

function messageChoice(message, typed) {
  return {
    group: "Messages",
    title: message.title,
    aside: moment(message.time),
    below: marked(message.excerpt, typed),
    icon: "chat",
    run: () => go(href("chat", message.chat, { at: message.id })),
  };
}

function marked(text, typed) {
  const words = typed.match(/[\p{L}\p{N}]+/gu);
  if (!words) return text;
  return text
    .split(new RegExp(`(${words.join("|")})`, "iu"))
    .map((piece, at) => (at % 2 ? h("mark", piece) : piece));
}
