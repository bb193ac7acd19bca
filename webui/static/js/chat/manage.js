// What can be done to a whole chat.

import { ask, field, menu } from "../frame/dialog.js";
import { toast } from "../frame/toast.js";
import { api, chatPath, download, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go, href, route } from "../lib/router.js";

const change = (chat, changes) => api("PATCH", chatPath(chat.id), changes);

export function chatMenu(anchor, chat) {
  menu(anchor, [
    { label: "Rename", icon: "edit", run: () => rename(chat) },
    {
      label: chat.pinned ? "Unpin" : "Pin",
      icon: "pin",
      run: () => change(chat, { pinned: !chat.pinned }),
    },
    {
      label: chat.category ? `Category: ${chat.category}` : "Add to a category",
      icon: "folder",
      run: () => file(chat),
    },
    {
      label: "Export as Markdown",
      icon: "download",
      run: () => download(chatPath(chat.id, "/export")),
    },
    { label: "Delete", icon: "trash", danger: true, run: () => remove(chat) },
  ]);
}

function rename(chat) {
  const title = h("input", { type: "text", value: chat.title, required: true, maxlength: 200 });
  ask("Rename this chat", field("Title", title), {
    submit: () => change(chat, { title: title.value }),
  });
  title.select();
}

async function file(chat) {
  const { categories } = await get("/api/chats", { limit: 1 });
  const name = h("input", { type: "text", value: chat.category, maxlength: 40 });
  const pick = (category) => {
    name.value = category;
    name.form.requestSubmit();
  };
  const known = categories.map((category) =>
    h("button.button.small", { type: "button", onclick: () => pick(category) }, category),
  );
  const content = [
    field("Category", name, "Leave it empty for none."),
    known.length && h(".buttons", known),
  ];
  ask("Choose a category", content, { submit: () => change(chat, { category: name.value }) });
}

async function remove(chat) {
  const wasOpen = route().screen === "chat" && route().name === chat.id;
  await change(chat, { deleted: true });
  if (wasOpen) go(href());
  const run = async () => {
    await restore(chat);
    if (wasOpen) go(href("chat", chat.id));
  };
  toast("Chat deleted.", { label: "Undo", run });
}

export const restore = (chat) => change(chat, { deleted: false });
