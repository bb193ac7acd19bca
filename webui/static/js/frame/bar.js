// The bar at the top of each screen, and showing or hiding the sidebar.

import { h } from "../lib/dom.js";
import { iconButton } from "../lib/icons.js";
import { local } from "../lib/storage.js";

const app = document.getElementById("app");
const phone = matchMedia("(max-width: 800px)");

export function bar(...content) {
  const opener = iconButton("menu", "Show the sidebar", toggleSidebar);
  opener.classList.add("opener");
  return h("header.bar", opener, content);
}

export function toggleSidebar() {
  if (phone.matches) return setDrawer(!app.classList.contains("drawer"));
  const hidden = app.classList.toggle("no-sidebar");
  local.set("no-sidebar", hidden || null);
  document.querySelector(hidden ? ".opener" : "#sidebar button").focus();
}

export function setDrawer(open) {
  if (open === app.classList.contains("drawer")) return;
  app.classList.toggle("drawer", open);
  document.getElementById("main").inert = open;
  document.querySelector(open ? "#sidebar button" : ".opener")?.focus();
}

export function setTitle(title) {
  document.title = title ? `${title} · Wick` : "Wick";
}

app.classList.toggle("no-sidebar", Boolean(local.get("no-sidebar")));
phone.addEventListener("change", () => setDrawer(false));
document.getElementById("scrim").addEventListener("click", () => setDrawer(false));
