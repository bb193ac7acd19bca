// The inputs of a panel's forms and dialogs.

import { field } from "../frame/dialog.js";
import { Failure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { label as labelOf } from "../lib/format.js";
import { session } from "../lib/storage.js";

const MAX_BYTES = 20_000_000;

/** `draft` names the place where typed text is kept until `reset`. */
export function inputs(fields, draft) {
  const controls = fields.map(control);
  const typed = controls.filter((one) => one.matches("textarea, [type=text]"));
  session.get(draft)?.forEach((text, at) => typed[at] && (typed[at].value = text));
  for (const one of typed)
    one.addEventListener("input", () =>
      session.set(
        draft,
        typed.map(({ value }) => value),
      ),
    );
  return {
    controls,
    labelled: () => controls.map((one, at) => labelled(fields[at], one)),
    async values() {
      return Object.fromEntries(
        await Promise.all(controls.map(async (one) => [one.name, await valueOf(one)])),
      );
    },
    forget: () => session.set(draft, null),
    reset() {
      session.set(draft, null);
      controls.forEach(
        (one, at) =>
          one.matches("select, [type=checkbox]") ||
          (one.value = one.type === "file" ? "" : (fields[at].value ?? "")),
      );
    },
  };
}

function control({ name, type = "text", value, placeholder, options = [], required }) {
  const common = { name, required, placeholder, "data-key": `field ${name}` };
  if (type === "boolean")
    return h("input", {
      ...common,
      type: "checkbox",
      role: "switch",
      required: false,
      checked: Boolean(value),
    });
  if (type === "long_text")
    return h("textarea", { ...common, rows: value?.length > 200 ? 14 : 5, value, dir: "auto" });
  if (type === "select")
    return h(
      "select",
      common,
      options.map((option) =>
        h("option", { value: option, selected: option === value }, option || "None"),
      ),
    );
  if (type === "file") return h("input", { ...common, type });
  return h("input", {
    ...common,
    type,
    value,
    step: type === "number" && "any",
    autocomplete: "off",
  });
}

function labelled({ name, label = labelOf(name), type }, one) {
  return type === "boolean" ? h("label.switch-row", h("span", label), one) : field(label, one);
}

async function valueOf(one) {
  if (one.type === "checkbox") return one.checked;
  if (one.type !== "file") return one.value;
  const [file] = one.files;
  if (!file) return null;
  if (file.size > MAX_BYTES) throw new Failure(`${file.name} is larger than the limit of 20 MB.`);
  const url = await new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result),
      onerror: () => reject(reader.error),
    });
    reader.readAsDataURL(file);
  });
  return { name: file.name, base64: url.slice(url.indexOf("base64,") + "base64,".length) };
}
