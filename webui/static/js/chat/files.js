// Files that go with a message: picking, dropping and pasting them, and how they look.

import { dialog } from "../frame/dialog.js";
import { api, Failure } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon, iconButton } from "../lib/icons.js";

export const MAX_FILES = 10;
const MAX_BYTES = 20_000_000;

export async function upload(file) {
  if (file.size > MAX_BYTES) throw new Failure(`${file.name} is larger than the limit of 20 MB.`);
  return api("POST", `/api/uploads?${new URLSearchParams({ name: file.name })}`, file);
}

/** A file with no `file` yet is still on its way. */
export function fileChip({ name, file, image }, remove) {
  const url = `/api/uploads/${file}?${new URLSearchParams({ name })}`;
  const enlarge = () => dialog(name, h("img.enlarged", { src: url, alt: name }), { wide: true });
  const chip = !file
    ? h("span.file", h("span.spinner"), h("span", name))
    : image
      ? h(
          "button.thumbnail",
          { type: "button", onclick: enlarge },
          h("img", { src: url, alt: name, loading: "lazy" }),
        )
      : h("a.file", { href: url, download: name }, icon("file"), h("span", name));
  return remove ? h(".removable", chip, iconButton("close", `Remove ${name}`, remove)) : chip;
}

/** Call `take(files)` for whatever is dropped or pasted anywhere on the screen. */
export function catchFiles(take, signal) {
  const main = document.getElementById("main");
  const hover = (on) => main.classList.toggle("dropping", on);
  const listen = (name, listener) => main.addEventListener(name, listener, { signal });
  listen("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    hover(true);
  });
  listen("dragleave", ({ relatedTarget }) => main.contains(relatedTarget) || hover(false));
  listen("drop", (event) => {
    hover(false);
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files);
  });
  listen("paste", (event) => {
    // Office programs put a picture beside the text that was copied. The text is what is meant.
    const { files, types } = event.clipboardData;
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    take(files);
  });
}
