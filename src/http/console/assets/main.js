// The console's entry point. Renders the view in the URL fragment, and renders it again when the server's state
// changes.

import { renderExamplesView } from "./examples/view.js";
import { renderLabelView } from "./label/view.js";
import { fetchCaller, fetchJson, pollUntilAborted } from "./lib/api.js";
import { setChildren } from "./lib/dom.js";
import { findVersion } from "./lib/models.js";
import { buildViewUrl, getCurrentRoute, navigateToView } from "./lib/route.js";
import { getToken, serverInfo, setToken, signInFromLink } from "./lib/session.js";
import { renderMonitoringView } from "./live/view.js";
import { renderReportView } from "./report/view.js";
import { renderSettingsView } from "./settings/view.js";
import { renderTrainView } from "./train/view.js";
import { renderTryView } from "./try/view.js";
import { closeDialogs, showSignInDialog } from "./ui/dialogs.js";
import { mainElement, renderNavbar } from "./ui/navbar.js";
import {
  createButton,
  createEmptyState,
  createErrorNotice,
  createField,
  createLinkButton,
  createNotice,
  createSelect,
  showToast,
} from "./ui/widgets.js";
import { renderVersionsView } from "./versions/view.js";

const VIEW_RENDERERS = {
  try: renderTryView,
  train: renderTrainView,
  label: renderLabelView,
  examples: renderExamplesView,
  report: renderReportView,
  versions: renderVersionsView,
  live: renderMonitoringView,
  settings: renderSettingsView,
};
/** These views do not display the active version, and rendering them again would discard the user's input. */
const VERSION_INDEPENDENT_VIEWS = ["label", "examples", "settings"];
const CALLER_POLL_INTERVAL_MS = 2000;

/** @typedef {keyof typeof VIEW_RENDERERS} ViewName */

let viewAbortController = new AbortController();

async function renderPage() {
  viewAbortController.abort();
  viewAbortController = new AbortController();
  const { signal } = viewAbortController;
  signInFromLink();
  const { view: requestedView, query } = getCurrentRoute();
  const isViewAvailable = serverInfo.has_admin_routes && Object.hasOwn(VIEW_RENDERERS, requestedView);
  const view = /** @type {ViewName} */ (isViewAvailable ? requestedView : "try");
  // Each arrow key press in a <select> renders the page again, so the focus must be restored afterwards.
  const focusedSelectLabel = document.activeElement instanceof HTMLSelectElement && document.activeElement.ariaLabel;
  // The previous view is disabled while the next one loads, because its buttons would act on stale data.
  mainElement.inert = true;
  closeDialogs();

  /** @type {Child} */
  let content;
  /** @type {Child} */
  let modelPicker;
  try {
    const context = await loadViewContext(query, signal);
    modelPicker = createModelPicker(view, context);
    watchServerState(view, context);
    content = renderAccessError(view, context) ?? (await VIEW_RENDERERS[view](context));
  } catch (error) {
    content = createEmptyState(
      "This view could not be loaded",
      null,
      createErrorNotice(error),
      createButton("Try again", renderPage),
      query.size > 0 && createLinkButton("Go to the home page", buildViewUrl("try")),
    );
  }
  if (signal.aborted) return;

  renderNavbar(view, { modelName: query.get("model"), modelPicker, onSessionChange: renderPage });
  setChildren(mainElement, content);
  mainElement.inert = false;
  restoreFocus(view, focusedSelectLabel);
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @returns {Promise<ViewContext>}
 */
async function loadViewContext(query, signal) {
  const caller = await authenticateCaller(signal);
  /** @type {ModelSummary[]} */
  const models =
    caller.role === "admin" && serverInfo.has_admin_routes
      ? (await fetchJson("GET", "/models", { signal })).models
      : [];
  const modelNames = listModelNames(caller, models);
  const modelName = query.get("model") ?? (modelNames.includes("default") ? undefined : modelNames[0]) ?? "default";
  const model = models.find(({ name }) => name === modelName);
  return { modelName, model, models, caller, query, signal, refreshView: renderPage };
}

/**
 * @param {Caller} caller
 * @param {ModelSummary[]} models
 */
function listModelNames(caller, models) {
  return [...new Set([...caller.models, ...models].map((model) => model.name))].sort();
}

/**
 * @param {ViewName} view
 * @param {ViewContext} context
 */
function createModelPicker(view, { modelName, models, caller }) {
  const options = [...new Set([...listModelNames(caller, models), modelName])].map((name) => ({
    value: name,
    text: name,
  }));
  return (
    options.length > 1 &&
    createField(
      "Model",
      createSelect("Model", options, modelName, (selectedName) => navigateToView(view, { model: selectedName })),
    )
  );
}

/**
 * @param {ViewName} view
 * @param {string | null | false} focusedSelectLabel The ARIA label of the <select> that had the focus.
 */
function restoreFocus(view, focusedSelectLabel) {
  const matchingSelect = [...document.querySelectorAll("select")].find(
    (select) => select.ariaLabel === focusedSelectLabel,
  );
  const textArea = view === "try" && matchMedia("(pointer: fine)").matches && mainElement.querySelector("textarea");
  (matchingSelect || textArea || mainElement).focus({ preventScroll: true });
}

/**
 * Fetches the caller's role, and clears the session's token if the server rejects it.
 * @param {AbortSignal} signal
 */
async function authenticateCaller(signal) {
  const caller = await fetchCaller({ signal });
  if (getToken() && !caller.role) {
    setToken(null);
    showToast(createNotice("warning", "The token is invalid or has been revoked. Sign in again."));
  }
  return caller;
}

/**
 * Renders the page again when another client activates a version or revokes the caller's key.
 * @param {ViewName} view
 * @param {ViewContext} context
 */
function watchServerState(view, { modelName, caller, signal }) {
  /** @param {Caller} callerState */
  const getStateKey = ({ role, models }) =>
    [role, !VERSION_INDEPENDENT_VIEWS.includes(view) && models.find(({ name }) => name === modelName)?.version].join();
  pollUntilAborted(CALLER_POLL_INTERVAL_MS, signal, async () => {
    const latestCaller = await fetchCaller({ signal }).catch(() => caller);
    if (!signal.aborted && getStateKey(latestCaller) !== getStateKey(caller) && !document.querySelector("dialog"))
      renderPage();
  });
}

/**
 * Returns an error page if the caller is unauthorized or the requested version does not exist.
 * @param {ViewName} view
 * @param {ViewContext} context
 */
function renderAccessError(view, { modelName, model, caller, query }) {
  if (view === "try" ? serverInfo.needs_prediction_key && !caller.role : caller.role !== "admin") {
    const reason =
      view === "try" ? "This server requires a prediction key." : "This view requires the admin token or an admin key.";
    return createEmptyState(
      "Sign in to continue",
      reason,
      createButton("Sign in", async () => (await showSignInDialog()) && renderPage(), "primary"),
    );
  }
  const requestedVersion = query.get("version");
  if (requestedVersion && caller.role === "admin" && !findVersion(model, Number(requestedVersion))) {
    return createEmptyState(
      `“${modelName}” has no version ${requestedVersion}`,
      "The version may have been deleted.",
      createLinkButton("Go to the active version", buildViewUrl(view, { model: modelName }), "primary"),
      createLinkButton("See all versions", buildViewUrl("versions", { model: modelName })),
    );
  }
}

addEventListener("hashchange", async () => {
  await renderPage();
  scrollTo(0, 0);
});
await renderPage();
