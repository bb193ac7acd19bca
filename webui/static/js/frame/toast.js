// Short confirmations at the foot of the page.

import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { iconButton } from "../lib/icons.js";

const SECONDS = 5;
const SECONDS_TO_ACT = 12;

/** Each replaces the one before. `action` is `{label, run}`. */
export function toast(content, action, { lasting = Boolean(action) } = {}) {
  const act = () => {
    element.remove();
    return action.run();
  };
  const element = h(
    ".toast",
    h(".toast-text", content),
    action && h("button.toast-action", { onclick: act }, action.label),
    iconButton("close", "Dismiss", () => element.remove()),
  );
  const fade = () =>
    element.matches(":hover, :focus-within") ? setTimeout(fade, 2000) : element.remove();
  setTimeout(fade, (lasting ? SECONDS_TO_ACT : SECONDS) * 1000);
  document.getElementById("toasts").replaceChildren(element);
}

export async function undo(...changes) {
  let text;
  for (const change of changes.toReversed()) ({ text } = await post(`/api/undo/${change}`));
  toast(`Undone: ${text}`);
}
