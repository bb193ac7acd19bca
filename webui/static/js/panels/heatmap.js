// Days as squares: a column for each week, Monday at the top.

import { h } from "../lib/dom.js";
import { day, isoDay } from "../lib/format.js";

const WEEK = 7 * 86_400_000;
const weekday = (date) => (date.getDay() + 6) % 7;
const named = (date, options) => date.toLocaleDateString(undefined, options);

export function heatMap({ title, days, detail }) {
  const dates = Object.keys(days).sort();
  const grid = h(".heat", {
    role: "img",
    "aria-label": `${dates.filter((date) => days[date] > 0).length} of ${dates.length} days`,
  });
  const put = (element, row, column) => {
    element.style.gridArea = `${row} / ${column}`;
    grid.append(element);
  };
  const monday = isoDay(dates[0] ?? "2001-01-01");
  monday.setDate(monday.getDate() - weekday(monday));
  let weeks = 1;
  for (const text of dates) {
    const date = isoDay(text);
    weeks = Math.round((date - monday) / WEEK - weekday(date) / 7) + 1;
    const square = h("i", { title: day(date) });
    square.style.setProperty("--level", `${Math.round(Math.min(days[text], 1) * 100)}%`);
    put(square, weekday(date) + 2, weeks + 1);
    if (!weekday(date) && date.getDate() <= 7)
      put(h("small.month", named(date, { month: "short" })), 1, weeks + 1);
  }
  for (const offset of [0, 2, 4]) {
    put(h("small", named(isoDay(`2001-01-0${offset + 1}`), { weekday: "narrow" })), offset + 2, 1);
  }
  grid.style.setProperty("--weeks", weeks);
  return h(
    "section.block.heat-card",
    h(".heading-row", h("h2", title), detail && h("span.soft.small", detail)),
    grid,
  );
}
