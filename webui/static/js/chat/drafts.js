// Each tab has its own drafts. A tab that is closed leaves them for the next to open that chat.

import { local, session } from "../lib/storage.js";

export function loadDraft(name) {
  const key = `draft.${name}`;
  if (!session.get(key) && session.set(key, local.get(key))) local.set(key, null);
  return session.get(key) ?? { text: "", files: [] };
}

export function saveDraft(name, draft) {
  session.set(`draft.${name}`, draft.text || draft.files.length ? draft : null);
}

/** After a reload the tab still has its drafts, so the copies that it left are not needed. */
function takeBack() {
  for (const key of session.keys("draft.")) {
    if (local.get(key)?.text === session.get(key).text) local.set(key, null);
  }
}

addEventListener("pagehide", () =>
  session.keys("draft.").forEach((key) => local.set(key, session.get(key))),
);
addEventListener("pageshow", ({ persisted }) => persisted && takeBack());
takeBack();
