// The threshold tuner: a slider over the trade-off between precision and recall or coverage. It starts at the
// current setting.

import { fetchJson, getModelPath, sendJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { formatCount, formatPercent, formatQuantity } from "../lib/format.js";
import { createPercentAxis, createPlot } from "../ui/plot.js";
import {
  createBadge,
  createButton,
  createCard,
  createHint,
  createNotice,
  createSegmentedControl,
  createStatistic,
  showToast,
} from "../ui/widgets.js";

const SETTING_NAMES = { min_confidence: "Minimum confidence", threshold: "Threshold" };
const SETTING_DESCRIPTIONS = {
  min_confidence:
    "Use a minimum confidence to send uncertain predictions to manual review. It does not change the predicted labels.",
  threshold:
    "Use a threshold when false positives and false negatives have different costs. It changes the predicted labels.",
};
/** A precision estimate from fewer predictions is dominated by sampling noise. */
const MIN_PREDICTION_COUNT = 20;

/**
 * @param {ViewContext} context
 * @param {VersionDetail} version
 * @param {ModelReport} report
 * @param {ModelSettings} settings
 */
export function createThresholdCard(context, version, report, settings) {
  const tunableSettings = [...new Set(report.threshold_curve.map((point) => point.setting))];
  if (tunableSettings.length === 0) return null;
  const tunerContainer = createElement("div", { class: "stack" });
  /** @param {ThresholdSetting} setting */
  const renderTuner = (setting) =>
    setChildren(
      tunerContainer,
      createHint(SETTING_DESCRIPTIONS[setting]),
      createThresholdTuner(context, version, report, setting, settings),
    );
  renderTuner(tunableSettings[0]);
  const actions =
    tunableSettings.length > 1 &&
    createSegmentedControl(
      tunableSettings.map((setting) => SETTING_NAMES[setting]),
      (name) => renderTuner(name === SETTING_NAMES.threshold ? "threshold" : "min_confidence"),
    );
  const description = "A higher threshold increases precision, and reduces recall or coverage.";
  return createCard({ title: "Threshold tuning", description, actions, isWide: true }, tunerContainer);
}

/**
 * Computes the slider's operating points for `setting`, and the point that corresponds to its current value.
 * @param {ModelReport} report
 * @param {string | null | undefined} positiveLabel
 * @param {ThresholdSetting} setting
 * @param {ModelSettings} settings
 */
function computeOperatingPoints(report, positiveLabel, setting, settings) {
  // With base rates, precision is reweighted, so it cannot be converted to a count of the report's rows.
  const hasBaseRates = Object.keys(settings.base_rates ?? {}).length > 0;
  const isDecisionThreshold = setting === "threshold";
  const totalSupport = isDecisionThreshold
    ? report.classes
        .filter(({ label }) => positiveLabel == null || label === positiveLabel)
        .reduce((sum, { support }) => sum + support, 0)
    : report.rows;
  /** @param {OperatingPoint} point */
  const countPredictions = ({ handled, precision }) =>
    Math.round((handled * totalSupport) / (isDecisionThreshold && !hasBaseRates ? precision || Infinity : 1));

  const recommendedPoints = report.thresholds.filter((point) => point.setting === setting);
  const curve = report.threshold_curve.filter((point) => point.setting === setting);
  const currentThreshold = settings[setting] ?? (isDecisionThreshold ? 0.5 : 0);
  const usesPerLabelThresholds = report.task === "multilabel" && isDecisionThreshold && settings[setting] == null;
  const currentPoint = usesPerLabelThresholds
    ? computeMicroAveragedPoint(report, totalSupport)
    : findNearestPoint(curve, currentThreshold);
  const points = [
    currentPoint,
    ...[...curve, ...recommendedPoints].filter((point) => countPredictions(point) >= MIN_PREDICTION_COUNT),
  ]
    .filter(
      (point, index, allPoints) => allPoints.findIndex(({ threshold }) => threshold === point.threshold) === index,
    )
    .sort((a, b) => a.threshold - b.threshold);
  return {
    points,
    recommendedPoints,
    currentPoint,
    currentThreshold,
    usesPerLabelThresholds,
    hasBaseRates,
    countPredictions,
  };
}

/**
 * @param {OperatingPoint[]} curve
 * @param {number} threshold
 */
const findNearestPoint = (curve, threshold) =>
  curve.reduce((nearestPoint, point) =>
    Math.abs(point.threshold - threshold) < Math.abs(nearestPoint.threshold - threshold) ? point : nearestPoint,
  );

/**
 * Returns the operating point of a multi-label model's per-label thresholds. Its `threshold` is the sentinel value -1.
 * @param {ModelReport} report
 * @param {number} totalSupport
 * @returns {OperatingPoint}
 */
function computeMicroAveragedPoint({ classes, metrics }, totalSupport) {
  const microRecall = classes.reduce((sum, { recall, support }) => sum + recall * support, 0) / (totalSupport || 1);
  const microF1 = metrics.micro_f1 ?? 0;
  const precision = Math.min(1, (microF1 * microRecall) / (2 * microRecall - microF1) || 0);
  return { setting: "threshold", threshold: -1, handled: microRecall, precision };
}

/**
 * @param {ThresholdSetting} setting
 * @param {string | null | undefined} positiveLabel
 */
function getTunerCaptions(setting, positiveLabel) {
  if (setting !== "threshold") {
    return {
      xAxisTitle: "Coverage",
      errorName: "Errors",
      predictionNoun: "accepted predictions",
      xValueCaption: "The remaining predictions are marked uncertain",
    };
  }
  return {
    xAxisTitle: "Recall",
    errorName: "False positives",
    predictionNoun: positiveLabel ? `texts predicted as “${positiveLabel}”` : "predicted labels",
    xValueCaption: positiveLabel ? `Of the rows labelled “${positiveLabel}”` : "Of the true labels",
  };
}

/**
 * @param {OperatingPoint[]} points
 * @param {OperatingPoint} currentPoint
 * @param {string} xAxisTitle
 */
function createTradeoffPlot(points, currentPoint, xAxisTitle) {
  const minPrecision = Math.min(0.9, Math.floor(10 * Math.min(...points.map((point) => point.precision))) / 10);
  const plot = createPlot(
    `Precision against ${xAxisTitle.toLowerCase()}`,
    createPercentAxis(xAxisTitle),
    createPercentAxis("Precision", minPrecision),
  );
  plot.addLine(
    points.filter((point) => point.threshold >= 0).map((point) => ({ x: point.handled, y: point.precision })),
    "curve",
  );
  plot
    .addPoint({ x: currentPoint.handled, y: currentPoint.precision }, 10, "Current setting")
    .classList.add("current-setting");
  const marker = plot.addPoint({ x: 0, y: minPrecision }, 6);
  marker.classList.add("marker");
  return {
    element: plot.element,
    /** @param {OperatingPoint} point */
    moveMarker(point) {
      marker.setAttribute("cx", String(plot.scaleX(point.handled)));
      marker.setAttribute("cy", String(plot.scaleY(point.precision)));
    },
  };
}

/**
 * @param {ViewContext} context
 * @param {ThresholdSetting} setting
 * @param {number} threshold
 */
async function saveThreshold({ modelName, refreshView }, setting, threshold) {
  const settingsPath = `${getModelPath(modelName)}/settings`;
  await sendJson("PUT", settingsPath, { ...(await fetchJson("GET", settingsPath)), [setting]: threshold });
  showToast(createNotice("info", `${SETTING_NAMES[setting]} is now ${threshold} for all clients of “${modelName}”.`));
  await refreshView();
}

/**
 * @param {ViewContext} context
 * @param {VersionDetail} version
 * @param {ModelReport} report
 * @param {ThresholdSetting} setting
 * @param {ModelSettings} settings
 */
function createThresholdTuner(context, { positive_label: positiveLabel, active: isActive }, report, setting, settings) {
  const {
    points,
    recommendedPoints,
    currentPoint,
    currentThreshold,
    usesPerLabelThresholds,
    hasBaseRates,
    countPredictions,
  } = computeOperatingPoints(report, positiveLabel, setting, settings);
  const { xAxisTitle, errorName, predictionNoun, xValueCaption } = getTunerCaptions(setting, positiveLabel);
  const plot = createTradeoffPlot(points, currentPoint, xAxisTitle);
  const slider = createElement("input", {
    type: "range",
    min: 0,
    max: points.length - 1,
    "aria-label": SETTING_NAMES[setting],
  });
  const statisticsContainer = createElement("div", { class: "stats" });
  const settingContainer = createElement("div", { class: "row" });

  /** @param {OperatingPoint} point */
  function renderStatistics(point) {
    const predictionCount = countPredictions(point);
    const precisionCaption = hasBaseRates
      ? `Of ${predictionNoun}, at your base rates`
      : `Of ${formatCount(predictionCount)} ${predictionNoun}`;
    const errorCount = Math.round(predictionCount * (1 - point.precision));
    return [
      predictionCount < MIN_PREDICTION_COUNT
        ? createStatistic("Precision", "–", `Sample too small: ${formatQuantity(predictionCount, "row")}`)
        : createStatistic("Precision", formatPercent(point.precision), precisionCaption),
      createStatistic(xAxisTitle, formatPercent(point.handled), xValueCaption),
      !hasBaseRates && createStatistic(errorName, formatCount(errorCount), `In ${formatQuantity(report.rows, "row")}`),
    ];
  }

  /** @param {OperatingPoint} point */
  function renderSetting({ threshold }) {
    const settingCode = createElement("code", {}, `"${setting}": ${threshold}`);
    if (threshold !== currentPoint.threshold) {
      return [
        settingCode,
        isActive && createButton("Apply to all clients", () => saveThreshold(context, setting, threshold)),
      ];
    }
    return [
      createBadge("Current setting", "info"),
      usesPerLabelThresholds
        ? "Each label has its own threshold."
        : [settingCode, threshold !== currentThreshold && `, the nearest to ${currentThreshold}`],
    ];
  }

  /** @param {OperatingPoint} point */
  function selectPoint(point) {
    slider.valueAsNumber = points.findIndex(({ threshold }) => threshold >= point.threshold);
    slider.ariaValueText = `precision ${formatPercent(point.precision)}, ${xAxisTitle} ${formatPercent(point.handled)}`;
    plot.moveMarker(point);
    setChildren(statisticsContainer, renderStatistics(point));
    setChildren(settingContainer, renderSetting(point));
  }
  slider.addEventListener("input", () => selectPoint(points[slider.valueAsNumber]));
  selectPoint(currentPoint);

  /**
   * @param {string} text
   * @param {OperatingPoint} point
   * @param {string} [tooltip]
   */
  const createPresetButton = (text, point, tooltip) =>
    createElement("button", { type: "button", class: "chip", title: tooltip, onclick: () => selectPoint(point) }, text);
  const presetButtons = recommendedPoints.map((point) =>
    createPresetButton(`${100 * point.target_precision}% precision`, point, point.advice),
  );
  const presetRow = createElement("div", { class: "row" }, createPresetButton("Reset", currentPoint), presetButtons);
  return createElement(
    "div",
    { class: "tradeoff" },
    plot.element,
    createElement("div", { class: "stack" }, statisticsContainer, slider, settingContainer, presetRow),
  );
}
