// The tables of per-label metrics and of hyperparameter search trials.

import { createElement, setChildren } from "../lib/dom.js";
import { formatCount, formatDecimal, formatPercent, formatQuantity } from "../lib/format.js";
import { getPrimaryMetric } from "../lib/metrics.js";
import { NO_MATCH_MESSAGE, createLabelFilter, renderTable } from "../ui/table.js";
import { createBadge, createBar, createCard, createLabelName } from "../ui/widgets.js";

const INITIAL_LABEL_COUNT = 8;

/** @param {ModelReport} report */
export function createLabelMetricsCard({ classes }) {
  if (classes.length === 0) return null;
  const sortedClasses = classes.toSorted((a, b) => a.f1 - b.f1 || b.support - a.support);
  const tableContainer = createElement("div");
  /** @param {LabelPredicate} matchesFilter */
  function renderLabelTable(matchesFilter) {
    const table = renderTable(
      sortedClasses.filter(({ label }) => matchesFilter(label)),
      [
        { header: "Label", renderCell: ({ label }) => createLabelName(label) },
        { header: "Precision", type: "number", renderCell: ({ precision }) => formatPercent(precision) },
        { header: "Recall", type: "number", renderCell: ({ recall }) => formatPercent(recall) },
        { header: "F1", type: "number", renderCell: ({ f1 }) => [formatPercent(f1), createBar(f1)] },
        { header: "Rows", type: "number", renderCell: ({ support }) => formatCount(support) },
      ],
      INITIAL_LABEL_COUNT,
      NO_MATCH_MESSAGE,
    );
    setChildren(tableContainer, table);
  }
  renderLabelTable(() => true);
  const actions = classes.length > INITIAL_LABEL_COUNT && createLabelFilter(renderLabelTable);
  return createCard({ title: "Results by label", description: "Lowest F1 first.", actions }, tableContainer);
}

/** @param {ModelReport} report */
export function createHyperparametersCard({ tried: trials, task, algorithm, recipe: features, penalty }) {
  const { name: metricName, formatValue } = getPrimaryMetric(task);
  const description = `${algorithm}, penalty ${formatDecimal(penalty)}, on ${features}.`;
  return createCard(
    { title: "Hyperparameters", description, isWide: true },
    trials.length > 1 &&
      createElement(
        "details",
        {},
        createElement("summary", {}, `${formatQuantity(trials.length, "candidate")} evaluated`),
        renderTable(
          trials,
          [
            {
              header: "Algorithm",
              renderCell: (trial) => [trial.algorithm, " ", trial.chosen && createBadge("Selected", "success")],
            },
            { header: "Features", type: "text", renderCell: (trial) => trial.recipe },
            { header: "Penalty", type: "number", renderCell: (trial) => formatDecimal(trial.penalty) },
            { header: "Rows", type: "number", renderCell: (trial) => formatCount(trial.rows) },
            { header: metricName, type: "number", renderCell: (trial) => formatValue(trial.score) },
          ],
          trials.length,
        ),
      ),
  );
}
