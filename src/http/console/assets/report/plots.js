// The calibration plot for classification, and the predicted-against-actual scatter plot for regression.

import { formatDecimal, formatPercent, formatQuantity } from "../lib/format.js";
import { createPercentAxis, createPlot } from "../ui/plot.js";
import { createCard } from "../ui/widgets.js";

/** @param {ModelReport} report */
export function createCalibrationCard({ calibration }) {
  if (calibration.length === 0) return null;
  const plot = createPlot(
    "Accuracy against confidence",
    createPercentAxis("Confidence"),
    createPercentAxis("Accuracy"),
  );
  const maxBinCount = Math.max(...calibration.map((bin) => bin.count));
  plot.addLine(
    [
      { x: 0, y: 0 },
      { x: 1, y: 1 },
    ],
    "reference-line",
  );
  for (const { confidence, accuracy, count } of calibration) {
    const tooltip = `${formatQuantity(count, "prediction")}, ${formatPercent(confidence)} confidence and ${formatPercent(accuracy)} accuracy`;
    plot.addPoint({ x: confidence, y: accuracy }, 3 + 7 * Math.sqrt(count / maxBinCount), tooltip);
  }
  const description =
    "On the dashed line, 80% confidence means 80% accuracy. Larger points represent more predictions.";
  return createCard({ title: "Calibration", description }, plot.element);
}

/** @param {ModelReport} report */
export function createScatterPlotCard({ scatter }) {
  if (scatter.length === 0) return null;
  const minValue = Math.min(...scatter.flat());
  const maxValue = Math.max(...scatter.flat());
  const padding = (maxValue - minValue) / 25 || 1;
  const min = minValue - padding;
  const max = maxValue + padding;
  const plot = createPlot(
    "Predicted against actual values",
    { title: "Actual", min, max },
    { title: "Predicted", min, max },
  );
  plot.element.classList.add("scatter");
  plot.addLine(
    [
      { x: min, y: min },
      { x: max, y: max },
    ],
    "reference-line",
  );
  for (const [actualValue, predictedValue] of scatter) {
    plot.addPoint(
      { x: actualValue, y: predictedValue },
      2.5,
      `${formatDecimal(actualValue)}, predicted as ${formatDecimal(predictedValue)}`,
    );
  }
  return createCard(
    { title: "Predicted against actual", description: "A sample of rows. Points on the dashed line have no error." },
    plot.element,
  );
}
