// Basic UI components that all views share.

import { isAbortError } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";

const MAX_EXCERPT_LENGTH = 1000;
const TOAST_DURATION_MS = 8000;

/**
 * @param {string} title
 * @param {Child} description
 * @param {Child[]} actions
 */
export const createPageHeader = (title, description, ...actions) =>
  createElement(
    "div",
    { class: "page-header" },
    createElement("div", {}, createElement("h1", {}, title), createHint(description)),
    createElement("div", { class: "row" }, actions),
  );

/**
 * @param {{title: string, description?: Child, actions?: Child, isWide?: boolean}} options
 * @param {Child[]} children
 */
export const createCard = ({ title, description, actions, isWide }, ...children) =>
  createElement(
    "section",
    { class: isWide ? "card wide" : "card", "aria-label": title },
    createElement(
      "header",
      {},
      createElement("div", {}, createElement("h2", {}, title), description && createHint(description)),
      actions,
    ),
    children,
  );

/**
 * @param {string} title
 * @param {Child} description
 * @param {Child[]} actions
 */
export const createEmptyState = (title, description, ...actions) =>
  createElement(
    "div",
    { class: "card empty" },
    createElement("h1", {}, title),
    createHint(description),
    createElement("div", { class: "row" }, actions),
  );

/**
 * Maps the name of an API option to the label of its form control.
 * @type {Record<string, string>}
 */
const CONTROL_LABELS_BY_OPTION = {
  text_column: "the Text checkboxes",
  field_columns: "the Category checkboxes",
  label_column: "the Label selection",
  label_separator: "Label separator",
  task: "Task",
  header: "First row",
  sheet: "Sheet",
  algorithm: "Algorithm",
  activate: "Activate",
  min_confidence: "Minimum confidence",
  threshold: "Threshold",
  fallback_label: "Fallback label",
  base_rates: "Base rates",
  rules: "Rules",
  retrain_after: "Retraining threshold",
  collect: "Collection rate",
  shadow: "Shadow",
  canary: "Canary",
};

/**
 * Renders a server message, replacing each API option name with the label of its form control.
 * @param {MessageParts} parts
 */
const renderMessageParts = (parts) =>
  parts.map((part) => {
    if ("text" in part) return part.text;
    const optionName = "option" in part ? part.option : part.setting;
    const controlLabel = CONTROL_LABELS_BY_OPTION[optionName];
    return controlLabel ? createElement("strong", {}, controlLabel) : createElement("code", {}, optionName);
  });

/**
 * @param {"info" | "warning" | "error"} severity
 * @param {Child[]} children
 */
export const createNotice = (severity, ...children) =>
  createElement(
    "div",
    { class: `notice ${severity}`, role: severity === "error" && "alert" },
    createElement("p", {}, children),
  );

/**
 * @param {string[]} warnings
 * @param {CorpusSummary | null} [corpus] Provides the structured form of the warnings that concern the corpus.
 */
export function createWarningNotices(warnings, corpus) {
  const partsByWarning = new Map(corpus?.warning_parts?.map((parts, index) => [corpus.warnings[index], parts]));
  return [...new Set(warnings)].map((text) =>
    createNotice("warning", renderMessageParts(partsByWarning.get(text) ?? [{ text }])),
  );
}

/** @param {unknown} error An exception, a message string, or the `error` field of a job. */
export const createErrorNotice = (error) => createNotice("error", renderErrorMessage(error));

/**
 * Renders the message of `error` with its first letter capitalized.
 * @param {unknown} error
 */
export function renderErrorMessage(error) {
  const { message, parts } = /** @type {Partial<ApiErrorBody>} */ (Object(error));
  const [firstPart, ...remainingParts] = parts ?? [{ text: message ?? String(error) }];
  const capitalizedPart =
    "text" in firstPart ? { text: firstPart.text.charAt(0).toUpperCase() + firstPart.text.slice(1) } : firstPart;
  return renderMessageParts([capitalizedPart, ...remainingParts]);
}

/**
 * @param {string} text
 * @param {"" | "success" | "warning" | "error" | "info"} variant
 */
export const createBadge = (text, variant = "") => createElement("span", { class: `badge ${variant}` }, text);

/**
 * Renders `label` with line wrapping and no truncation, because long labels often differ in only a few characters.
 * @param {string} label
 */
export const createLabelName = (label) =>
  createElement(
    "span",
    { class: "label-name", dir: "auto" },
    label.split(/(?<=[_/.])/).map((segment) => [segment, createElement("wbr")]),
  );

/** @param {string} text */
export function createExcerpt(text) {
  const excerpt = text.slice(0, MAX_EXCERPT_LENGTH);
  return createElement("span", { class: "excerpt", dir: "auto", title: excerpt }, excerpt);
}

