// The Try it view, which requests a prediction and its explanation on every keystroke.

import { createSignalFactory, fetchJson, fetchPrediction, getVersionPath, sendJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatTarget } from "../lib/examples.js";
import { findVersion } from "../lib/models.js";
import { buildViewUrl, getSelectedVersion, navigateToView } from "../lib/route.js";
import { createStoredValue, serverInfo } from "../lib/session.js";
import { createSnippetPanel } from "../ui/snippet-panel.js";
import { promptForTarget } from "../ui/target-picker.js";
import { createUntrainedState, createVersionPicker } from "../ui/versions.js";
import {
  createButton,
  createCard,
  createEmptyState,
  createErrorNotice,
  createNotice,
  createPageHeader,
  createTruncatedText,
  showToast,
} from "../ui/widgets.js";
import { createExplanationCard } from "./explanation.js";
import { createInputForm } from "./inputs.js";
import { createPredictionPanel, rankLabels } from "./prediction.js";

const MAX_HIGHLIGHTED_TERMS = 60;
const STARTER_SAMPLE_TEXTS = [
  "The tracking page shows an error, and my parcel is a week late. Can I get a refund?",
  "You charged my card twice, can I have a refund?",
  "I can't log in since I changed my phone",
];

/** @param {ViewContext} context */
export async function renderTryView(context) {
  const { modelName, model, caller, signal } = context;
  const version = getSelectedVersion(context);
  const versionInfo = findVersion(model, version);
  const activeModel = caller.models.find(({ name }) => name === modelName);
  const modelSelector = {
    model: modelName === "default" ? undefined : modelName,
    version: version === activeModel?.version ? undefined : version,
  };
  if (!activeModel && !versionInfo) return renderModelUnavailable(context);
  const isStarterModel = activeModel?.version === 0 && !versionInfo;
  const sampleInputs = isStarterModel
    ? STARTER_SAMPLE_TEXTS.map((text) => ({ text }))
    : await fetchSampleInputs(context, version);
  /** @type {ReturnType<typeof createStoredValue<FieldValues>>} */
  const draftStore = createStoredValue(`draft-${modelName}`);

  /**
   * The label whose explanation the user requested. It is reset when the text changes.
   * @type {string | undefined}
   */
  let labelToExplain;
  /** @type {Prediction | undefined} */
  let prediction;
  const createRequestSignal = createSignalFactory(signal);
  const inputForm = createInputForm(versionInfo ?? activeModel, draftStore.get() ?? sampleInputs[0] ?? {}, () => {
    labelToExplain = undefined;
    draftStore.set(inputForm.getValues());
    updatePrediction();
  });
  const predictionPanel = createPredictionPanel((label) => {
    labelToExplain = label === labelToExplain ? undefined : label;
    updatePrediction();
  }, versionInfo?.metrics?.mae);
  const canSendFeedback =
    serverInfo.has_admin_routes && !isStarterModel && (caller.role === "admin" || caller.role === "teach");
  const correctionButton = createButton(
    "Correct…",
    () => prediction && promptForCorrection(modelName, inputForm, prediction),
    "plain",
  );
  const legendContainer = createElement("div", { class: "legend" });
  const errorContainer = createElement("div");
  const explanationContainer = createElement("div");
  const loadingIndicator = createElement("span", { class: "loading-indicator text-muted" }, "Waiting for the server…");
  const resultContainer = createElement(
    "div",
    { class: "stack async-content" },
    createCard(
      { title: "Prediction", actions: [loadingIndicator, canSendFeedback && correctionButton] },
      predictionPanel.element,
    ),
    explanationContainer,
  );
  const snippetPanel = createSnippetPanel();

  async function updatePrediction() {
    const values = inputForm.getValues();
    const request = { ...inputForm.getModelInput(), ...modelSelector, explain: labelToExplain };
    const requestSignal = createRequestSignal();
    snippetPanel.setRequest({
      method: "POST",
      path: "/predict",
      tokenVariable: serverInfo.needs_prediction_key || activeModel?.closed ? "TERMWISE_PREDICTION_KEY" : undefined,
      body: JSON.stringify(request),
      mediaType: "application/json",
    });
    prediction = undefined;
    resultContainer.ariaBusy = "true";
    try {
      if (joinFieldValues(values).trim())
        prediction = await fetchPrediction(
          { ...request, top_terms: MAX_HIGHLIGHTED_TERMS, offsets: "utf16" },
          requestSignal,
        );
      setChildren(errorContainer);
    } catch (error) {
      if (requestSignal.aborted) return;
      // The request may have failed because a newly promoted version does not have `labelToExplain`.
      labelToExplain = undefined;
      setChildren(errorContainer, createErrorNotice(error));
    }
    if (requestSignal.aborted) return;
    resultContainer.ariaBusy = null;
    correctionButton.disabled = !prediction;
    inputForm.highlightTerms(values, prediction?.terms ?? []);
    predictionPanel.setPrediction(prediction);
    setChildren(explanationContainer, prediction?.terms && createExplanationCard(prediction));
    setChildren(legendContainer, prediction?.terms && renderLegend(prediction.explained));
  }
  updatePrediction();

  /** @param {FieldValues} values */
  const createSampleChip = (values) =>
    createElement(
      "button",
      { type: "button", class: "chip", onclick: () => inputForm.setValues(values) },
      createTruncatedText(joinFieldValues(values)),
    );

  return [
    createPageHeader(
      "Try it",
      "See the model's prediction, and which words contributed to it.",
      model &&
        versionInfo &&
        createVersionPicker("Version", model, version, (selectedVersion) =>
          navigateToView("try", { model: modelName, version: selectedVersion }),
        ),
    ),
    isStarterModel &&
      createNotice(
        "info",
        "This is the built-in starter model. It classifies support messages, and its training examples are ",
        "model-written and model-labelled. ",
        createElement("a", { href: buildViewUrl("train") }, "Train on your own file"),
        " to replace it.",
      ),
    errorContainer,
    createElement(
      "div",
      { class: "try-layout" },
      createElement(
        "div",
        { class: "stack" },
        createCard(
          { title: "Text", actions: legendContainer },
          inputForm.element,
          createElement("div", { class: "chips" }, sampleInputs.map(createSampleChip)),
        ),
        createCard({ title: "Request", description: "The same request, for your own code." }, snippetPanel.element),
      ),
      resultContainer,
    ),
  ];
}

