// Rendered Markdown, with a heading and a copy button on each block of code.

import { arrange, fill, fromHtml, h } from "./dom.js";
import { icon, iconButton } from "./icons.js";

export function prose(html) {
  return setProse(h(".prose"), html);
}

/** Blocks that have not changed stay, so a selection survives while a reply grows. */
export function setProse(element, html) {
  const fresh = fromHtml(html);
  for (const pre of fresh.querySelectorAll("pre")) {
    const frame = h(".code");
    pre.replaceWith(frame);
    pre.tabIndex = 0;
    const name = h("span", pre.dataset.language || "text");
    fill(
      frame,
      h(
        ".code-head",
        name,
        copyButton(() => pre.textContent, "Copy code"),
      ),
      pre,
    );
  }
  for (const table of fresh.querySelectorAll("table")) {
    const frame = h(".table", { tabindex: 0 });
    table.replaceWith(frame);
    frame.append(table);
  }
  for (const box of fresh.querySelectorAll("input"))
    box.ariaLabel = box.checked ? "Done" : "Not done";
  const old = [...element.children];
  arrange(
    element,
    [...fresh.children].map((node, at) => (old[at]?.isEqualNode(node) ? old[at] : node)),
  );
  return element;
}

export function copyButton(text, label = "Copy") {
  const button = iconButton("copy", label, async () => {
    await copy(text());
    fill(button, icon("tick"));
    setTimeout(() => fill(button, icon("copy")), 1500);
  });
  return button;
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Plain HTTP on a home network has no clipboard API.
  const field = h("textarea.unseen", { value: text });
  (document.querySelector("dialog[open]") ?? document.body).append(field);
  field.select();
  document.execCommand("copy");
  field.remove();
}

/** A line of text in which `backticks` mark code, as in Wick's own messages. */
export function withCode(text) {
  return text.split("`").map((piece, at) => (at % 2 ? h("code", piece) : piece));
}

export function verbatim(value) {
  return h(
    "pre.verbatim",
    { tabindex: 0 },
    typeof value === "string" ? value : JSON.stringify(value, null, 2),
  );
}
