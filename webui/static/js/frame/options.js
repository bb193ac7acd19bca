// A list of choices that is steered from a text field.

import { fill, h, randomId } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { withCode } from "../lib/prose.js";

export class Options {
  choices = [];
  at = -1;

  constructor(input, label, choose) {
    this.input = input;
    this.choose = choose;
    this.element = h(".options", {
      id: randomId(8),
      role: "listbox",
      "aria-label": label,
      tabindex: -1,
      hidden: true,
    });
    this.element.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    input.setAttribute("aria-controls", this.element.id);
    input.ariaAutoComplete = "list";
    if (input.tagName === "INPUT") Object.assign(input, { role: "combobox", ariaExpanded: "true" });
  }

  /** Each choice has a `title`, and may have `group`, `icon`, `detail`, `aside` and `below`. */
  show(choices, at = -1) {
    this.choices = choices;
    this.element.hidden = !choices.length;
    fill(
      this.element,
      choices.map((choice, index) => [
        choice.group !== choices[index - 1]?.group &&
          h(".options-group", { "aria-hidden": true }, choice.group),
        h(
          ".option",
          { role: "option", id: `${this.element.id}-${index}`, onclick: () => this.choose(choice) },
          choice.icon && icon(choice.icon),
          h("span.option-title", choice.title),
          choice.detail && h("span.option-detail", withCode(choice.detail)),
          choice.aside && h("span.option-aside", choice.aside),
          choice.below && h("span.option-below", choice.below),
        ),
      ]),
    );
    this.element.scrollTop = 0;
    this.#select(at);
  }

  #select(at) {
    this.at = at;
    const rows = this.element.querySelectorAll(".option");
    rows.forEach((row, index) => (row.ariaSelected = String(index === at)));
    if (rows[at]) this.input.setAttribute("aria-activedescendant", rows[at].id);
    else this.input.removeAttribute("aria-activedescendant");
    rows[at]?.scrollIntoView({ block: "nearest" });
  }

  /** True if the key was one of the list's. */
  key(event) {
    const count = this.choices.length;
    if (!count || event.isComposing) return false;
    if (event.key === "ArrowDown") this.#select((this.at + 1) % count);
    else if (event.key === "ArrowUp") this.#select((Math.max(this.at, 0) + count - 1) % count);
    else if (event.key === "Enter" && this.at >= 0) this.choose(this.choices[this.at]);
    else return false;
    event.preventDefault();
    return true;
  }
}
