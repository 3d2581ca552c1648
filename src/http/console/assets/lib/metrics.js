// The evaluation metrics that are displayed for each task, and comparisons between versions.

import { formatDecimal, formatPercent } from "./format.js";

/**
 * @typedef {object} MetricDefinition
 * @property {"accuracy" | "macro_f1" | "micro_f1" | "roc_auc" | "calibration_error" | "r2" | "rmse" | "mae"} key
 * @property {string} name
 * @property {string} description
 * @property {(value: number) => string} formatValue
 */

/** @type {MetricDefinition} */
const MACRO_F1 = {
  key: "macro_f1",
  name: "Macro F1",
  description: "All labels weighted equally",
  formatValue: formatPercent,
};

/**
 * The first metric of each task is its primary metric.
 * @type {Record<Task, MetricDefinition[]>}
 */
export const METRICS_BY_TASK = {
  classification: [
    { key: "accuracy", name: "Accuracy", description: "Rows predicted correctly", formatValue: formatPercent },
    MACRO_F1,
    { key: "roc_auc", name: "ROC AUC", description: "0.5 is random, 1 is perfect", formatValue: formatDecimal },
    {
      key: "calibration_error",
      name: "Calibration error",
      description: "Difference between confidence and accuracy",
      formatValue: formatPercent,
    },
  ],
  multilabel: [
    { key: "micro_f1", name: "Micro F1", description: "All predictions weighted equally", formatValue: formatPercent },
    MACRO_F1,
    { key: "accuracy", name: "Exact match", description: "Rows with all labels correct", formatValue: formatPercent },
  ],
  regression: [
    { key: "r2", name: "R²", description: "Fraction of variance explained", formatValue: formatDecimal },
    { key: "rmse", name: "RMSE", description: "Root mean squared error", formatValue: formatDecimal },
    { key: "mae", name: "MAE", description: "Mean absolute error", formatValue: formatDecimal },
  ],
};

/** @param {Task} task */
export const getPrimaryMetric = (task) => METRICS_BY_TASK[task][0];

/**
 * Returns whether two versions have the same task and labels, which makes their metrics comparable.
 * @param {Version} first
 * @param {Version} second
 */
export const areVersionsComparable = (first, second) =>
  first.task === second.task && JSON.stringify(first.labels.toSorted()) === JSON.stringify(second.labels.toSorted());

/**
 * Returns whether the validation loss of `candidate` is lower than that of `baseline` by more than two standard errors.
 * @param {Metrics} candidate
 * @param {Metrics} baseline
 */
export const isSignificantlyBetter = (candidate, baseline) =>
  baseline.loss - candidate.loss > 2 * Math.hypot(candidate.loss_standard_error, baseline.loss_standard_error);

/**
 * Returns a string such as "Accuracy 91.2%", or an empty string if the metric is missing.
 * @param {Task | undefined} task
 * @param {Metrics | null | undefined} metrics
 */
export function formatPrimaryMetric(task, metrics) {
  const metric = task && getPrimaryMetric(task);
  const value = metric && metrics?.[metric.key];
  return metric && value != null ? `${metric.name} ${metric.formatValue(value)}` : "";
}
