// The Explanation card, which decomposes a prediction's score into term contributions and the bias.

import { createElement } from "../lib/dom.js";
import { formatSignedNumber, getFractionDigits } from "../lib/format.js";
import { createBar, createCard, createTruncatedText } from "../ui/widgets.js";

const MAX_LISTED_TERMS = 8;

/** @param {Prediction} prediction */
export function createExplanationCard(prediction) {
  const { bias, score, explained: explainedLabel } = prediction;
  const topTerms = (prediction.terms ?? []).slice(0, MAX_LISTED_TERMS);
  const maxContribution = Math.max(0, ...topTerms.map((term) => Math.abs(term.contribution)));
  const fractionDigits = explainedLabel == null ? getFractionDigits(maxContribution) : 2;
  /** @param {number | null | undefined} value */
  const roundValue = (value) => Number((value ?? 0).toFixed(fractionDigits));
  // The remainder is computed from rounded values, so that the displayed rows sum exactly to the displayed score.
  const otherTermsContribution = topTerms.reduce(
    (remainder, term) => remainder - roundValue(term.contribution),
    roundValue(score) - roundValue(bias),
  );

  /**
   * @param {Child} header
   * @param {number} value
   * @param {Child} [bar]
   */
  const renderRow = (header, value, bar) =>
    createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, header),
      createElement("td", {}, bar),
      createElement("td", { class: "is-number" }, formatSignedNumber(value, fractionDigits)),
    );
  /**
   * Only terms have bars, because the bias is often much larger and would dominate the scale.
   * @param {number} contribution
   */
  const createDivergingBar = (contribution) =>
    createElement(
      "span",
      { class: "diverging-bar" },
      createBar(Math.abs(contribution) / (maxContribution || 1), contribution < 0 ? "negative" : "positive"),
    );
  /** @param {string} text */
  const createMutedText = (text) => createElement("span", { class: "text-muted" }, text);

  const isClamped = prediction.value != null && roundValue(prediction.value) !== roundValue(score);
  const regressionDescription = isClamped
    ? "The contributions sum to the score. The value is clamped to the range of the training data."
    : "The contributions sum to the value.";
  const description =
    explainedLabel == null
      ? regressionDescription
      : ["The contributions sum to the score of ", createElement("bdi", {}, explainedLabel), "."];
  const termRows = topTerms.map(({ term, field, contribution }) =>
    renderRow(
      createTruncatedText(field && !term.includes("=") ? `${field}: ${term}` : term),
      contribution,
      createDivergingBar(contribution),
    ),
  );
  const totalRow = createElement(
    "tr",
    {},
    createElement("th", { scope: "row", colspan: 2 }, explainedLabel == null && !isClamped ? "Value" : "Score"),
    createElement("td", { class: "is-number" }, formatSignedNumber(score ?? 0, fractionDigits)),
  );
  return createCard(
    { title: "Explanation", description },
    createElement(
      "table",
      { class: "contributions" },
      createElement(
        "tbody",
        {},
        termRows,
        renderRow(createMutedText("All other terms"), otherTermsContribution),
        renderRow(createMutedText("Bias"), bias ?? 0),
      ),
      createElement("tfoot", {}, totalRow),
    ),
  );
}
