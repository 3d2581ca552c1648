// The form that imports unlabelled texts and defines the initial label names.

import { ApiError, appendQuery, createFileFormData, fetchJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { getExamplesPath } from "../lib/examples.js";
import { formatQuantity } from "../lib/format.js";
import { navigateToView } from "../lib/route.js";
import { createStoredValue } from "../lib/session.js";
import { createFileErrorNotice, getAmbiguousOption } from "../ui/file-errors.js";
import { describeModelStatus } from "../ui/versions.js";
import {
  createCard,
  createField,
  createHint,
  createModelNameInput,
  createNotice,
  createSelect,
  showToast,
} from "../ui/widgets.js";

/**
 * Label names are stored in the browser, because the server stores a label only after an example uses it.
 * @param {string} modelName
 * @returns {ReturnType<typeof createStoredValue<string[]>>}
 */
export const getLabelNameStore = (modelName) => createStoredValue(`labels-${modelName}`, localStorage);

/**
 * Splits `text` at newlines, or at commas if it has only one line.
 * @param {string} text
 */
function parseLabelNames(text) {
  const separator = text.trim().includes("\n") ? "\n" : ",";
  return text
    .split(separator)
    .map((name) => name.trim())
    .filter(Boolean);
}

/**
 * @param {ViewContext} context
 * @param {string} title
 */
export function createImportCard({ modelName, models, query, refreshView }, title) {
  const fileInput = createElement("input", { type: "file", required: true });
  const modelNameInput = createModelNameInput(modelName);
  const labelNamesInput = createElement(
    "textarea",
    { rows: 4, placeholder: "billing\nshipping\nlogin" },
    getLabelNameStore(modelName).get()?.join("\n"),
  );
  const modelStatusHint = createHint(describeModelStatus(models, modelName));
  const errorContainer = createElement("div", { class: "stack" });
  /**
   * The options that the user selected to resolve `ambiguous_corpus` errors.
   * @type {Record<string, string>}
   */
  let importOptions = {};
  modelNameInput.addEventListener("input", () =>
    setChildren(modelStatusHint, describeModelStatus(models, modelNameInput.value)),
  );
  fileInput.addEventListener("change", () => {
    importOptions = {};
    setChildren(errorContainer);
  });

  /** @param {SubmitEvent} event */
  async function handleSubmit(event) {
    event.preventDefault();
    const [file] = fileInput.files ?? [];
    const targetModelName = modelNameInput.value;
    fieldset.disabled = true;
    try {
      const path = appendQuery(getExamplesPath(targetModelName), { ...importOptions, labelled: "false" });
      /** @type {AddExamplesResponse} */
      const { stored: storedCount } = await fetchJson("POST", path, { body: createFileFormData(file) });
      getLabelNameStore(targetModelName).set(parseLabelNames(labelNamesInput.value));
      showToast(createNotice("info", `Added ${formatQuantity(storedCount, "text")} to “${targetModelName}”.`));
      await (targetModelName === modelName && !query.has("add")
        ? refreshView()
        : navigateToView("label", { model: targetModelName }));
    } catch (error) {
      const optionName = getAmbiguousOption(error);
      const candidates = error instanceof ApiError ? error.candidates : [];
      setChildren(
        errorContainer,
        optionName && candidates.length > 0
          ? createCandidateField(optionName, candidates)
          : createFileErrorNotice(file, error),
      );
    }
    fieldset.disabled = false;
  }

  /**
   * @param {string} optionName
   * @param {Column[]} candidates
   */
  function createCandidateField(optionName, candidates) {
    const prompt = `Which ${optionName === "sheet" ? "sheet" : "column"} contains the texts?`;
    const options = candidates.map(({ name, samples }) => ({ value: name, text: `${name}: ${samples.join(" · ")}` }));
    importOptions[optionName] = candidates[0].name;
    return createField(
      prompt,
      createSelect(prompt, options, undefined, (value) => (importOptions[optionName] = value)),
    );
  }

  const fieldset = createElement(
    "fieldset",
    { class: "stack narrow" },
    createField("File of texts", fileInput),
    createField("Label names (one per line)", labelNamesInput),
    createField("Model name", modelNameInput),
    modelStatusHint,
    errorContainer,
    createElement("div", {}, createElement("button", { class: "button primary" }, "Start labelling")),
  );
  return createCard(
    {
      title,
      description: "Import any format that Train supports, or a file with one text per line. Labels are not required.",
    },
    createElement("form", { onsubmit: handleSubmit }, fieldset),
  );
}
