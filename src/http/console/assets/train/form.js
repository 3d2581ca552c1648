// The form that uploads the selected file and starts a training job. Its state persists across navigation
// between views.

import { appendQuery, createFileFormData, createSignalFactory, fetchJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatBytes } from "../lib/format.js";
import { buildViewUrl, getCurrentRoute, navigateToView } from "../lib/route.js";
import { describeModelStatus } from "../ui/versions.js";
import {
  buildSelectOptions,
  createButton,
  createCard,
  createErrorNotice,
  createField,
  createHint,
  createModelNameInput,
  createNotice,
  createSelect,
  showToast,
} from "../ui/widgets.js";
import { createImportOptionsEditor } from "./import-options.js";

const ALGORITHM_NAMES = {
  auto: "Automatic",
  logistic: "Logistic regression",
  svm: "Support vector machine",
  naive_bayes: "Naive Bayes",
  naive_bayes_ir: "Naive Bayes, IR weighting",
  linear: "Linear regression",
};

/**
 * @param {ViewContext} initialContext
 * @param {File} file
 * @param {() => unknown} onDiscard
 */
export function createTrainingForm(initialContext, file, onDiscard) {
  let context = initialContext;
  /**
   * An empty option takes the server's default, or the active version's value if rows are being added.
   * @type {Record<string, string>}
   */
  const trainingOptions = {};
  /** @type {string | undefined} */
  let lastJobId;
  const createRequestSignal = createSignalFactory(new AbortController().signal);
  const progressBar = createElement("progress", { "aria-label": "Upload" });
  const submitButton = createElement("button", { class: "button primary" }, "Train");
  const modelNameInput = createModelNameInput(context.modelName);
  const modelStatusHint = createHint();
  const errorContainer = createElement("div");

  /** @param {Record<string, string>} options */
  async function uploadFile(options) {
    const signal = createRequestSignal();
    /**
     * The progress bar becomes indeterminate after the upload, because the server does not report parsing progress.
     * @param {number} fraction
     */
    const onUploadProgress = (fraction) =>
      fraction < 1 ? (progressBar.value = fraction) : progressBar.removeAttribute("value");
    progressBar.classList.remove("idle");
    setChildren(errorContainer);
    try {
      return await fetchJson("POST", appendQuery("/train", options), {
        body: createFileFormData(file),
        signal,
        onUploadProgress,
      });
    } finally {
      if (!signal.aborted) progressBar.classList.add("idle");
    }
  }
  const importEditor = createImportOptionsEditor(
    file,
    async (options) => (await uploadFile({ ...options, dry_run: "true", model: context.modelName })).corpus,
    (isValid) => (submitButton.disabled = !isValid),
  );

  const modeOptions = buildSelectOptions({ "": "Replace the uploaded rows", add: "Add to the existing rows" });
  const modeField = createField(
    "Import mode",
    createSelect("Import mode", modeOptions, "", (mode) => importEditor.setOption("mode", mode)),
  );
  function renderModelStatus() {
    modeField.hidden = !context.models.some(({ name }) => name === modelNameInput.value);
    setChildren(modelStatusHint, describeModelStatus(context.models, modelNameInput.value));
  }
  modelNameInput.addEventListener("input", renderModelStatus);

  /** @param {SubmitEvent} event */
  async function handleSubmit(event) {
    event.preventDefault();
    // The form is disabled during the upload, because a request that is aborted late still starts a job.
    fieldset.disabled = true;
    try {
      /** @type {Job} */
      const { id: jobId, model: modelName } = await uploadFile({
        ...importEditor.getOptions(),
        ...trainingOptions,
        model: modelNameInput.value,
      });
      lastJobId = jobId;
      const routeParameters = { model: modelName, job: jobId };
      if (getCurrentRoute().view === "train") navigateToView("train", routeParameters);
      else
        showToast(
          createNotice(
            "info",
            `“${modelName}” is training. `,
            createElement("a", { href: buildViewUrl("train", routeParameters) }, "View progress"),
          ),
        );
    } catch (error) {
      setChildren(errorContainer, createErrorNotice(error));
      if (!errorContainer.isConnected) showToast(createErrorNotice(error));
    }
    fieldset.disabled = false;
  }

  /**
   * @param {string} label
   * @param {string} optionName
   * @param {Record<string, string>} textsByValue The first entry is the server's default, so it is not sent.
   */
  function createOptionField(label, optionName, textsByValue) {
    const options = buildSelectOptions(textsByValue).map(({ value, text }, index) => ({
      value: index === 0 ? "" : value,
      text,
    }));
    return createField(
      label,
      createSelect(label, options, "", (value) => (trainingOptions[optionName] = value)),
    );
  }
  const advancedOptions = createElement(
    "details",
    {},
    createElement("summary", {}, "More options"),
    createElement(
      "div",
      { class: "fields" },
      importEditor.optionFields,
      createOptionField("Algorithm", "algorithm", ALGORITHM_NAMES),
      createOptionField("Hyperparameter search", "search", { true: "On", false: "Off (faster)" }),
      createOptionField("Transfer learning", "pretrained", {
        auto: "Automatic",
        words: "Word vectors",
        none: "None",
      }),
    ),
  );
  const form = createElement(
    "form",
    { class: "fields train-form", onsubmit: handleSubmit },
    createField("Model name", modelNameInput),
    modeField,
    createOptionField("Activate", "activate", {
      auto: "Unless clearly worse",
      always: "Always",
      never: "Manually",
    }),
    submitButton,
  );
  const fieldset = createElement(
    "fieldset",
    { class: "stack" },
    createCard(
      {
        title: file.name,
        description: formatBytes(file.size),
        actions: createButton("Choose another file", onDiscard, "plain"),
      },
      progressBar,
      importEditor.element,
      advancedOptions,
      form,
      modelStatusHint,
      errorContainer,
    ),
    importEditor.previewContainer,
  );
  importEditor.refreshPreview();

  return {
    getLastJobId: () => lastJobId,
    /** @param {ViewContext} newContext */
    renderForm(newContext) {
      if (newContext.modelName !== context.modelName && !fieldset.disabled) modelNameInput.value = newContext.modelName;
      context = newContext;
      renderModelStatus();
      return fieldset;
    },
  };
}
