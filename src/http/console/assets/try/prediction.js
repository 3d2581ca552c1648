// The prediction panel: the predicted target, and a probability bar per label. Clicking a label requests its
// explanation.

import { createElement, setChildren } from "../lib/dom.js";
import { formatTarget } from "../lib/examples.js";
import { formatCount, formatDecimal, formatPercent } from "../lib/format.js";
import { NO_MATCH_MESSAGE, createLabelFilter } from "../ui/table.js";
import { createBadge, createBar, createHint, createLabelName } from "../ui/widgets.js";

const DEFAULT_VISIBLE_LABELS = 6;
const MAX_FILTERED_LABELS = 100;
const UNCERTAINTY_MESSAGES = {
  no_evidence: "The text has too few informative terms.",
  off_topic: "The text is unlike the training data.",
  low_confidence: "The confidence is below the minimum confidence.",
};

/**
 * Returns the labels in descending order of probability. The server's order is lost, because JavaScript enumerates
 * integer-like keys first.
 * @param {Prediction} prediction
 */
export const rankLabels = (prediction) =>
  Object.entries(prediction.probabilities ?? {})
    .map(([label, probability]) => ({ label, probability }))
    .sort((a, b) => b.probability - a.probability);

/**
 * @param {(label: string) => void} onExplain
 * @param {number | null | undefined} meanAbsoluteError Defined only for an evaluated regression model.
 */
export function createPredictionPanel(onExplain, meanAbsoluteError) {
  const summaryContainer = createElement("div", { class: "prediction-summary", "aria-live": "polite" });
  const probabilityList = createElement("div", { class: "probability-list" });
  /** @type {Prediction | undefined} */
  let prediction;
  /** @type {LabelPredicate} */
  let matchesFilter = () => true;
  const filterInput = createLabelFilter((predicate) => {
    matchesFilter = predicate;
    renderProbabilities();
  });

  function renderProbabilities() {
    const rankedLabels = prediction ? rankLabels(prediction) : [];
    const predictedLabels = prediction?.labels ?? [prediction?.label];
    const maxVisibleCount = filterInput.value
      ? MAX_FILTERED_LABELS
      : Math.max(DEFAULT_VISIBLE_LABELS, predictedLabels.length);
    const visibleLabels = rankedLabels
      .filter(({ label }) => matchesFilter(label))
      .filter(({ label }, index) => index < maxVisibleCount || label === prediction?.explained);
    const hadFocus = probabilityList.contains(document.activeElement);
    filterInput.hidden = rankedLabels.length <= DEFAULT_VISIBLE_LABELS;
    filterInput.placeholder = `Search ${formatCount(rankedLabels.length)} labels`;
    const labelButtons = visibleLabels.map(({ label, probability }) =>
      createElement(
        "button",
        { type: "button", "aria-pressed": label === prediction?.explained, onclick: () => onExplain(label) },
        createLabelName(label),
        createElement("span", { class: "numeric" }, formatPercent(probability)),
        createBar(probability, predictedLabels.includes(label) ? "" : "muted"),
      ),
    );
    setChildren(
      probabilityList,
      labelButtons,
      rankedLabels.length > 0 && visibleLabels.length === 0 && createHint(NO_MATCH_MESSAGE),
    );
    if (hadFocus) /** @type {HTMLElement | null} */ (probabilityList.querySelector("[aria-pressed=true]"))?.focus();
  }

  return {
    element: createElement("div", { class: "stack" }, summaryContainer, probabilityList, filterInput),
    /** @param {Prediction} [newPrediction] Undefined if the text is empty or the request failed. */
    setPrediction(newPrediction) {
      prediction = newPrediction;
      setChildren(
        summaryContainer,
        prediction
          ? renderPredictionSummary(prediction, meanAbsoluteError)
          : createHint("The prediction appears here as you type."),
      );
      renderProbabilities();
    },
  };
}

/**
 * @param {Prediction} prediction
 * @param {number | null | undefined} meanAbsoluteError
 */
const renderPredictionSummary = (prediction, meanAbsoluteError) => [
  createElement(
    "div",
    { class: "row" },
    createElement("strong", { dir: "auto" }, formatTarget(prediction)),
    prediction.uncertain && createBadge("Uncertain", "warning"),
  ),
  createHint(
    prediction.rule && `The rule “${prediction.rule}” set this label. `,
    prediction.reason && `${UNCERTAINTY_MESSAGES[prediction.reason]} `,
    prediction.value != null &&
      meanAbsoluteError != null &&
      `Mean absolute error: ${formatDecimal(meanAbsoluteError)}. `,
    `Vocabulary coverage: ${Math.round(100 * (prediction.coverage ?? 0))}%.`,
    !prediction.starter && ` Predicted by version ${prediction.version}.`,
  ),
];
