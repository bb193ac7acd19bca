// Tokens by day and by model.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { compact, day, isoDay, number } from "../lib/format.js";

const KINDS = {
  cached: ["Read from cache", ({ cached }) => cached],
  fresh: ["Read afresh", ({ prompt, cached }) => prompt - cached],
  written: ["Written", ({ completion }) => completion],
};
const tokensOf = (total) => (total ? total.usage.prompt + total.usage.completion : 0);
const money = (cost) =>
  cost.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: 4 });

export async function usagePage() {
  const { days, models } = await get("/api/usage");
  const totals = Object.values(models);
  if (!totals.length) return h("p.nothing", "No tokens were used in the last 30 days.");
  const sum = (pick) => totals.reduce((all, total) => all + pick(total), 0);
  const isPriced = totals.some((total) => total.cost !== null);
  const figure = (value, caption) => h(".card.stat", h("strong", value), h("span", caption));
  return [
    h("p.lead", "The last 30 days."),
    h(
      ".stats",
      figure(compact(sum(tokensOf)), "tokens"),
      figure(number(sum((total) => total.requests)), "requests"),
      figure(
        `${Math.round((100 * sum(({ usage }) => usage.cached)) / (sum(({ usage }) => usage.prompt) || 1))}%`,
        "read from cache",
      ),
      isPriced && figure(money(sum((total) => total.cost ?? 0)), "cost"),
    ),
    chart(Object.entries(days)),
    table(Object.entries(models), isPriced),
  ];
}

function chart(days) {
  const most = Math.max(...days.map(([, total]) => tokensOf(total)), 1);
  const bar = ([date, total]) => {
    const said = `${day(isoDay(date))}: ${number(tokensOf(total))} tokens`;
    const pieces = Object.entries(total ? KINDS : {}).map(([kind, [, pick]]) => {
      const piece = h(`i.${kind}`);
      piece.style.height = `${(100 * pick(total.usage)) / most}%`;
      return piece;
    });
    return h(".chart-day", { title: said, role: "img", "aria-label": said }, pieces);
  };
  return h(
    "figure.card.chart",
    h(
      "figcaption",
      h("span.label", "Tokens a day"),
      Object.entries(KINDS).map(([kind, [name]]) => h("span.key", h(`i.${kind}`), name)),
    ),
    h(".chart-top", compact(most)),
    h(".chart-days", days.map(bar)),
    h(
      ".chart-axis",
      [days[0], days[15], days.at(-1)].map(([date]) => h("span", day(isoDay(date)))),
    ),
  );
}

function table(models, isPriced) {
  const cells = (tag, first, ...rest) =>
    h(
      "tr",
      h(tag, first),
      rest.filter(Boolean).map((text) => h(`${tag}.align-right`, text)),
    );
  const rows = models.map(([name, { usage, requests, cost }]) =>
    cells(
      "td",
      name,
      ...[requests, usage.prompt, usage.completion].map(number),
      isPriced && (cost === null ? "–" : money(cost)),
    ),
  );
  const head = h("thead", cells("th", "Model", "Requests", "Read", "Written", isPriced && "Cost"));
  return h(".prose", h(".table", { tabindex: 0 }, h("table", head, h("tbody", rows))));
}
