// Client-side routing by URL fragment, such as `#/report?model=tickets&version=3`.

import { appendQuery } from "./api.js";

/**
 * @param {string} view
 * @param {import("./api.js").QueryParameters} parameters
 */
export const buildViewUrl = (view, parameters = {}) => appendQuery(`#/${view}`, parameters);

/**
 * @param {string} view
 * @param {import("./api.js").QueryParameters} [parameters]
 */
export const navigateToView = (view, parameters) => location.assign(buildViewUrl(view, parameters));

export function getCurrentRoute() {
  const [view, query] = location.hash.slice("#/".length).split("?");
  return { view, query: new URLSearchParams(query) };
}

/**
 * Returns the version number in the URL. Defaults to the active version, and then to the latest version.
 * @param {ViewContext} context
 */
export const getSelectedVersion = ({ model, query }) =>
  Number(query.get("version")) || (model?.active ?? model?.versions.at(-1)?.version);
