// Charts of the active version's traffic in the last hour, compared with the training baseline.

import { formatCount, formatDecimal, formatPercent, formatQuantity } from "../lib/format.js";
import { createPercentAxis, createPlot } from "../ui/plot.js";
import { renderTable } from "../ui/table.js";
import { createBar, createCard, createLabelName } from "../ui/widgets.js";

/** @typedef {import("../ui/plot.js").Axis} Axis */
/** @typedef {MonitoringReport["minutes"][number] & {offsetMinutes: number}} MinuteBucket */

/** @type {Axis} */
const TIME_AXIS = {
  title: "Minutes ago",
  min: -60,
  max: 0,
  formatValue: (offsetMinutes) => String(-offsetMinutes || 0),
};
const CHART_HEIGHT = 200;

/** @param {MonitoringReport} report */
export function renderTrafficCharts({ minutes, recent: recentTraffic, expected: baseline }) {
  const latestTimestamp = Date.parse(minutes.at(-1)?.start ?? "");
  const buckets = minutes
    .map((minute) => ({ ...minute, offsetMinutes: (Date.parse(minute.start) - latestTimestamp) / 60_000 }))
    .filter(({ offsetMinutes }) => offsetMinutes > TIME_AXIS.min);

  return [
    createVolumeCard(buckets),
    recentTraffic?.value == null
      ? createTimeSeriesCard(buckets, {
          title: "Confidence",
          key: "mean",
          baselineValue: baseline?.confidence,
          createYAxis: (values) => createPercentAxis("Mean confidence", Math.floor(10 * Math.min(0.7, ...values)) / 10),
        })
      : createTimeSeriesCard(buckets, {
          title: "Mean value",
          key: "mean",
          baselineValue: baseline?.value,
          createYAxis: (values) => ({
            title: "Mean value",
            min: Math.min(0, ...values),
            max: Math.max(1e-9, ...values) * 1.2,
          }),
        }),
    createTimeSeriesCard(buckets, {
      title: "Uncertain predictions",
      key: "uncertain",
      // The baseline is computed without `min_confidence`, so it is not comparable once that setting takes effect.
      baselineValue: recentTraffic && recentTraffic.uncertain > recentTraffic.off_topic ? null : baseline?.uncertain,
      createYAxis: (values) => ({
        ...createPercentAxis("Uncertain rate"),
        max: Math.min(1, Math.max(0.1, ...values) * 1.2),
      }),
    }),
    recentTraffic && createLabelDistributionCard(recentTraffic, baseline),
  ];
}

/** @param {MinuteBucket[]} buckets */
function createVolumeCard(buckets) {
  const yAxis = { title: "Texts", min: 0, max: Math.max(5, ...buckets.map(({ texts }) => texts)) };
  const plot = createPlot("Texts per minute", TIME_AXIS, yAxis, CHART_HEIGHT);
  for (const { offsetMinutes, texts: textCount } of buckets)
    plot.addBar({ x: offsetMinutes - 1, y: textCount }, 0.85, formatQuantity(textCount, "text"));
  return createCard({ title: "Volume", description: "Predictions per minute." }, plot.element);
}

/**
 * @param {MinuteBucket[]} buckets
 * @param {object} options
 * @param {string} options.title
 * @param {"mean" | "uncertain"} options.key
 * @param {number | null | undefined} options.baselineValue
 * @param {(values: number[]) => Axis} options.createYAxis
 */
function createTimeSeriesCard(buckets, { title, key, baselineValue, createYAxis }) {
  const points = buckets.flatMap((bucket) =>
    bucket[key] == null ? [] : [{ x: bucket.offsetMinutes - 0.5, y: bucket[key], textCount: bucket.texts }],
  );
  const yAxis = createYAxis([...points.map(({ y }) => y), ...(baselineValue == null ? [] : [baselineValue])]);
  const formatValue = yAxis.formatValue ?? formatDecimal;
  const plot = createPlot(`${title} by minute`, TIME_AXIS, yAxis, CHART_HEIGHT);
  if (baselineValue != null)
    plot.addLine(
      [
        { x: TIME_AXIS.min, y: baselineValue },
        { x: TIME_AXIS.max, y: baselineValue },
      ],
      "reference-line",
    );
  plot.addLine(points, "curve");
  for (const point of points)
    plot.addPoint(point, 3, `${formatValue(point.y)} in ${formatQuantity(point.textCount, "text")}`);
  const description =
    baselineValue != null && `The dashed line is the training baseline: ${formatValue(baselineValue)}.`;
  return createCard({ title, description }, plot.element);
}

/**
 * @param {TrafficStatistics} recentTraffic
 * @param {TrafficStatistics | null | undefined} baseline
 */
function createLabelDistributionCard(recentTraffic, baseline) {
  const recentFractions = new Map(Object.entries(recentTraffic.labels ?? {}));
  const baselineFractions = new Map(Object.entries(baseline?.labels ?? {}));
  const rows = [...new Set([...recentFractions.keys(), ...baselineFractions.keys()])]
    .map((label) => ({
      label,
      recentFraction: recentFractions.get(label) ?? 0,
      baselineFraction: baselineFractions.get(label) ?? 0,
    }))
    .sort((a, b) => Math.abs(b.recentFraction - b.baselineFraction) - Math.abs(a.recentFraction - a.baselineFraction));
  const maxFraction = Math.max(...rows.flatMap((row) => [row.recentFraction, row.baselineFraction]));
  const description = `In the latest ${formatCount(recentTraffic.texts)} texts, largest change first.`;
  return (
    rows.length > 0 &&
    createCard(
      { title: "Label distribution", description },
      renderTable(
        rows,
        [
          { header: "Label", renderCell: (row) => createLabelName(row.label) },
          {
            header: "Distribution",
            type: "bar",
            renderCell: (row) => [
              createBar(row.recentFraction / maxFraction),
              baseline && createBar(row.baselineFraction / maxFraction, "muted"),
            ],
          },
          { header: "Recent", type: "number", renderCell: (row) => formatPercent(row.recentFraction) },
          {
            header: "Baseline",
            type: "number",
            renderCell: (row) => (baseline ? formatPercent(row.baselineFraction) : "–"),
          },
        ],
        6,
      ),
    )
  );
}
