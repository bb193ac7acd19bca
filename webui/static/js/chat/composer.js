// The box to write in, with its files and the completion of slash commands.

import { Options } from "../frame/options.js";
import { toast } from "../frame/toast.js";
import { get, quietly } from "../lib/api.js";
import { coalesced, fill, growWithText, h, isTouch } from "../lib/dom.js";
import { iconButton } from "../lib/icons.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { catchFiles, fileChip, MAX_FILES, upload } from "./files.js";

export class Composer {
  #files = [];
  #busy = false;
  #sendWhenUploaded = false;

  /** `draft()` names the draft; `extras` stand beside the buttons. */
  constructor({ draft, send, stop, editLast, extras, signal }) {
    Object.assign(this, { draft, send, stop, editLast });
    this.input = h("textarea", {
      rows: 1,
      placeholder: "Message Wick",
      "aria-label": "Message",
      dir: "auto",
    });
    this.options = new Options(this.input, "Commands", (choice) => this.#complete(choice.title));
    this.chips = h(".files");
    this.sendButton = iconButton("send", "Send", null, { type: "submit", class: "icon-button go" });
    // It takes the place of Send, so the second half of a double click must not press it.
    this.stopButton = iconButton("stop", "Stop", ({ detail }) => detail < 2 && stop(), {
      class: "icon-button go stop",
    });
    const picker = h("input", { type: "file", multiple: true, hidden: true });
    picker.addEventListener("change", () => {
      this.#attach(picker.files);
      picker.value = "";
    });
    const attach = iconButton("attach", "Attach pictures, PDFs or text", () => picker.click());
    this.element = h(
      "form.composer",
      this.options.element,
      this.chips,
      this.input,
      h(".composer-row", attach, picker, extras, this.stopButton, this.sendButton),
    );
    this.element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.input.addEventListener("input", () => {
      this.#changed();
      // Until fresh ones arrive, no key may pick a choice that was for earlier words.
      const word = this.input.value.slice(-200).split(/\s/).at(-1);
      this.options.show(this.options.choices.filter(({ title }) => word && title.startsWith(word)));
      quietly(this.#suggest());
    });
    this.input.addEventListener("keydown", (event) => this.#key(event));
    this.input.addEventListener("blur", () => this.options.show([]));
    catchFiles((files) => this.#attach(files), signal);
  }

  ready() {
    this.add(loadDraft(this.draft()), { focus: !isTouch() });
  }

  /** Put words in the box, after whatever is there. */
  add({ text = "", files = [] }, { focus = true } = {}) {
    this.input.value = [this.input.value, text].filter(Boolean).join("\n\n");
    this.#setFiles([...this.#files, ...files]);
    if (focus) this.input.focus();
    if (focus && text) quietly(this.#suggest());
  }

  setBusy(busy) {
    this.#busy = busy;
    this.#drawButtons();
  }

  #changed() {
    saveDraft(this.draft(), {
      text: this.input.value,
      files: this.#files.filter(({ file }) => file),
    });
    growWithText(this.input);
    this.#drawButtons();
  }

  #drawButtons() {
    const isEmpty = !this.input.value.trim() && !this.#files.length;
    this.stopButton.hidden = !this.#busy;
    this.sendButton.hidden = this.#busy && isEmpty;
    this.sendButton.disabled = isEmpty;
  }

  #setFiles(files) {
    this.#files = files;
    const remove = (gone) => this.#setFiles(this.#files.filter((file) => file !== gone));
    fill(
      this.chips,
      files.map((file) => fileChip(file, () => remove(file))),
    );
    this.#changed();
  }

  #attach(picked) {
    const room = MAX_FILES - this.#files.length;
    if (picked.length > room) toast(`A message can carry ${MAX_FILES} files at most.`);
    [...picked].slice(0, room).forEach((file) => this.#upload(file));
    this.input.focus();
  }

  async #upload(file) {
    const slot = { name: file.name };
    this.#setFiles([...this.#files, slot]);
    try {
      Object.assign(slot, await upload(file));
    } finally {
      this.#sendWhenUploaded &&= Boolean(slot.file);
      this.#setFiles(this.#files.filter((other) => other !== slot || slot.file));
    }
    if (this.#sendWhenUploaded) this.#submit();
  }

  #submit() {
    const [text, files] = [this.input.value.trim(), this.#files];
    this.#sendWhenUploaded = files.some(({ file }) => !file);
    if (this.#sendWhenUploaded || !(text || files.length)) return;
    this.input.value = "";
    this.options.show([]);
    this.#setFiles([]);
    this.send({ text, files });
    this.input.focus();
  }

  #key(event) {
    if (this.options.key(event) || event.isComposing) return;
    const { choices, at } = this.options;
    const sends = isTouch() ? event.ctrlKey || event.metaKey : !event.shiftKey;
    if (event.key === "Enter" && sends) this.#submit();
    else if (event.key === "Tab" && !event.shiftKey && choices.length)
      this.#complete(choices[Math.max(at, 0)].title);
    else if (event.key === "Escape" && choices.length) this.options.show([]);
    else if (event.key === "Escape" && this.#busy) this.stop();
    else if (event.key === "ArrowUp" && !this.input.value) this.editLast();
    else return;
    event.preventDefault();
  }

  #suggest = coalesced(async () => {
    const text = this.input.value;
    const words = /^\/.{0,200}$/.test(text) ? await get("/api/commands", { text }) : [];
    if (text !== this.input.value || document.activeElement !== this.input) return;
    // Enter finishes a command's name if it is only begun, and otherwise sends what was typed.
    const isBegun = !text.includes(" ") && !words.some(([word]) => word === text.toLowerCase());
    this.options.show(
      words.map(([title, detail]) => ({ title, detail })),
      isBegun ? 0 : -1,
    );
  });

  #complete(word) {
    this.input.value = `${this.input.value.replace(/\S*$/, "")}${word} `;
    this.options.show([]);
    this.input.dispatchEvent(new Event("input"));
  }
}
