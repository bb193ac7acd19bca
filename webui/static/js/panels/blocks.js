// Each kind of block in core/panels.py, as an element.

import { form } from "../frame/dialog.js";
import { debounced, h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { prose } from "../lib/prose.js";
import { go, href } from "../lib/router.js";
import { headingButtons, keyOf, linkAttributes, perform } from "./actions.js";
import { inputs } from "./fields.js";
import { heatMap } from "./heatmap.js";
import { section } from "./section.js";

export const BLOCKS = {
  section,
  heatmap: (panel, block) => heatMap(block),

  form(panel, { action, title }) {
    const fields = action.fields ?? [];
    const given = inputs(fields, `form.${panel.name}.${keyOf(action)}`);
    let saving = Promise.resolve();
    const submit = async () => {
      const values = await given.values();
      if (isQuick && !values[fields[0].name].trim()) return;
      const typed = given.controls.map((control) => control.value);
      // A quick box empties at once, so that the next thought can be typed while this one is saved.
      if (isQuick) given.reset();
      try {
        const save = () => perform(panel, action, values);
        await (saving = saving.then(save, save));
      } catch (error) {
        if (isQuick) given.controls[0].value = [typed[0], given.controls[0].value].join(" ").trim();
        throw error;
      }
      if (!isQuick) given.reset();
    };
    const isQuick = fields.length === 1 && ["text", undefined].includes(fields[0].type);
    submit.queues = isQuick;
    const send = h(
      `button.button.${action.tone === "danger" ? "danger" : "primary"}`,
      { "data-key": keyOf(action) },
      action.label,
    );
    const heading = title && h(".heading-row", h("h2", title));
    if (!isQuick)
      return h(
        "section.block",
        heading,
        form(".stack.card.panel-form", submit, given.labelled(), h(".buttons", send)),
      );
    const [input] = given.controls;
    input.ariaLabel = fields[0].label ?? fields[0].placeholder ?? label(fields[0].name);
    input.placeholder ||= input.ariaLabel;
    return h(
      "section.block",
      heading,
      form(".capture", submit, h(".capture-box", icon("plus"), input, send)),
    );
  },

  search(panel, { placeholder = "Search" }) {
    const input = h("input", {
      type: "search",
      placeholder,
      "aria-label": placeholder,
      value: panel.query.q,
      "data-key": "search",
    });
    const search = () => {
      const { q, ...rest } = panel.query;
      if (input.isConnected)
        go(href("panel", panel.name, input.value.trim() ? { ...rest, q: input.value } : rest), {
          replace: true,
        });
    };
    input.addEventListener("input", debounced(search, 150));
    return h(".block.search-box", { role: "search" }, icon("search"), input);
  },

  tabs: (panel, { links }) =>
    h(
      ".block.tabs",
      links.map((link) =>
        h(
          "a",
          {
            ...linkAttributes(panel, link),
            "aria-current": link.current && "page",
            "data-key": `tab ${link.label}`,
          },
          link.label,
        ),
      ),
    ),

  markdown(panel, { html, title, actions = [] }) {
    const text = prose(html);
    for (const link of text.querySelectorAll('a[href^="?"]')) {
      link.href = href("panel", panel.name, new URLSearchParams(link.getAttribute("href")));
      link.removeAttribute("target");
    }
    const buttons = headingButtons(panel, actions, title);
    const heading = (title || buttons) && h(".heading-row", title && h("h2", title), buttons);
    return h(`section.block.document${title ? ".titled" : ""}`, heading, text);
  },
};
