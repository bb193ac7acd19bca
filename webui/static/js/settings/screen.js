// The settings screen and its pages.

import { bar, setTitle } from "../frame/bar.js";
import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { overview } from "../lib/live.js";
import { href } from "../lib/router.js";
import { accessPage } from "./access.js";
import { appearance } from "./appearance.js";
import { settingsForm } from "./form.js";
import { logsPage } from "./logs.js";
import { pluginsPage } from "./plugins.js";
import { usagePage } from "./usage.js";

const EVERYDAY = 4; // the model's first settings; the rest are folded away

export const PAGES = {
  general: { title: "General", draw: generalPage },
  model: { title: "Model", draw: modelPage },
  modules: { title: "Modules", draw: (signal) => pluginsPage("module", signal) },
  channels: { title: "Channels", draw: (signal) => pluginsPage("channel", signal) },
  access: { title: "Access", draw: accessPage },
  usage: { title: "Usage", draw: usagePage },
  logs: { title: "Logs", draw: logsPage },
};

const block = (title, content) => h("section.block", h(".heading-row", h("h2", title)), content);
const card = (fields) => h(".card", settingsForm(fields));
const folded = (title, fields) =>
  h("details.block.fold", h("summary", h("h2", title), icon("down")), card(fields));

async function generalPage() {
  const { sections, warnings } = await get("/api/settings");
  const { general, model, agent, ...others } = sections;
  return [
    warnings.map((warning) => h(".notice.failed", icon("alert"), warning)),
    block("In this browser", appearance()),
    block("Wick", card(general)),
    folded("Tools and limits", [...agent, ...Object.values(others).flat()]),
    h("p.soft.small", `Wick ${overview.version}`),
  ];
}

async function modelPage() {
  const { model } = (await get("/api/settings")).sections;
  return [
    h(
      ".heading-row",
      h("p.lead", "The model that new chats use."),
      h("a.button", { href: href("welcome") }, "Guided set-up"),
    ),
    card(model.slice(0, EVERYDAY)),
    folded("Advanced", model.slice(EVERYDAY)),
  ];
}

export function settingsScreen({ name }, signal) {
  const current = Object.hasOwn(PAGES, name) ? name : "general";
  const body = h(".blocks");
  const tabs = h(
    "nav.tabs",
    { "aria-label": "Settings" },
    Object.entries(PAGES).map(([page, { title }]) =>
      h("a", { href: href("settings", page), "aria-current": page === current && "page" }, title),
    ),
  );
  const heading = h(".page-head", h(".badge", icon("settings")), h("h1", "Settings"));
  setTitle("Settings");
  return {
    content: [bar(), h(".scroller", h(".page", heading, tabs, body))],
    async ready() {
      const tab = tabs.querySelector("[aria-current=page]");
      tab.focus({ focusVisible: false });
      tab.scrollIntoView({ block: "nearest", inline: "center" });
      fill(body, await PAGES[current].draw(signal));
    },
  };
}
