// Compares two versions by their metrics and by their predictions for one text.

import { createSignalFactory, fetchPrediction } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatTarget } from "../lib/examples.js";
import { TASK_NAMES, formatBytes, formatCount, formatPercent } from "../lib/format.js";
import { METRICS_BY_TASK, areVersionsComparable, isSignificantlyBetter } from "../lib/metrics.js";
import { findVersion } from "../lib/models.js";
import { rankLabels } from "../try/prediction.js";
import { createVersionPicker } from "../ui/versions.js";
import {
  createBadge,
  createCard,
  createErrorNotice,
  createHint,
  createLabelName,
  createNotice,
} from "../ui/widgets.js";

/** @type {{header: string, renderCell: (version: Version) => Child}[]} */
const METADATA_ROWS = [
  { header: "Task", renderCell: ({ task }) => TASK_NAMES[task] },
  { header: "Labels", renderCell: ({ labels }) => labels.length > 0 && formatCount(labels.length) },
  { header: "Training rows", renderCell: ({ rows_fitted: rowCount }) => rowCount != null && formatCount(rowCount) },
  { header: "Terms", renderCell: ({ terms }) => formatCount(terms) },
  { header: "File size", renderCell: ({ file_bytes: byteCount }) => formatBytes(byteCount) },
];

/**
 * @param {Child} header
 * @param {Child[]} cells
 */
const renderRow = (header, cells) =>
  createElement(
    "tr",
    {},
    createElement("th", { scope: "row" }, header),
    cells.map((cell) => createElement("td", {}, cell || "–")),
  );

/**
 * The initial selection is the active version and the latest inactive version.
 * @param {ModelSummary} model
 * @param {AbortSignal} signal
 */
export function createComparisonCard(model, signal) {
  const selectedVersions = model.versions
    .toSorted((a, b) => Number(a.active) - Number(b.active))
    .slice(-2)
    .reverse();
  const tableBody = createElement("tbody");
  const noticeContainer = createElement("div");
  const predictionFooter = createElement("tfoot", { "aria-live": "polite" });
  const textInput = createElement("input", {
    placeholder: "Enter a text to compare predictions",
    "aria-label": "Text for both versions",
    oninput: updatePredictions,
  });
  const createRequestSignal = createSignalFactory(signal);

  function renderComparison() {
    const tasks = [...new Set(selectedVersions.map(({ task }) => task))];
    const isComparable = areVersionsComparable(selectedVersions[0], selectedVersions[1]);
    const [firstMetrics, secondMetrics] = selectedVersions.map(({ metrics }) => metrics);
    // The index is -1 if the difference is not significant, and null if the versions cannot be compared.
    const betterVersionIndex =
      isComparable && firstMetrics && secondMetrics
        ? [
            isSignificantlyBetter(firstMetrics, secondMetrics),
            isSignificantlyBetter(secondMetrics, firstMetrics),
          ].indexOf(true)
        : null;
    setChildren(
      noticeContainer,
      isComparable
        ? betterVersionIndex === -1 &&
            createHint("The difference between these versions is not statistically significant.")
        : createNotice(
            "warning",
            "These versions have different tasks or labels, so their metrics are not comparable.",
          ),
    );
    setChildren(
      tableBody,
      tasks.map((task) => renderMetricRows(task, betterVersionIndex)),
      METADATA_ROWS.map(({ header, renderCell }) => renderRow(header, selectedVersions.map(renderCell))),
    );
    updatePredictions();
  }

  /**
   * @param {Task} task
   * @param {number | null} betterVersionIndex
   */
  function renderMetricRows(task, betterVersionIndex) {
    return METRICS_BY_TASK[task].map(({ key, name, formatValue }, metricIndex) => {
      const cells = selectedVersions.map((version, versionIndex) => {
        const value = version.task === task ? version.metrics?.[key] : null;
        const hasBadge = metricIndex === 0 && versionIndex === betterVersionIndex;
        return value != null && [formatValue(value), " ", hasBadge && createBadge("Better", "success")];
      });
      return renderRow(name, cells);
    });
  }

  async function updatePredictions() {
    const requestSignal = createRequestSignal();
    const request = { text: textInput.value, model: model.name, top_terms: 0, top_labels: 1 };
    const cells =
      request.text.trim() &&
      (await Promise.all(
        selectedVersions.map(({ version }) =>
          fetchPrediction({ ...request, version }, requestSignal).then(renderPredictionCell, createErrorNotice),
        ),
      ));
    if (!requestSignal.aborted) setChildren(predictionFooter, cells && renderRow("Prediction", cells));
  }
  renderComparison();

  const headerCells = ["First version", "Second version"].map((ariaLabel, index) =>
    createElement(
      "th",
      { scope: "col" },
      createVersionPicker(ariaLabel, model, selectedVersions[index].version, (versionNumber) => {
        selectedVersions[index] = findVersion(model, versionNumber) ?? selectedVersions[index];
        renderComparison();
      }),
    ),
  );
  const table = createElement(
    "table",
    { class: "comparison" },
    createElement("thead", {}, createElement("tr", {}, createElement("td"), headerCells)),
    tableBody,
    predictionFooter,
  );
  return createCard(
    { title: "Comparison", description: "Each version was evaluated on its own validation rows." },
    noticeContainer,
    table,
    textInput,
  );
}

/** @param {Prediction} prediction */
const renderPredictionCell = (prediction) => [
  createLabelName(formatTarget(prediction)),
  prediction.label != null &&
    createElement("span", { class: "text-muted" }, formatPercent(rankLabels(prediction)[0].probability)),
];
