// Form controls for settings: numeric inputs, and list editors for rules and base rates.

import { createElement } from "../lib/dom.js";
import { buildSelectOptions, createButton, createDatalist, createField, createSelect } from "../ui/widgets.js";

/**
 * @param {number | null | undefined} value
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export const createNumberInput = (value, attributes) =>
  createElement("input", {
    type: "number",
    min: 0,
    step: "any",
    value: value == null ? "" : roundFloatError(value),
    ...attributes,
  });

/**
 * Creates an input that displays `fraction` as a percentage.
 * @param {number | null | undefined} fraction
 * @param {import("../lib/dom.js").Attributes} attributes
 */
export const createPercentInput = (fraction, attributes) =>
  createNumberInput(fraction == null ? null : 100 * fraction, { max: 100, "data-percent": true, ...attributes });

/**
 * Returns undefined for an empty input, and converts a percentage to a fraction.
 * @param {HTMLInputElement} input
 */
export const readNumberInput = (input) =>
  input.value ? roundFloatError(input.valueAsNumber / ("percent" in input.dataset ? 100 : 1)) : undefined;

/**
 * Rounds `value` to 12 significant digits, which removes floating-point error from percentage conversions.
 * @param {number} value
 */
const roundFloatError = (value) => Number(value.toPrecision(12));

/**
 * Creates a list whose rows can be added, removed and, if `isOrdered` is set, moved up.
 * @template Item
 * @param {Item[]} items
 * @param {{addButtonLabel: string, defaultItem: Item, isOrdered?: boolean}} options
 * @param {(item: Item) => {fields: Child, readItem: () => Item}} createItemEditor
 */
function createListEditor(items, { addButtonLabel, defaultItem, isOrdered }, createItemEditor) {
  const list = createElement("ol", { class: "stack list-editor" });
  /** @type {Map<Element, () => Item>} */
  const readersByRow = new Map();
  /** @param {Item} item */
  function appendRow(item) {
    const { fields, readItem } = createItemEditor(item);
    /** @type {HTMLElement} */
    const row = createElement(
      "li",
      { class: "fields" },
      fields,
      createElement(
        "div",
        { class: "row actions" },
        isOrdered && createButton("Move up", () => row.previousElementSibling?.before(row), "plain"),
        createButton("Remove", () => row.remove(), "plain danger"),
      ),
    );
    readersByRow.set(list.appendChild(row), readItem);
    return row;
  }
  items.forEach(appendRow);
  const addButton = createButton(addButtonLabel, () => appendRow(defaultItem).querySelector("input")?.focus());
  return {
    element: [list, createElement("div", {}, addButton)],
    getItems: () => [...list.children].flatMap((row) => readersByRow.get(row) ?? []).map((readItem) => readItem()),
  };
}

/**
 * @param {string} value
 * @param {string[]} labels
 */
function createLabelField(value, labels) {
  const input = createElement("input", { value, required: true });
  // The datalist is created on first focus, because one datalist of all labels per row would be slow to render.
  input.addEventListener("focus", () => input.after(createDatalist(input, labels)), { once: true });
  return { input, element: createField("Label", input) };
}

/**
 * @param {LabelRule[]} rules
 * @param {string[]} labels
 */
export function createRulesEditor(rules, labels) {
  /** @type {LabelRule} */
  const defaultItem = { name: "", label: "" };
  const listOptions = { addButtonLabel: "Add a rule", defaultItem, isOrdered: true };
  const { element, getItems } = createListEditor(rules, listOptions, (rule) => {
    const nameInput = createElement("input", { value: rule.name, required: true });
    const matchTypeOptions = buildSelectOptions({ words: "Any of these words", pattern: "A regular expression" });
    const matchTypeSelect = createSelect("Matches", matchTypeOptions, rule.pattern ? "pattern" : "words");
    const initialCondition = rule.pattern ?? rule.words?.join(", ") ?? "";
    const conditionInput = createElement("input", {
      value: initialCondition,
      required: true,
      placeholder: "refund, money back",
    });
    const labelField = createLabelField(rule.label, labels);
    // An unedited word list is not parsed again, because a phrase that was set through the API may contain a comma.
    const readWords = () =>
      (conditionInput.value === initialCondition && rule.words) ||
      conditionInput.value
        .split(",")
        .map((word) => word.trim())
        .filter(Boolean);
    return {
      fields: [
        createField("Name", nameInput),
        createField("Matches", matchTypeSelect),
        createField("Words or expression", conditionInput),
        labelField.element,
      ],
      readItem: () => ({
        name: nameInput.value,
        label: labelField.input.value,
        ...(matchTypeSelect.value === "words" ? { words: readWords() } : { pattern: conditionInput.value }),
      }),
    };
  });
  return { element, getValue: () => (getItems().length > 0 ? getItems() : undefined) };
}

/**
 * @param {Record<string, number>} baseRates
 * @param {string[]} labels
 */
export function createBaseRatesEditor(baseRates, labels) {
  const items = Object.entries(baseRates).map(([label, rate]) => ({ label, rate }));
  const listOptions = { addButtonLabel: "Add a base rate", defaultItem: { label: "", rate: 0.01 } };
  const { element, getItems } = createListEditor(items, listOptions, ({ label, rate }) => {
    const labelField = createLabelField(label, labels);
    const rateInput = createPercentInput(rate, { required: true });
    return {
      fields: [labelField.element, createField("% of texts", rateInput)],
      readItem: () => ({ label: labelField.input.value, rate: /** @type {number} */ (readNumberInput(rateInput)) }),
    };
  });
  return {
    element,
    getValue: () =>
      getItems().length > 0 ? Object.fromEntries(getItems().map(({ label, rate }) => [label, rate])) : undefined,
  };
}
