// The address after `#` says what a tab shows: /chat/ID, /panel/NAME?query or /settings/PAGE.

import { emit } from "./live.js";

export function route() {
  const url = new URL(location.hash.slice(1).replace(/^\/*/, "/"), location.origin);
  const [, screen, name = ""] = url.pathname.split("/");
  return { screen, name: decoded(name), query: Object.fromEntries(url.searchParams) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function href(screen = "", name = "", query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/${screen}${name && `/${encodeURIComponent(name)}`}${search && `?${search}`}`;
}

export function go(address, { replace = false } = {}) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  emit("route");
}

addEventListener("hashchange", () => emit("route"));
