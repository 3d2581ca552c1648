// Controls for entering the ground truth of a text: one label, several labels or a numeric value.

import { createElement, setChildren } from "../lib/dom.js";
import { getTargetLabels } from "../lib/examples.js";
import { formatCount, formatPercent } from "../lib/format.js";
import { showFormDialog } from "./dialogs.js";
import { createLabelFilter, normalizeLabel } from "./table.js";
import { createExcerpt, createField, createHint, createLabelName } from "./widgets.js";

/** Each visible label has one of the digit keys 1 to 9 as its shortcut. */
const MAX_VISIBLE_LABELS = 9;

/**
 * @typedef {object} TargetPicker
 * @property {HTMLElement} element
 * @property {HTMLInputElement} input
 * @property {() => Target | undefined} getTarget
 * @property {(index: number) => void} selectOption
 */

/** @typedef {Target & {probabilities?: Record<string, number>}} InitialTarget */

/**
 * @param {OutputSchema} schema
 * @param {InitialTarget} initialTarget
 * @param {() => void} onComplete Called when the user has entered a complete target.
 * @returns {TargetPicker}
 */
export const createTargetPicker = (schema, initialTarget, onComplete) =>
  schema.task === "regression"
    ? createValuePicker(initialTarget, onComplete)
    : createLabelPicker(schema, initialTarget, onComplete);

/**
 * @param {HTMLInputElement} input
 * @param {() => void} listener
 */
function addEnterKeyListener(input, listener) {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    listener();
  });
}

/**
 * @param {Target} initialTarget
 * @param {() => void} onComplete
 * @returns {TargetPicker}
 */
function createValuePicker({ value }, onComplete) {
  const input = createElement("input", {
    type: "number",
    step: "any",
    value: value == null ? "" : Number(value.toPrecision(6)),
  });
  addEnterKeyListener(input, onComplete);
  const getTarget = () => (input.value ? { value: input.valueAsNumber } : undefined);
  return { element: createField("Value", input), input, getTarget, selectOption: () => {} };
}

/** @type {typeof createTargetPicker} */
function createLabelPicker({ task, labels }, initialTarget, onComplete) {
  const { probabilities } = initialTarget;
  const selectedLabels = new Set(getTargetLabels(initialTarget));
  const allLabels = [...new Set([...labels, ...selectedLabels])];
  /** @param {string} label */
  const getProbability = (label) =>
    probabilities && Object.hasOwn(probabilities, label) ? probabilities[label] : undefined;
  // If all labels are visible, their order is fixed, so that each label has the same shortcut for every text.
  if (allLabels.length > MAX_VISIBLE_LABELS) {
    allLabels.sort(
      (a, b) =>
        Number(selectedLabels.has(b)) - Number(selectedLabels.has(a)) ||
        (getProbability(b) ?? 0) - (getProbability(a) ?? 0),
    );
  }
  const optionList = createElement("div", { class: "label-options" });
  /** @type {string[]} */
  let visibleLabels = [];
  const input = createLabelFilter(renderOptions);
  input.placeholder =
    allLabels.length > MAX_VISIBLE_LABELS
      ? `Search ${formatCount(allLabels.length)} labels, or enter a new one`
      : "Or enter a new label";

  /** @param {LabelPredicate} matchesFilter */
  function renderOptions(matchesFilter = () => true) {
    const query = input.value.trim();
    const exactMatches = query ? allLabels.filter((label) => normalizeLabel(label) === normalizeLabel(query)) : [];
    const matchingLabels = [...new Set([...exactMatches, ...allLabels.filter(matchesFilter)])];
    visibleLabels = matchingLabels.slice(0, Math.max(MAX_VISIBLE_LABELS, selectedLabels.size));
    if (query && exactMatches.length === 0) visibleLabels.push(query);
    const optionButtons = visibleLabels.map((label, index) => {
      const probability = getProbability(label);
      return createElement(
        "button",
        { type: "button", "aria-pressed": selectedLabels.has(label), onclick: () => selectOption(index) },
        !query && index < MAX_VISIBLE_LABELS && createElement("kbd", { "aria-hidden": true }, index + 1),
        !allLabels.includes(label) && createElement("span", { class: "text-muted" }, "New label"),
        createLabelName(label),
        probability != null && createElement("span", { class: "numeric text-muted" }, formatPercent(probability)),
      );
    });
    setChildren(optionList, optionButtons, visibleLabels.length === 0 && createHint("There are no labels yet."));
  }

  /**
   * Selects the visible label at `index`, or toggles it in a multi-label task.
   * @param {number} index
   */
  function selectOption(index) {
    const label = visibleLabels[index];
    if (label == null) return;
    if (!allLabels.includes(label)) allLabels.unshift(label);
    if (task !== "multilabel") selectedLabels.clear();
    if (!selectedLabels.delete(label)) selectedLabels.add(label);
    if (input.value && allLabels.length > MAX_VISIBLE_LABELS)
      allLabels.unshift(...allLabels.splice(allLabels.indexOf(label), 1));
    input.value = "";
    renderOptions();
    if (task !== "multilabel") onComplete();
  }
  addEnterKeyListener(input, () => (input.value.trim() ? selectOption(0) : onComplete()));
  renderOptions();

  const getTarget = () =>
    task === "multilabel" ? { labels: [...selectedLabels] } : [...selectedLabels].map((label) => ({ label }))[0];
  return { element: createElement("div", { class: "stack" }, optionList, input), input, getTarget, selectOption };
}

/**
 * Prompts for the ground truth of `text`. Resolves to the target after `saveTarget` succeeds, or to undefined if the
 * user cancels.
 * @param {string} text
 * @param {OutputSchema} schema
 * @param {InitialTarget} initialTarget
 * @param {(target: Target) => Promise<unknown>} saveTarget
 */
export async function promptForTarget(text, schema, initialTarget, saveTarget) {
  const picker = createTargetPicker(schema, initialTarget, () => picker.input.form?.requestSubmit());
  const onSubmit = () => {
    const target = picker.getTarget();
    if (!target) throw new Error(schema.task === "regression" ? "Enter a number." : "Select a label.");
    return saveTarget(target);
  };
  const title = schema.task === "regression" ? "Set the correct value" : "Set the correct label";
  const isSaved = await showFormDialog(title, [createExcerpt(text), picker.element], { submitLabel: "Save", onSubmit });
  return isSaved ? picker.getTarget() : undefined;
}
