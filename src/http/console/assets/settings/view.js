// The Settings view: a form that replaces all of a model's settings in one request, and the model's API keys.

import { fetchJson, getModelPath, sendJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { findActiveVersion } from "../lib/models.js";
import { createUntrainedState } from "../ui/versions.js";
import {
  createCard,
  createDatalist,
  createErrorNotice,
  createField,
  createHint,
  createNotice,
  createPageHeader,
  createSelect,
} from "../ui/widgets.js";
import {
  createBaseRatesEditor,
  createNumberInput,
  createPercentInput,
  createRulesEditor,
  readNumberInput,
} from "./editors.js";
import { createApiKeysCard } from "./keys.js";

/**
 * A control that does not apply to the active version stays visible while its setting has a value.
 * @param {boolean} isApplicable
 * @param {unknown} value
 */
const isControlVisible = (isApplicable, value) => isApplicable || value != null;

/** @param {ViewContext} context */
export async function renderSettingsView(context) {
  const { modelName, model, signal } = context;
  const activeVersion = findActiveVersion(model);
  if (!model || !activeVersion) return createUntrainedState(modelName);
  const settingsPath = `${getModelPath(modelName)}/settings`;
  /** @type {ModelSettings} */
  let savedSettings = await fetchJson("GET", settingsPath, { signal });
  const hasLabels = activeVersion.task !== "regression";
  const supportsThreshold = activeVersion.positive_label != null || activeVersion.task === "multilabel";

  const minConfidenceInput = createNumberInput(savedSettings.min_confidence, { max: 1, placeholder: "None" });
  const thresholdInput = createNumberInput(savedSettings.threshold, { max: 1, placeholder: "Model default" });
  const fallbackLabelInput = createElement("input", { value: savedSettings.fallback_label, placeholder: "None" });
  const retrainAfterInput = createNumberInput(savedSettings.retrain_after, { min: 1, step: 1, placeholder: "Never" });
  const collectRateInput = createPercentInput(savedSettings.collect, { placeholder: "0" });
  const canaryTrafficInput = createPercentInput(savedSettings.canary?.share ?? 0.1, { required: true });
  const inactiveVersions = model.versions.filter(({ active }) => !active).toReversed();
  const versionOptions = [
    { value: "", text: "None" },
    ...inactiveVersions.map(({ version }) => ({ value: version, text: `Version ${version}` })),
  ];
  const shadowSelect = createSelect("Shadow", versionOptions, savedSettings.shadow?.version);
  const canarySelect = createSelect("Canary", versionOptions, savedSettings.canary?.version);
  const rulesEditor = createRulesEditor(savedSettings.rules ?? [], activeVersion.labels);
  const baseRatesEditor = createBaseRatesEditor(savedSettings.base_rates ?? {}, activeVersion.labels);
  const statusContainer = createElement("div", { role: "status" });

  /** @returns {ModelSettings} */
  const readForm = () => ({
    min_confidence: readNumberInput(minConfidenceInput),
    threshold: readNumberInput(thresholdInput),
    fallback_label: fallbackLabelInput.value.trim() || undefined,
    base_rates: baseRatesEditor.getValue(),
    rules: rulesEditor.getValue(),
    retrain_after: readNumberInput(retrainAfterInput),
    collect: readNumberInput(collectRateInput),
    shadow: shadowSelect.value ? { version: Number(shadowSelect.value) } : undefined,
    canary: canarySelect.value
      ? { version: Number(canarySelect.value), share: readNumberInput(canaryTrafficInput) ?? 0 }
      : undefined,
  });

  /** @param {SubmitEvent} event */
  async function handleSubmit(event) {
    event.preventDefault();
    const newSettings = readForm();
    try {
      if (JSON.stringify(await fetchJson("GET", settingsPath)) !== JSON.stringify(savedSettings)) {
        throw new Error(
          "The settings were modified after this page loaded. Reload the page to avoid overwriting that change.",
        );
      }
      savedSettings = await sendJson("PUT", settingsPath, newSettings);
      setChildren(
        statusContainer,
        createNotice("info", `Saved. The settings apply to all clients of “${modelName}” within seconds.`),
      );
    } catch (error) {
      setChildren(statusContainer, createErrorNotice(error));
    }
  }

  const confidenceCard =
    isControlVisible(
      hasLabels,
      savedSettings.min_confidence ?? savedSettings.threshold ?? savedSettings.fallback_label,
    ) &&
    createCard(
      {
        title: "Uncertain predictions",
        description: "A prediction below the minimum confidence is uncertain, and gets the fallback label.",
      },
      createElement(
        "div",
        { class: "fields" },
        createField("Minimum confidence", minConfidenceInput),
        createField("Fallback label", fallbackLabelInput),
        createDatalist(fallbackLabelInput, activeVersion.labels),
        isControlVisible(supportsThreshold, savedSettings.threshold) && createField("Threshold", thresholdInput),
      ),
    );
  const rulesCard =
    isControlVisible(hasLabels, savedSettings.rules) &&
    createCard(
      { title: "Rules", description: "The first rule that matches a text sets its label." },
      rulesEditor.element,
    );
  const baseRatesCard =
    isControlVisible(hasLabels, savedSettings.base_rates) &&
    createCard(
      {
        title: "Base rates",
        description: "Set a label's frequency in your traffic if it differs from the training data.",
      },
      baseRatesEditor.element,
    );
  const retrainingCard = createCard(
    { title: "Collection and retraining", description: "Collected texts are stored and queued in the Label view." },
    createElement(
      "div",
      { class: "fields" },
      createField("Collection rate (% of texts)", collectRateInput),
      createField("Retraining threshold (new labels)", retrainAfterInput),
    ),
  );
  const rolloutCard = createCard(
    {
      title: "Rollout",
      description: "A shadow version is only compared. A canary version serves a percentage of the traffic.",
    },
    inactiveVersions.length > 0
      ? createElement(
          "div",
          { class: "fields" },
          createField("Shadow", shadowSelect),
          createField("Canary", canarySelect),
          createField("Canary traffic (%)", canaryTrafficInput),
        )
      : createHint("A rollout requires a second version."),
  );
  const form = createElement(
    "form",
    { class: "stack", onsubmit: handleSubmit, oninput: () => setChildren(statusContainer) },
    confidenceCard,
    rulesCard,
    baseRatesCard,
    createElement("div", { class: "card-grid" }, retrainingCard, rolloutCard),
    createElement(
      "div",
      { class: "row" },
      createElement("button", { class: "button primary" }, "Save settings"),
      statusContainer,
    ),
  );
  return [
    createPageHeader("Settings", "These settings apply to all clients, unless a request overrides them."),
    form,
    await createApiKeysCard(context),
  ];
}
