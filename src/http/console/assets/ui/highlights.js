// Highlights the words of a text by their positive or negative contribution to a prediction.

import { createElement } from "../lib/dom.js";

/**
 * Only this many leading characters are highlighted, because the layout of more highlights would delay keyboard input.
 */
export const MAX_HIGHLIGHTED_LENGTH = 20_000;
const MIN_HIGHLIGHT_INTENSITY = 0.06;

/**
 * Sums the contributions of `terms` at each of the first `MAX_HIGHLIGHTED_LENGTH` characters of `text`.
 * @param {string} text
 * @param {Term[]} terms Their spans must be in UTF-16 code units.
 */
export function computeCharacterWeights(text, terms) {
  const weights = new Float32Array(Math.min(text.length, MAX_HIGHLIGHTED_LENGTH));
  for (const { contribution, spans } of terms) {
    for (const [start, end] of spans) {
      for (let offset = start; offset < Math.min(end, weights.length); offset += 1) weights[offset] += contribution;
    }
  }
  return weights;
}

/**
 * Splits `text` into spans of equal weight, and highlights each span in proportion to the maximum absolute weight.
 * @param {string} text
 * @param {Float32Array} weights
 */
export function renderHighlights(text, weights) {
  const maxWeight = weights.reduce((maximum, weight) => Math.max(maximum, Math.abs(weight)), 0);
  const nodes = [];
  for (let start = 0, end = 1; start < weights.length; end += 1) {
    if (weights[end] === weights[start]) continue;
    const spanText = text.slice(start, end);
    const intensity = Math.abs(weights[start]) / maxWeight;
    const signClass = weights[start] > 0 ? "positive" : "negative";
    const isHighlighted = intensity > MIN_HIGHLIGHT_INTENSITY && spanText.trim();
    nodes.push(
      isHighlighted ? createElement("mark", { class: signClass, "--intensity": intensity }, spanText) : spanText,
    );
    start = end;
  }
  return nodes;
}
