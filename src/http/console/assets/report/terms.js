// The terms with the largest positive and negative weights for each label.

import { createElement, setChildren } from "../lib/dom.js";
import { formatSignedNumber, getFractionDigits } from "../lib/format.js";
import { createBar, createCard, createHint, createSelect, createTruncatedText } from "../ui/widgets.js";

/** @param {LabelTerms[]} termsByLabel */
export function createTopTermsCard(termsByLabel) {
  const termsContainer = createElement("div", { class: "terms" });

  /** @param {LabelTerms} labelTerms */
  function renderTerms({ label, for: positiveTerms, against: negativeTerms }) {
    const maxWeight = Math.max(0, ...[...positiveTerms, ...negativeTerms].map(({ weight }) => Math.abs(weight)));
    /**
     * @param {string} title
     * @param {LabelTerms["for"]} terms
     * @param {"positive" | "negative"} variant
     */
    const renderTermList = (title, terms, variant) =>
      createElement(
        "div",
        {},
        createElement("h3", {}, title),
        terms.length === 0 && createHint("None"),
        createElement(
          "ol",
          {},
          terms.map(({ term, weight }) =>
            createElement(
              "li",
              {},
              createTruncatedText(term),
              createElement("span", { class: "numeric" }, formatSignedNumber(weight, getFractionDigits(maxWeight))),
              createBar(Math.abs(weight) / maxWeight, variant),
            ),
          ),
        ),
      );
    setChildren(
      termsContainer,
      renderTermList(label == null ? "Increase the value" : "Positive", positiveTerms, "positive"),
      renderTermList(label == null ? "Decrease the value" : "Negative", negativeTerms, "negative"),
    );
  }
  renderTerms(termsByLabel[0]);

  const options = termsByLabel.map(({ label }, index) => ({ value: index, text: label ?? "" }));
  const actions =
    options.length > 1 && createSelect("Label", options, 0, (index) => renderTerms(termsByLabel[Number(index)]));
  return createCard(
    { title: "Top terms", description: "The terms with the largest weights.", actions },
    termsContainer,
  );
}
