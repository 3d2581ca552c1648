// The Examples view: search, relabel, delete, erase and export a model's examples.

import { appendQuery, createSignalFactory, fetchBlob } from "../lib/api.js";
import { createElement, downloadBlob, setChildren } from "../lib/dom.js";
import {
  buildOutputSchema,
  deleteExample,
  fetchLabelCounts,
  formatTarget,
  getExampleText,
  getExamplesPath,
  listExamples,
  saveExample,
} from "../lib/examples.js";
import { formatCount } from "../lib/format.js";
import { buildViewUrl } from "../lib/route.js";
import { createRetrainButton } from "../train/retrain.js";
import { confirmDeletion } from "../ui/dialogs.js";
import { renderTable } from "../ui/table.js";
import { promptForTarget } from "../ui/target-picker.js";
import {
  buildSelectOptions,
  createButton,
  createCard,
  createEmptyState,
  createErrorNotice,
  createExcerpt,
  createHint,
  createLabelName,
  createLinkButton,
  createPageHeader,
  createSelect,
  renderRecord,
} from "../ui/widgets.js";
import { showEraseDialog } from "./erase.js";
import { createLabelsCard } from "./labels.js";

const PAGE_SIZE = 25;
const SEARCH_DEBOUNCE_MS = 200;
const ORIGIN_NAMES = { upload: "Uploaded", feedback: "Feedback", picked: "Active learning", collected: "Collected" };

