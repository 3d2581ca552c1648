// Displays a request as a curl, JavaScript or Python snippet, with a copy button.

import { createElement, setChildren } from "../lib/dom.js";
import { generateSnippets } from "../lib/snippets.js";
import { createButton, createSegmentedControl } from "./widgets.js";

export function createSnippetPanel() {
  const codeBlock = createElement("pre", { tabindex: 0 });
  /** @type {Record<string, string>} */
  let snippetsByLanguage = {};
  let selectedLanguage = "curl";

  const copyButton = createButton(
    "Copy",
    async () => {
      // The Clipboard API is unavailable outside secure contexts, so the fallback selects the snippet for manual copying.
      if (!navigator.clipboard) return getSelection()?.selectAllChildren(codeBlock);
      await navigator.clipboard.writeText(snippetsByLanguage[selectedLanguage]);
      setChildren(copyButton, "Copied");
    },
    "plain",
  );
  const languageControl = createSegmentedControl(["curl", "JavaScript", "Python"], (language) => {
    selectedLanguage = language;
    renderSnippet();
  });

  function renderSnippet() {
    setChildren(codeBlock, snippetsByLanguage[selectedLanguage]);
    setChildren(copyButton, "Copy");
  }

  return {
    element: createElement(
      "div",
      { class: "code" },
      createElement("div", { class: "row space-between" }, languageControl, copyButton),
      codeBlock,
    ),
    /** @param {SnippetRequest} request */
    setRequest(request) {
      snippetsByLanguage = generateSnippets(request);
      renderSnippet();
    },
  };
}