/** @param {Record<string, unknown>} record */
export const renderRecord = (record) =>
  createElement(
    "dl",
    { class: "description-list record" },
    Object.entries(record).map(([name, value]) => [
      createElement("dt", {}, name),
      createElement("dd", {}, createExcerpt(String(value))),
    ]),
  );

/** @param {Child[]} children */
export const createHint = (...children) => createElement("p", { class: "text-muted" }, children);

/**
 * Renders user-supplied text truncated to one line, with the full text as a tooltip.
 * @param {string} text
 */
export const createTruncatedText = (text) =>
  createElement("span", { class: "truncated", title: text, dir: "auto" }, text);

/**
 * @param {number} fraction
 * @param {string} variant
 */
export const createBar = (fraction, variant = "") =>
  createElement("span", { class: `bar ${variant}`, "--fraction": fraction, "aria-hidden": true });

/**
 * @param {string} name
 * @param {string} value
 * @param {Child} [caption]
 */
export const createStatistic = (name, value, caption) =>
  createElement(
    "dl",
    { class: "stat" },
    createElement("dt", {}, name),
    createElement("dd", {}, value),
    caption && createElement("dd", { class: "text-muted" }, caption),
  );

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const createField = (label, control) =>
  createElement("label", { class: "field" }, createElement("span", {}, label), control);

let datalistCount = 0;

/**
 * Creates a <datalist> of autocomplete values and links `input` to it. The caller must insert it into the document.
 * @param {HTMLInputElement} input
 * @param {string[]} values
 */
export function createDatalist(input, values) {
  datalistCount += 1;
  const id = `list-${datalistCount}`;
  input.setAttribute("list", id);
  return createElement(
    "datalist",
    { id },
    values.map((value) => createElement("option", { value })),
  );
}

/** @param {string} value */
export const createModelNameInput = (value) =>
  createElement("input", {
    value,
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title: "Up to 64 letters, digits, hyphens, underscores and dots, starting with a letter or digit",
    autocapitalize: "off",
  });

/** @typedef {{value: string | number, text: string}} SelectOption */

/**
 * @param {Record<string, string>} textsByValue
 * @returns {SelectOption[]}
 */
export const buildSelectOptions = (textsByValue) =>
  Object.entries(textsByValue).map(([value, text]) => ({ value, text }));

/**
 * @param {string} ariaLabel
 * @param {SelectOption[]} options
 * @param {string | number | undefined} selectedValue
 * @param {(value: string) => unknown} [onChange]
 */
export function createSelect(ariaLabel, options, selectedValue, onChange) {
  const select = createElement(
    "select",
    { "aria-label": ariaLabel },
    options.map(({ value, text }) => createElement("option", { value, selected: value === selectedValue }, text)),
  );
  select.addEventListener("change", () => onChange?.(select.value));
  return select;
}

/**
 * Creates a button that ignores clicks while `onClick` is running, and displays its errors in a toast.
 * @param {string} text
 * @param {() => unknown} onClick
 * @param {"" | "primary" | "plain" | "danger" | "plain danger"} variant
 */
export function createButton(text, onClick, variant = "") {
  const button = createElement("button", { type: "button", class: `button ${variant}` }, text);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await runWithErrorToast(onClick);
    button.ariaBusy = null;
  });
  return button;
}

/**
 * Runs `action`, and displays any error other than an abort in a toast.
 * @param {() => unknown} action
 */
export async function runWithErrorToast(action) {
  try {
    await action();
  } catch (error) {
    if (!isAbortError(error)) showToast(createErrorNotice(error));
  }
}

/**
 * @param {string} text
 * @param {string} href
 * @param {"" | "primary" | "plain"} variant
 */
export const createLinkButton = (text, href, variant = "") =>
  createElement("a", { class: `button ${variant}`, href }, text);

/**
 * Creates a row of mutually exclusive toggle buttons.
 * @param {string[]} options
 * @param {(option: string) => void} onChange
 */
export function createSegmentedControl(options, onChange, selectedOption = options[0]) {
  const buttons = options.map((option, optionIndex) =>
    createElement(
      "button",
      {
        type: "button",
        "aria-pressed": option === selectedOption,
        onclick: () => {
          buttons.forEach((button, buttonIndex) =>
            button.setAttribute("aria-pressed", String(buttonIndex === optionIndex)),
          );
          onChange(option);
        },
      },
      option,
    ),
  );
  return createElement("div", { class: "segmented-control", role: "group" }, buttons);
}

const toastContainer = document.body.appendChild(createElement("div", { class: "toasts", role: "status" }));

/** @param {HTMLElement} notice */
export function showToast(notice) {
  setChildren(toastContainer, notice);
  setTimeout(() => notice.remove(), TOAST_DURATION_MS);
}