/** @param {ViewContext} context */
export async function renderExamplesView(context) {
  const { modelName, signal } = context;
  let labelCounts = await fetchLabelCounts(context);
  if (labelCounts.labelled + labelCounts.unlabelled === 0) {
    return createEmptyState(
      "There are no examples",
      `“${modelName}” stores the rows that you upload, label or correct.`,
      createLinkButton("Train on a file", buildViewUrl("train", { model: modelName }), "primary"),
      createLinkButton("Label texts", buildViewUrl("label", { model: modelName })),
    );
  }
  const filters = { q: "", label: "", origin: "", labelled: "" };
  /**
   * The pagination cursor of each page, from the first page to the current one.
   * @type {string[]}
   */
  let pageCursors = [""];
  const createRequestSignal = createSignalFactory(signal);
  const pageContainer = createElement("div", { class: "stack async-content" });
  const labelSelectContainer = createElement("div");
  const labelsCard = createLabelsCard(context, (label) => applyFilters({ label }), reloadExamples);

  async function loadPage() {
    const requestSignal = createRequestSignal();
    pageContainer.ariaBusy = "true";
    const parameters = { ...filters, limit: PAGE_SIZE, next: pageCursors.at(-1) };
    const content = await listExamples(modelName, parameters, requestSignal).then(renderExamplePage, createErrorNotice);
    if (requestSignal.aborted) return;
    pageContainer.ariaBusy = null;
    setChildren(pageContainer, content);
  }

  /** @param {Partial<typeof filters>} changedFilters */
  function applyFilters(changedFilters) {
    Object.assign(filters, changedFilters);
    pageCursors = [""];
    renderLabelControls();
    loadPage();
  }

  async function reloadExamples() {
    labelCounts = await fetchLabelCounts(context);
    if (!Object.hasOwn(labelCounts.labels, filters.label)) filters.label = "";
    renderLabelControls();
    await loadPage();
  }

  function renderLabelControls() {
    const options = Object.keys(labelCounts.labels).map((label) => ({ value: label, text: label }));
    const hadFocus = labelSelectContainer.contains(document.activeElement);
    setChildren(
      labelSelectContainer,
      options.length > 0 &&
        createSelect("Label", [{ value: "", text: "Any label" }, ...options], filters.label, (label) =>
          applyFilters({ label }),
        ),
    );
    if (hadFocus) labelSelectContainer.querySelector("select")?.focus();
    labelsCard.setLabelCounts(labelCounts);
  }

  /** @param {ExamplePage} page */
  function renderExamplePage({ examples, total, next: nextCursor }) {
    const offset = (pageCursors.length - 1) * PAGE_SIZE;
    /** @param {string[]} cursors */
    const navigateToPage = (cursors) => {
      pageCursors = cursors;
      return loadPage();
    };
    return [
      renderTable(
        examples,
        [
          {
            header: "Text",
            type: "text",
            renderCell: ({ text, record }) => (record ? renderRecord(record) : createExcerpt(text ?? "")),
          },
          {
            header: "Label",
            renderCell: (example) =>
              formatTarget(example) ? createLabelName(formatTarget(example)) : createHint("Unlabelled"),
          },
          { header: "Origin", renderCell: ({ origin }) => origin && ORIGIN_NAMES[origin] },
          { header: "Actions", renderCell: renderRowActions },
        ],
        PAGE_SIZE,
        "No example matches.",
      ),
      createElement(
        "div",
        { class: "row space-between" },
        createHint(
          examples.length > 0 &&
            `${formatCount(offset + 1)} to ${formatCount(offset + examples.length)} of ${formatCount(total)}`,
        ),
        createElement(
          "div",
          { class: "row" },
          pageCursors.length > 1 && createButton("Previous", () => navigateToPage(pageCursors.slice(0, -1))),
          nextCursor && createButton("Next", () => navigateToPage([...pageCursors, nextCursor])),
        ),
      ),
    ];
  }

  /** @param {ExampleInput} example */
  function renderRowActions(example) {
    const handleRelabel = async () => {
      const schema = buildOutputSchema(context, labelCounts);
      const task = example.labels ? "multilabel" : example.value != null ? "regression" : schema.task;
      const savedTarget = await promptForTarget(getExampleText(example), { ...schema, task }, example, (target) =>
        saveExample(modelName, example, target),
      );
      if (savedTarget) await reloadExamples();
    };
    const handleDelete = async () => {
      const warning = `Future versions will not be trained on “${getExampleText(example).slice(0, 200)}”.`;
      const isDeleted = await confirmDeletion(`Delete this example of “${modelName}”?`, warning, () =>
        deleteExample(modelName, example),
      );
      if (isDeleted) await reloadExamples();
    };
    return createElement(
      "div",
      { class: "row actions" },
      createButton("Relabel", handleRelabel, "plain"),
      createButton("Delete", handleDelete, "plain danger"),
    );
  }

  /** @param {"csv" | "jsonl"} format */
  async function exportExamples(format) {
    const blob = await fetchBlob("GET", appendQuery(getExamplesPath(modelName), { ...filters, format }));
    downloadBlob(`${modelName}-examples.${format}`, blob);
  }

  let debounceTimer = 0;
  const searchInput = createElement("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the texts",
  });
  searchInput.addEventListener("input", () => {
    clearTimeout(debounceTimer);
    debounceTimer = window.setTimeout(() => applyFilters({ q: searchInput.value }), SEARCH_DEBOUNCE_MS);
  });
  renderLabelControls();
  await loadPage();

  const exportButtons = createElement(
    "div",
    { class: "row" },
    createButton("Export CSV", () => exportExamples("csv"), "plain"),
    createButton("Export JSONL", () => exportExamples("jsonl"), "plain"),
  );
  const originOptions = buildSelectOptions({ "": "Any origin", ...ORIGIN_NAMES });
  const statusOptions = buildSelectOptions({ "": "Any status", true: "Labelled", false: "Unlabelled" });
  return [
    createPageHeader(
      "Examples",
      "The model's training data. Edits affect predictions after you retrain.",
      createButton("Erase texts…", async () => (await showEraseDialog(modelName)) && reloadExamples(), "plain danger"),
      createRetrainButton(context),
    ),
    createCard(
      {
        title: "Texts",
        description: "Oldest first. An export contains all examples that match the filters.",
        actions: exportButtons,
      },
      createElement(
        "div",
        { class: "fields filters" },
        searchInput,
        labelSelectContainer,
        createSelect("Origin", originOptions, "", (origin) => applyFilters({ origin })),
        createSelect("Labelling status", statusOptions, "", (status) => applyFilters({ labelled: status })),
      ),
      pageContainer,
    ),
    labelsCard.element,
  ];
}
