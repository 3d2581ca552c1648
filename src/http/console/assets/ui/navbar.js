// The navigation bar: view tabs, the model picker and the sign-in button.

import { createElement, setChildren } from "../lib/dom.js";
import { buildViewUrl } from "../lib/route.js";
import { getToken, serverInfo, setToken } from "../lib/session.js";
import { showSignInDialog } from "./dialogs.js";
import { createButton } from "./widgets.js";

const VIEW_TITLES = {
  try: "Try it",
  train: "Train",
  label: "Label",
  examples: "Examples",
  report: "Report",
  versions: "Versions",
  live: "Live",
  settings: "Settings",
  docs: "API",
};

export const mainElement = /** @type {HTMLElement} */ (document.querySelector("main"));
const navbarElement = /** @type {HTMLElement} */ (document.querySelector(".navbar"));

/**
 * @param {keyof typeof VIEW_TITLES} currentView
 * @param {{modelName?: string | null, modelPicker?: Child, onSessionChange: () => unknown}} options
 */
export function renderNavbar(currentView, { modelName, modelPicker, onSessionChange }) {
  const tabs = Object.entries(VIEW_TITLES)
    .filter(([view]) => serverInfo.has_admin_routes || view === "try" || view === "docs")
    .map(([view, title]) =>
      createElement(
        "a",
        {
          href: view === "docs" ? "docs" : buildViewUrl(view, { model: modelName }),
          "aria-current": view === currentView ? "page" : null,
        },
        title,
      ),
    );
  const sessionButton = createButton(
    getToken() ? "Sign out" : "Sign in",
    async () => {
      if (getToken()) setToken(null);
      else if (!(await showSignInDialog())) return;
      await onSessionChange();
    },
    "plain",
  );

  document.title = `${VIEW_TITLES[currentView]} · termwise`;
  setChildren(
    navbarElement,
    createElement(
      "div",
      {},
      createElement(
        "a",
        { class: "brand", href: "./" },
        createElement("img", { src: "console/icon.svg", alt: "" }),
        "termwise",
      ),
      createElement("nav", { "aria-label": "Views" }, tabs),
      createElement(
        "div",
        { class: "row" },
        modelPicker,
        (serverInfo.has_admin_routes || serverInfo.needs_prediction_key) && sessionButton,
      ),
    ),
  );
}
