// Formats numbers and dates for display.

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en");

/**
 * Formats a count with its noun, such as "1 row" or "1,200 rows".
 * @param {number} count
 * @param {string} noun
 */
export const formatQuantity = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Formats `fraction` as a percentage. A value strictly between 0 and 1 is never rounded to 0% or 100%.
 * @param {number} fraction
 */
export function formatPercent(fraction) {
  if (fraction > 0.999 && fraction < 1) return ">99.9%";
  if (fraction > 0 && fraction < 0.001) return "<0.1%";
  return `${(100 * fraction).toFixed(fraction === 0 || fraction === 1 ? 0 : 1)}%`;
}

/**
 * Rounds `value` to three significant digits, or to an integer if its magnitude is 100 or more.
 * @param {number} value
 */
export const formatDecimal = (value) =>
  value
    .toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 })
    .replace("-", "−");

/**
 * @param {number} value
 * @param {number} fractionDigits
 */
export function formatSignedNumber(value, fractionDigits = 2) {
  const magnitude = Math.abs(value).toFixed(fractionDigits);
  return Number(magnitude) === 0 ? magnitude : (value < 0 ? "−" : "+") + magnitude;
}

/**
 * Returns the number of fraction digits that displays `maxValue` with three significant digits.
 * @param {number} maxValue
 */
export const getFractionDigits = (maxValue) =>
  maxValue ? Math.min(Math.max(2 - Math.floor(Math.log10(maxValue)), 0), 6) : 2;

/** @param {number} byteCount */
export function formatBytes(byteCount) {
  const unitIndex = Math.min(Math.floor(Math.log10(byteCount || 1) / 3), 3);
  return `${formatDecimal(byteCount / 1000 ** unitIndex)} ${["bytes", "kB", "MB", "GB"][unitIndex]}`;
}

/** @param {string} timestamp */
export const formatTimestamp = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const TASK_NAMES = { classification: "Classification", multilabel: "Multi-label", regression: "Regression" };
