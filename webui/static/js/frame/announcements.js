// What Wick says unasked, such as a reminder. Each stays, over reloads too, until it is dismissed.

import { submit } from "../chat/outbox.js";
import { fileLink } from "../chat/parts.js";
import { arrange, fromHtml, h } from "../lib/dom.js";
import { icon, iconButton } from "../lib/icons.js";
import { on, send } from "../lib/live.js";
import { prose } from "../lib/prose.js";
import { href, route } from "../lib/router.js";
import { local } from "../lib/storage.js";
import { toast } from "./toast.js";

const SHOWN = 2;
const tray = document.getElementById("announcements");
const cards = new Map();

export function startAnnouncements() {
  on("announcement", (announcement) => {
    const isNew = !local.get(`said.${announcement.key}`);
    const { screen, name } = route();
    const isInView = screen === "chat" && name === announcement.chat && document.hasFocus();
    // In the open chat it shows as a message, but that has no place for files.
    const needsCard = !isInView || announcement.files.length;
    if (
      needsCard &&
      !local.set(`said.${announcement.key}`, { ...announcement, time: Date.now() })
    ) {
      toast(prose(announcement.html), null, { lasting: true });
    }
    draw();
    send({ type: "confirm", key: announcement.key });
    if (isNew) notify(announcement);
  });
  on("answer", ({ html }) => toast(prose(html)));
  addEventListener("storage", ({ key }) => key?.startsWith("wick.said.") && draw());
  draw();
}

const waiting = () =>
  local
    .keys("said.")
    .map(local.get)
    .sort((a, b) => a.time - b.time);

function dismiss(...announcements) {
  for (const { key } of announcements) {
    local.set(`said.${key}`, null);
    cards.delete(key);
  }
  draw();
}

/** A button that was pressed in the chat settles the card that has it too. */
export function press(chat, command) {
  submit({ chat, text: command });
  dismiss(
    ...waiting().filter(({ buttons }) => buttons.some((button) => button.command === command)),
  );
}

function draw() {
  const all = waiting();
  const shown = all
    .slice(0, SHOWN)
    .map((one) => cards.get(one.key) ?? cards.set(one.key, card(one)).get(one.key));
  const rest =
    all.length > SHOWN &&
    h(
      "button.button.small",
      { onclick: () => dismiss(...all) },
      `${all.length - SHOWN} more · Dismiss all`,
    );
  arrange(tray, rest ? [...shown, rest] : shown);
  navigator.setAppBadge?.(all.length).catch(() => {});
}

function card(announcement) {
  const { chat, html, buttons, files } = announcement;
  return h(
    ".announcement",
    h(".badge", icon("bell")),
    h(
      ".announcement-body",
      prose(html),
      h(
        ".buttons",
        files.map(fileLink),
        buttons.map(({ label, command }) =>
          h("button.button.small", { onclick: () => press(chat, command) }, label),
        ),
        chat &&
          h(
            "a.button.small.quiet",
            { href: href("chat", chat), onclick: () => dismiss(announcement) },
            "Open chat",
          ),
      ),
    ),
    iconButton("close", "Dismiss", () => dismiss(announcement)),
  );
}

async function notify({ key, chat, html }) {
  if (
    document.hasFocus() ||
    !local.get("notify") ||
    globalThis.Notification?.permission !== "granted"
  )
    return;
  const worker = await navigator.serviceWorker.ready;
  await worker.showNotification("Wick", {
    body: fromHtml(html).textContent.trim(),
    tag: key, // the same in every tab, so there is one notification
    icon: "/static/icons/app-192.png",
    data: `/${chat && href("chat", chat)}`,
  });
}
