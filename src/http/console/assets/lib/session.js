// The session's token and the server's capabilities. The token is stored until the browser tab closes.

const TOKEN_STORAGE_KEY = "termwise-token";

/** @type {{has_admin_routes: boolean, needs_prediction_key: boolean}} */
export const serverInfo = await (await fetch("console/server.json")).json();

/**
 * Holds the values that exceeded the storage quota.
 * @type {Map<string, string>}
 */
const fallbackStorage = new Map();

export const getToken = () => sessionStorage.getItem(TOKEN_STORAGE_KEY);

/** @param {string | null} token */
export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN_STORAGE_KEY, token);
  else sessionStorage.removeItem(TOKEN_STORAGE_KEY);
}

/**
 * Returns whether `token` has only visible ASCII characters, as the server and the Authorization header require.
 * @param {string} token
 */
export const isValidTokenFormat = (token) => /^[!-~]+$/.test(token);

/** Reads the token from a sign-in link's URL fragment, and removes it from the address bar. */
export function signInFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  setToken(isValidTokenFormat(token) ? token : null);
  history.replaceState(null, "", location.pathname);
}

/**
 * Returns accessors for a value that persists across page reloads. A value that exceeds the storage quota is held in
 * memory only.
 * @template Value
 * @param {string} key
 * @param {Storage} storage
 */
export function createStoredValue(key, storage = sessionStorage) {
  const storageKey = `termwise-${key}`;
  return {
    /** @returns {Value | null} */
    get: () => JSON.parse(fallbackStorage.get(storageKey) ?? storage.getItem(storageKey) ?? "null"),
    /** @param {Value | null} value */
    set(value) {
      storage.removeItem(storageKey);
      fallbackStorage.delete(storageKey);
      try {
        storage.setItem(storageKey, JSON.stringify(value));
      } catch {
        fallbackStorage.set(storageKey, JSON.stringify(value));
      }
    },
  };
}
