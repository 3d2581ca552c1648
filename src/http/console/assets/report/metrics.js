// The summary of a version's evaluation metrics.

import { createElement } from "../lib/dom.js";
import { formatPercent } from "../lib/format.js";
import { METRICS_BY_TASK } from "../lib/metrics.js";
import { createStatistic } from "../ui/widgets.js";

/**
 * @param {Task} task
 * @param {Metrics} metrics
 */
export function renderMetrics(task, metrics) {
  const { accuracy_interval: confidenceInterval, baseline_accuracy: baselineAccuracy } = metrics;
  const accuracyCaption =
    confidenceInterval &&
    baselineAccuracy != null &&
    `Confidence interval ${confidenceInterval.map(formatPercent).join(" to ")}. Majority-class baseline ${formatPercent(baselineAccuracy)}`;
  const statistics = METRICS_BY_TASK[task].map(({ key, name, description, formatValue }) => {
    const value = metrics[key];
    return (
      value != null && createStatistic(name, formatValue(value), (key === "accuracy" && accuracyCaption) || description)
    );
  });
  return createElement("div", { class: "stats" }, statistics);
}
