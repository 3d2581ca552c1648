// The learning curve, and the summary of a version's training data.

import { createElement } from "../lib/dom.js";
import { formatCount, formatQuantity } from "../lib/format.js";
import { getPrimaryMetric } from "../lib/metrics.js";
import { createPlot } from "../ui/plot.js";
import { createCard } from "../ui/widgets.js";

/** @type {Record<string, string>} */
const ORIGIN_DESCRIPTIONS = {
  upload: "uploaded",
  feedback: "from feedback",
  picked: "from active learning",
  collected: "collected",
};
const REMOVED_CONTENT_NAMES = { markup: "HTML markup", quotes: "quoted messages", signatures: "signatures" };
/** A smaller score increase between the last two points of the learning curve is treated as noise. */
const MIN_SCORE_INCREASE = 0.005;

/** @param {ModelReport} report */
export function createLearningCurveCard({ learning_curve: curve = [], task }) {
  if (curve.length < 2) return null;
  const { name, formatValue } = getPrimaryMetric(task);
  const [previousPoint, lastPoint] = curve.slice(-2);
  const minScore = Math.min(0.9, Math.floor(10 * Math.min(...curve.map(({ score }) => score))) / 10);
  const plot = createPlot(
    `${name} by number of training rows`,
    { title: "Training rows", min: 0, max: lastPoint.rows },
    { title: name, min: minScore, max: 1, formatValue },
  );
  plot.addLine(
    curve.map(({ rows, score }) => ({ x: rows, y: score })),
    "curve",
  );
  for (const { rows, score } of curve)
    plot.addPoint({ x: rows, y: score }, 4, `${formatValue(score)} with ${formatQuantity(rows, "row")}`);
  const description =
    lastPoint.score - previousPoint.score > MIN_SCORE_INCREASE
      ? "The score is still increasing, so more labelled texts should help."
      : "The learning curve has plateaued, so more texts of the same kind are unlikely to improve the score.";
  return createCard({ title: "Learning curve", description }, plot.element);
}

/**
 * @param {VersionDetail} version
 * @param {ModelReport} report
 */
export function createTrainingDataCard(version, report) {
  const { trained_on: trainingData, columns = [], field_columns: categoricalColumns = [] } = version;
  const { pretrained: pretrainedUsage, left_out: removedContent = [], min_count: minDocumentFrequency } = report;
  const originCounts = Object.entries(trainingData?.examples ?? {}).map(
    ([origin, rowCount]) => `${formatCount(rowCount)} ${ORIGIN_DESCRIPTIONS[origin] ?? origin}`,
  );
  const valuesByName = {
    File:
      trainingData?.file &&
      `${trainingData.file.name ?? "An upload"}, ${trainingData.mode === "add" ? "added to" : "replacing"} the previous rows`,
    Examples: [...originCounts, trainingData?.unlabelled && `${formatCount(trainingData.unlabelled)} unlabelled`]
      .filter(Boolean)
      .join(", "),
    Fields: columns
      .map((column) => (categoricalColumns.includes(column) ? `${column} (categorical)` : column))
      .join(", "),
    "Transfer learning": pretrainedUsage?.note,
    "Removed from texts": removedContent.map((contentType) => REMOVED_CONTENT_NAMES[contentType]).join(", "),
    "Rare words":
      minDocumentFrequency &&
      (minDocumentFrequency > 1
        ? `A word is stored only if it occurs in at least ${minDocumentFrequency} texts.`
        : "Every word is stored."),
  };
  const listItems = Object.entries(valuesByName).map(
    ([name, value]) => Boolean(value) && [createElement("dt", {}, name), createElement("dd", {}, value)],
  );
  return createCard({ title: "Training data" }, createElement("dl", { class: "description-list" }, listItems));
}
