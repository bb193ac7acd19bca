// What this browser (`local`) and this tab (`session`) remember.

function store(area) {
  return {
    get: (key) => JSON.parse(area.getItem(`wick.${key}`)),
    /** Null removes it. False if there is no room. */
    set(key, value) {
      try {
        if (value == null) area.removeItem(`wick.${key}`);
        else area.setItem(`wick.${key}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
    /** The keys that start with `prefix`. */
    keys: (prefix) =>
      Object.keys(area)
        .filter((key) => key.startsWith(`wick.${prefix}`))
        .map((key) => key.slice("wick.".length)),
  };
}

export const local = store(localStorage);
export const session = store(sessionStorage);
