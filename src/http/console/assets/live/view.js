// The Live view: traffic, drift and feedback metrics of the active version.

import { fetchJson, getModelPath, pollUntilAborted } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatCount, formatDecimal, formatPercent, formatQuantity } from "../lib/format.js";
import { buildViewUrl } from "../lib/route.js";
import { renderTable } from "../ui/table.js";
import { createUntrainedState } from "../ui/versions.js";
import {
  createCard,
  createErrorNotice,
  createHint,
  createLabelName,
  createNotice,
  createPageHeader,
  createStatistic,
} from "../ui/widgets.js";
import { renderTrafficCharts } from "./charts.js";

const POLL_INTERVAL_MS = 5000;

/** @type {Record<DriftSignal, (drift: DriftAlert) => string>} */
const DRIFT_FORMATTERS = {
  off_topic: ({ observed, expected }) =>
    `${formatPercent(observed)} of recent texts are off topic; the baseline is ${formatPercent(expected)}.`,
  confidence: ({ observed, expected }) =>
    `Confidence has dropped to ${formatPercent(observed)}; the baseline is ${formatPercent(expected)}.`,
  labels: () => "The label distribution differs from the training distribution.",
  value: ({ observed, expected }) =>
    `The mean value is ${formatDecimal(observed)}; the baseline is ${formatDecimal(expected)}.`,
};

/** @param {ViewContext} context */
export async function renderMonitoringView({ modelName, model, signal }) {
  if (!model?.active) return createUntrainedState(modelName);
  const reportContainer = createElement("div", { class: "stack" });
  const errorContainer = createElement("div");
  let renderedReportJson = "";
  async function loadReport() {
    /** @type {MonitoringReport} */
    const report = await fetchJson("GET", `${getModelPath(modelName)}/live`, { signal });
    const reportJson = JSON.stringify(report);
    if (reportJson !== renderedReportJson) setChildren(reportContainer, renderMonitoringReport(modelName, report));
    renderedReportJson = reportJson;
    setChildren(errorContainer);
  }
  await loadReport();
  pollUntilAborted(POLL_INTERVAL_MS, signal, () =>
    loadReport().catch((error) =>
      setChildren(errorContainer, createErrorNotice(error), createHint("These metrics may be out of date.")),
    ),
  );
  const description = `Traffic to version ${model.active} since this server loaded it. Metrics are per replica.`;
  return [createPageHeader("Live", description), errorContainer, reportContainer];
}

/**
 * @param {string} modelName
 * @param {string} text
 */
const createLabelViewLink = (modelName, text) =>
  createElement("a", { href: buildViewUrl("label", { model: modelName }) }, text);

/**
 * @param {string} modelName
 * @param {MonitoringReport} report
 */
function renderMonitoringReport(modelName, report) {
  const { texts: textCount, drift: driftAlerts, dormant: inapplicableSettings, feedback, shadow } = report;
  return [
    driftAlerts.length > 0 &&
      createNotice(
        "warning",
        "The traffic has drifted. ",
        driftAlerts.map((drift) => `${DRIFT_FORMATTERS[drift.signal](drift)} `),
        createLabelViewLink(modelName, "Label recent texts"),
        ", and retrain.",
      ),
    inapplicableSettings.map((reason) => createNotice("warning", `A setting is not applied: ${reason}.`)),
    createElement(
      "div",
      { class: "card" },
      createElement(
        "div",
        { class: "stats" },
        renderTrafficStatistics(report),
        renderFeedbackStatistics(modelName, feedback),
      ),
    ),
    createElement(
      "div",
      { class: "card-grid" },
      textCount > 0 ? renderTrafficCharts(report) : createHint("Charts appear after the first prediction."),
      shadow && createShadowCard(shadow),
    ),
  ];
}

/** @param {MonitoringReport} report */
function renderTrafficStatistics({ texts: textCount, recent: recentTraffic, expected: baseline, canary }) {
  /**
   * @param {string} title
   * @param {"confidence" | "uncertain" | "off_topic" | "value"} key
   * @param {(value: number) => string} formatValue
   */
  const renderWithBaseline = (title, key, formatValue) =>
    recentTraffic?.[key] != null &&
    createStatistic(
      title,
      formatValue(recentTraffic[key]),
      baseline?.[key] != null && `Training baseline ${formatValue(baseline[key])}`,
    );
  return [
    createStatistic(
      "Predictions",
      formatCount(textCount),
      canary && `The canary, version ${canary.version}, has served ${formatCount(canary.texts)} more`,
    ),
    renderWithBaseline("Confidence", "confidence", formatPercent),
    renderWithBaseline("Mean value", "value", formatDecimal),
    recentTraffic && recentTraffic.uncertain > recentTraffic.off_topic
      ? [
          renderWithBaseline("Off topic", "off_topic", formatPercent),
          createStatistic(
            "Uncertain",
            formatPercent(recentTraffic.uncertain),
            "Includes those below the minimum confidence",
          ),
        ]
      : renderWithBaseline("Uncertain", "uncertain", formatPercent),
  ];
}

/**
 * @param {string} modelName
 * @param {MonitoringReport["feedback"]} feedback
 */
function renderFeedbackStatistics(modelName, feedback) {
  const sampleCaption = `On a random sample of ${formatQuantity(feedback?.random_sample ?? 0, "text")}`;
  return [
    feedback?.rmse != null
      ? createStatistic("RMSE", formatDecimal(feedback.rmse), sampleCaption)
      : feedback?.accuracy != null
        ? createStatistic(
            "Accuracy",
            formatPercent(feedback.accuracy),
            `${sampleCaption}. Confidence interval ${feedback.accuracy_interval?.map(formatPercent).join(" to ")}`,
          )
        : createStatistic("Accuracy", "–", [createLabelViewLink(modelName, "Label a random sample"), " to measure it"]),
    feedback && createStatistic("Corrections", formatCount(feedback.corrections), "A biased sample, not an error rate"),
  ];
}

/** @param {ShadowComparison} comparison */
function createShadowCard(comparison) {
  const {
    version,
    compared: comparedCount,
    disagreed: disagreementCount,
    skipped: skippedCount,
    mean_difference: meanDifference,
    disagreements,
  } = comparison;
  const description = [
    meanDifference == null
      ? `The shadow version disagreed on ${formatCount(disagreementCount)} of ${formatQuantity(comparedCount, "text")}.`
      : `The mean difference was ${formatDecimal(meanDifference)} on ${formatQuantity(comparedCount, "text")}.`,
    skippedCount > 0 && ` Another ${formatCount(skippedCount)} were skipped under load.`,
  ];
  return createCard(
    { title: `Shadow: version ${version}`, description, isWide: true },
    disagreements.length > 0 &&
      renderTable(disagreements, [
        { header: "Active version", renderCell: (disagreement) => createLabelName(disagreement.live || "No label") },
        { header: "Shadow version", renderCell: (disagreement) => createLabelName(disagreement.shadow || "No label") },
        { header: "Texts", type: "number", renderCell: (disagreement) => formatCount(disagreement.count) },
      ]),
  );
}
