// The latest lines of the log, kept up to date.

import { get, quietly } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { copyButton } from "../lib/prose.js";

const REFRESH_SECONDS = 3;
const STAMP = "0000-00-00 00:00:00".length;

export async function logsPage(signal) {
  let { lines, file } = await get("/api/logs");
  const filter = h("input", {
    type: "search",
    placeholder: "Filter",
    "aria-label": "Filter the log",
    oninput: draw,
  });
  const log = h(".card.log", { tabindex: 0, role: "region", "aria-label": "Log, newest first" });
  const shown = () =>
    lines.filter((line) => line.toLowerCase().includes(filter.value.toLowerCase()));

  function draw() {
    const rows = shown().map((line) =>
      h("p", h("time", line.slice(5, STAMP)), h("span", line.slice(STAMP + 1))),
    );
    fill(log, rows.length ? rows.reverse() : h("p.soft", "Nothing here."));
  }

  const timer = setInterval(async () => {
    const fresh = !document.hidden && (await quietly(get("/api/logs")));
    if (!fresh || fresh.lines.at(-1) === lines.at(-1)) return;
    lines = fresh.lines;
    draw();
  }, REFRESH_SECONDS * 1000);
  if (signal.aborted) clearInterval(timer);
  signal.addEventListener("abort", () => clearInterval(timer));
  draw();
  return [
    h("p.lead", "Newest first, with secrets masked. The whole log is in ", h("code", file), "."),
    h(
      ".heading-row",
      h(".search-box", icon("search"), filter),
      copyButton(() => shown().join("\n"), "Copy the log"),
    ),
    log,
  ];
}