/**
 * Prompts for the correct target of the current input, and submits it as feedback.
 * @param {string} modelName
 * @param {ReturnType<typeof createInputForm>} inputForm
 * @param {Prediction} prediction
 */
async function promptForCorrection(modelName, inputForm, prediction) {
  const task = prediction.value != null ? "regression" : prediction.labels ? "multilabel" : "classification";
  const labels = rankLabels(prediction).map(({ label }) => label);
  const initialTarget = {
    probabilities: prediction.probabilities,
    value: prediction.value,
    labels: prediction.labels?.filter((label) => labels.includes(label)),
  };
  const savedTarget = await promptForTarget(
    joinFieldValues(inputForm.getValues()),
    { task, labels },
    initialTarget,
    (target) => sendJson("POST", "/feedback", { model: modelName, ...inputForm.getModelInput(), ...target }),
  );
  if (savedTarget)
    showToast(
      createNotice(
        "info",
        `Saved as “${formatTarget(savedTarget)}”. The correction takes effect when the model is retrained.`,
      ),
    );
}

/** @param {ViewContext} context */
function renderModelUnavailable({ modelName, caller }) {
  if (caller.role === "admin") return createUntrainedState(modelName);
  const hint = caller.models.length > 0 ? " Select another model above." : " Sign in to continue.";
  return createEmptyState(`The model “${modelName}” is not available`, [
    "It is not trained yet, or it requires an API key.",
    hint,
  ]);
}

/** @param {FieldValues} values */
const joinFieldValues = (values) => Object.values(values).filter(Boolean).join(" · ");

/** @param {string | null | undefined} explainedLabel Null or undefined for a regression model. */
const renderLegend = (explainedLabel) =>
  explainedLabel == null
    ? [
        createElement("mark", { class: "positive" }, "raises"),
        createElement("mark", { class: "negative" }, "lowers"),
        "the value",
      ]
    : [
        createElement("mark", { class: "positive" }, "for"),
        createElement("mark", { class: "negative" }, "against"),
        createTruncatedText(explainedLabel),
      ];

/**
 * Returns up to three sample rows of the corpus that `version` was trained on.
 * @param {ViewContext} context
 * @param {number | undefined} version
 */
async function fetchSampleInputs({ modelName, model, signal }, version) {
  if (!model || !version) return [];
  /** @type {VersionDetail} */
  const { corpus } = await fetchJson("GET", getVersionPath(modelName, version), { signal });
  return (corpus?.sample ?? []).slice(0, 3).map((row) => row.record ?? { text: row.text });
}
