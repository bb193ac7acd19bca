// Times, numbers and names as people read them.

const formatter = (options) => new Intl.DateTimeFormat(undefined, options).format;
const clock = formatter({ hour: "numeric", minute: "2-digit" });
const dayInYear = formatter({ day: "numeric", month: "short" });
const wholeDay = formatter({ day: "numeric", month: "short", year: "numeric" });

export function daysAgo(seconds) {
  const midnight = (date) => date.setHours(0, 0, 0, 0);
  return Math.round((midnight(new Date()) - midnight(new Date(seconds * 1000))) / 86_400_000);
}

export function day(date) {
  return date.getFullYear() === new Date().getFullYear() ? dayInYear(date) : wholeDay(date);
}

export const isoDay = (text) => new Date(`${text}T12:00`);

export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const ago = daysAgo(seconds);
  if (ago === 0) return clock(date);
  return `${ago === 1 ? "Yesterday" : day(date)}, ${clock(date)}`;
}

export const number = new Intl.NumberFormat().format;
export const compact = new Intl.NumberFormat(undefined, { notation: "compact" }).format;

const SPELLINGS = {
  url: "URL",
  api: "API",
  id: "ID",
  im: "IM",
  mcp: "MCP",
  cli: "Terminal",
  webui: "Web UI",
};

/** `max_tokens` as "Max tokens". */
export function label(name) {
  const words = name
    .split("_")
    .map((word) => (Object.hasOwn(SPELLINGS, word) ? SPELLINGS[word] : word));
  return words.join(" ").replace(/^./, (letter) => letter.toUpperCase());
}
