// SVG charts with linear axes, grid lines, and line, bar and point series.

import { createSvgElement } from "../lib/dom.js";
import { formatDecimal } from "../lib/format.js";

const PLOT_WIDTH = 440;
const DEFAULT_PLOT_HEIGHT = 280;
const MARGIN = { top: 10, right: 20, bottom: 44, left: 64 };

/** @typedef {{title: string, min: number, max: number, formatValue?: (value: number) => string}} Axis */
/** @typedef {{x: number, y: number}} Point */

/**
 * @param {string} title
 * @param {number} min
 * @returns {Axis}
 */
export const createPercentAxis = (title, min = 0) => ({
  title,
  min,
  max: 1,
  formatValue: (fraction) => `${formatDecimal(100 * fraction)}%`,
});

/**
 * @param {string} description
 * @param {Axis} xAxis
 * @param {Axis} yAxis
 */
export function createPlot(description, xAxis, yAxis, height = DEFAULT_PLOT_HEIGHT) {
  const { left, top } = MARGIN;
  const right = PLOT_WIDTH - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const scaleX = createLinearScale(xAxis, left, right);
  const scaleY = createLinearScale(yAxis, bottom, top);
  const element = createSvgElement(
    "svg",
    { class: "plot", viewBox: `0 0 ${PLOT_WIDTH} ${height}`, role: "img", "aria-label": description },
    computeTicks(yAxis).map(({ value, text }) => [
      createSvgElement("line", { class: "grid", x1: left, x2: right, y1: scaleY(value), y2: scaleY(value) }),
      createSvgElement("text", { x: left - 8, y: scaleY(value) + 4, "text-anchor": "end" }, text),
    ]),
    computeTicks(xAxis).map(({ value, text }) => createSvgElement("text", { x: scaleX(value), y: bottom + 18 }, text)),
    createSvgElement("text", { x: (left + right) / 2, y: height - 4 }, xAxis.title),
    createSvgElement("text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, yAxis.title),
  );

  return {
    element,
    scaleX,
    scaleY,
    /**
     * @param {Point[]} points
     * @param {"curve" | "reference-line"} className
     */
    addLine(points, className) {
      const coordinates = points.map(({ x, y }) => `${scaleX(x)},${scaleY(y)}`).join(" ");
      element.append(createSvgElement("polyline", { class: className, points: coordinates }));
    },
    /**
     * @param {Point} topLeft
     * @param {number} width
     * @param {string} tooltip
     */
    addBar({ x, y }, width, tooltip) {
      const bounds = { x: scaleX(x), y: scaleY(y), width: scaleX(x + width) - scaleX(x), height: bottom - scaleY(y) };
      element.append(createSvgElement("rect", bounds, createSvgElement("title", {}, tooltip)));
    },
    /**
     * @param {Point} point
     * @param {number} radius
     * @param {string} [tooltip]
     */
    addPoint({ x, y }, radius, tooltip) {
      const attributes = { cx: scaleX(x), cy: scaleY(y), r: radius };
      return element.appendChild(
        createSvgElement("circle", attributes, tooltip && createSvgElement("title", {}, tooltip)),
      );
    },
  };
}

/**
 * @param {Axis} axis
 * @param {number} rangeStart
 * @param {number} rangeEnd
 * @returns {(value: number) => number}
 */
const createLinearScale =
  ({ min, max }, rangeStart, rangeEnd) =>
  (value) =>
    rangeStart + ((value - min) / (max - min)) * (rangeEnd - rangeStart);

/**
 * Returns about five ticks, with a step of 1, 2 or 5 times a power of ten.
 * @param {Axis} axis
 */
function computeTicks({ min, max, formatValue = formatDecimal }) {
  const minStep = (max - min) / 5;
  const powerOfTen = 10 ** Math.floor(Math.log10(minStep));
  const step = powerOfTen * ([1, 2, 5].find((multiplier) => multiplier * powerOfTen >= minStep * 0.999) ?? 10);
  const firstTickIndex = Math.ceil(min / step - 1e-6);
  return Array.from({ length: Math.floor(max / step + 1e-6) - firstTickIndex + 1 }, (_, index) => {
    const value = (firstTickIndex + index) * step;
    return { value, text: formatValue(value) };
  });
}
