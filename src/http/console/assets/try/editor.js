// A textarea with inline highlights. The highlights are rendered in a copy of the text behind the transparent textarea.

import { createElement, setChildren } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { MAX_HIGHLIGHTED_LENGTH, computeCharacterWeights, renderHighlights } from "../ui/highlights.js";
import { createHint } from "../ui/widgets.js";

/**
 * @param {string} ariaLabel
 * @param {string} initialText
 * @param {() => void} onInput
 */
export function createHighlightEditor(ariaLabel, initialText, onInput) {
  const textArea = createElement(
    "textarea",
    { "aria-label": ariaLabel, placeholder: "Type or paste a text…", spellcheck: "false", dir: "auto" },
    initialText,
  );
  const backdrop = createElement("div", { class: "backdrop", "aria-hidden": true, dir: "auto" });
  const lengthLimitHint = createHint(
    `The entire text is classified. Only the first ${formatCount(MAX_HIGHLIGHTED_LENGTH)} characters are highlighted.`,
  );
  let highlightState = { text: "", weights: new Float32Array() };

  /**
   * Retains the highlights on the unchanged prefix of the text, so that they do not flicker while a request is pending.
   */
  function renderBackdrop() {
    const text = textArea.value;
    lengthLimitHint.hidden = text.length <= MAX_HIGHLIGHTED_LENGTH;
    let prefixLength = 0;
    while (prefixLength < highlightState.weights.length && text[prefixLength] === highlightState.text[prefixLength])
      prefixLength += 1;
    // The trailing newline prevents an empty last line from collapsing to zero height.
    setChildren(
      backdrop,
      renderHighlights(text, highlightState.weights.subarray(0, prefixLength)),
      `${text.slice(prefixLength)}\n`,
    );
  }
  textArea.addEventListener("input", () => {
    renderBackdrop();
    onInput();
  });
  textArea.setSelectionRange(initialText.length, initialText.length);
  renderBackdrop();

  return {
    element: createElement(
      "div",
      {},
      createElement("div", { class: "editor" }, createElement("div", {}, backdrop, textArea)),
      lengthLimitHint,
    ),
    getText: () => textArea.value,
    /** @param {string} text */
    setText(text) {
      textArea.value = text;
      textArea.dispatchEvent(new Event("input"));
    },
    /**
     * @param {string} text
     * @param {Term[]} terms Their spans must be in UTF-16 code units.
     */
    highlightTerms(text, terms) {
      highlightState = { text, weights: computeCharacterWeights(text, terms) };
      renderBackdrop();
    },
  };
}
