// The Label view: keyboard-driven labelling of texts that are selected by active learning or at random.

import { fetchJson, getModelPath, isAbortError } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import {
  buildOutputSchema,
  fetchLabelCounts,
  formatTarget,
  getExampleText,
  getFieldValues,
  getTargetLabels,
} from "../lib/examples.js";
import { formatCount } from "../lib/format.js";
import { findActiveVersion } from "../lib/models.js";
import { buildViewUrl } from "../lib/route.js";
import { createJobProgressCard, createJobResultCard } from "../train/job.js";
import { startRetrainJob } from "../train/retrain.js";
import { computeCharacterWeights, renderHighlights } from "../ui/highlights.js";
import { createTargetPicker } from "../ui/target-picker.js";
import {
  createButton,
  createCard,
  createErrorNotice,
  createHint,
  createLinkButton,
  createPageHeader,
  createSegmentedControl,
  createStatistic,
  runWithErrorToast,
} from "../ui/widgets.js";
import { createImportCard, getLabelNameStore } from "./import.js";
import { createLabellingQueue } from "./queue.js";

const VIEW_DESCRIPTION = "Label a batch of texts, retrain, and repeat.";
const SAMPLING_MODE_DESCRIPTIONS = {
  "Active learning": "These texts are expected to improve the model most.",
  "Random sample":
    "These texts are sampled at random and have no suggestion, so your labels evaluate the active version without bias.",
};

/** @typedef {keyof typeof SAMPLING_MODE_DESCRIPTIONS} SamplingMode */

/** @param {ViewContext} context */
export async function renderLabelView(context) {
  const { modelName, query, signal } = context;
  const labelCounts = await fetchLabelCounts(context);
  let labelRenames = labelCounts.renamed;
  if (labelCounts.unlabelled === 0 || query.has("add")) {
    const title = labelCounts.labelled > 0 ? "Add texts to label" : "Import unlabelled texts";
    return [createPageHeader("Label", VIEW_DESCRIPTION), createImportCard(context, title)];
  }

  let activeVersion = findActiveVersion(context.model);
  let samplingMode = /** @type {SamplingMode} */ ("Active learning");
  const schema = buildOutputSchema(context, labelCounts, getLabelNameStore(modelName).get() ?? []);
  /** @type {import("../ui/target-picker.js").TargetPicker | undefined} */
  let targetPicker;
  const itemContainer = createElement("div", { class: "stack" });
  const errorContainer = createElement("div");
  const jobContainer = createElement("div");
  const statisticsContainer = createElement("div", { class: "stats" });
  const queue = createLabellingQueue(context, (error) => {
    setChildren(
      errorContainer,
      createErrorNotice(error),
      createHint("The label was not saved, so the text is back in the queue."),
    );
    renderCurrentItem();
  });

  async function loadNextBatch() {
    targetPicker = undefined;
    setChildren(itemContainer, createHint("Selecting texts…"));
    try {
      await queue.loadBatch({ isRandomSample: samplingMode === "Random sample", activeVersion, labelRenames });
      renderCurrentItem();
    } catch (error) {
      if (isAbortError(error)) return;
      setChildren(
        itemContainer,
        createErrorNotice(error),
        createElement("div", {}, createButton("Try again", loadNextBatch)),
      );
    }
  }

  /** @param {Target} [target] If undefined, the current item is skipped. */
  function completeItem(target) {
    for (const label of getTargetLabels(target ?? {})) if (!schema.labels.includes(label)) schema.labels.push(label);
    setChildren(errorContainer);
    queue.completeItem(target);
    if (queue.getCurrentItem()) renderCurrentItem();
    else loadNextBatch();
  }

  function confirmTarget() {
    const target = targetPicker?.getTarget();
    if (target) completeItem(target);
  }

  function undoLastItem() {
    queue.undoLastItem();
    renderCurrentItem();
  }

  function renderCurrentItem() {
    const item = queue.getCurrentItem();
    renderStatistics();
    targetPicker = item && createTargetPicker(schema, item.suggestion ?? {}, confirmTarget);
    const lastEntry = queue.undoStack.at(-1);
    const buttonRow = createElement(
      "div",
      { class: "row" },
      item &&
        (item.suggestion || schema.task !== "classification") &&
        createShortcutButton("Confirm", "Enter", confirmTarget, "primary"),
      item && createShortcutButton("Skip", "S", () => completeItem()),
      lastEntry && [
        createShortcutButton("Undo", "U", undoLastItem),
        createHint(lastEntry.target ? `Last: ${formatTarget(lastEntry.target)}` : "Last: skipped"),
      ],
    );
    const content = item
      ? [createHint(SAMPLING_MODE_DESCRIPTIONS[samplingMode]), renderItemText(item), targetPicker?.element]
      : createHint("No texts remain in the queue. Retrain to use the new labels.");
    setChildren(itemContainer, content, buttonRow);
    if (schema.task === "regression") targetPicker?.input.select();
  }

  function renderStatistics() {
    const labelledEntries = queue.undoStack.flatMap(({ item, target }) => (target ? [{ item, target }] : []));
    const suggestionEntries = labelledEntries.filter(({ item }) => item.suggestion && schema.task !== "regression");
    const acceptedCount = suggestionEntries.filter(({ item, target }) =>
      haveSameLabels(item.suggestion ?? {}, target),
    ).length;
    setChildren(
      statisticsContainer,
      createStatistic(
        "Labelled",
        formatCount(labelCounts.labelled + labelledEntries.length),
        `${formatCount(labelledEntries.length)} in this session`,
      ),
      createStatistic(
        "Remaining",
        formatCount(labelCounts.unlabelled - labelledEntries.length),
        "You need not label them all",
      ),
      suggestionEntries.length > 0 &&
        createStatistic(
          "Suggestions accepted",
          `${acceptedCount} of ${suggestionEntries.length}`,
          "On the model's most uncertain texts",
        ),
    );
  }

  async function retrainModel() {
    await queue.waitForWrites();
    setChildren(jobContainer, createJobProgressCard(await startRetrainJob(modelName), signal, handleJobFinished));
  }

  /** @param {Job} job */
  async function handleJobFinished(job) {
    setChildren(jobContainer, await createJobResultCard(context, job));
    activeVersion = findActiveVersion(await fetchJson("GET", getModelPath(modelName), { signal }));
    labelRenames = (await fetchLabelCounts(context)).renamed;
    await loadNextBatch();
  }

  /** @param {KeyboardEvent} event */
  function handleShortcut(event) {
    const { key, target } = event;
    const isEditing = target instanceof HTMLElement && target.matches("input, select, textarea, dialog *");
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (isEditing) return key === "Escape" && target.blur();
    const isControlFocused = target instanceof HTMLElement && target.matches(":is(a, button):focus-visible");
    const actionsByKey = {
      u: undoLastItem,
      s: () => targetPicker && completeItem(),
      "/": () => targetPicker?.input.focus(),
      enter: !isControlFocused && confirmTarget,
    };
    const action = /^[1-9]$/.test(key)
      ? () => targetPicker?.selectOption(Number(key) - 1)
      : Reflect.get(actionsByKey, key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    // The focus is cleared, because the next Enter key press would otherwise activate the last clicked button.
    if (target instanceof HTMLElement) target.blur();
    runWithErrorToast(action);
  }
  addEventListener("keydown", handleShortcut, { signal });

  renderStatistics();
  await loadNextBatch();
  const samplingModeControl = createSegmentedControl(Object.keys(SAMPLING_MODE_DESCRIPTIONS), (selectedMode) => {
    samplingMode = /** @type {SamplingMode} */ (selectedMode);
    loadNextBatch();
  });
  return [
    createPageHeader(
      "Label",
      VIEW_DESCRIPTION,
      createLinkButton("Add texts", buildViewUrl("label", { model: modelName, add: 1 }), "plain"),
      createButton("Retrain", retrainModel, "primary"),
    ),
    createCard({ title: "Next text", actions: samplingModeControl }, itemContainer, errorContainer),
    createElement("div", { class: "card" }, statisticsContainer),
    jobContainer,
  ];
}

/**
 * @param {Target} first
 * @param {Target} second
 */
const haveSameLabels = (first, second) =>
  String(getTargetLabels(first).sort()) === String(getTargetLabels(second).sort());

/**
 * @param {string} text
 * @param {string} shortcutKey
 * @param {() => void} onClick
 * @param {"" | "primary"} variant
 */
function createShortcutButton(text, shortcutKey, onClick, variant = "") {
  const button = createButton(text, onClick, variant);
  button.append(createElement("kbd", { "aria-hidden": true }, shortcutKey));
  return button;
}

/**
 * Renders the text of `item`, and highlights the terms that contribute to its suggestion.
 * @param {import("./queue.js").QueueItem} item
 */
function renderItemText({ example, suggestion }) {
  const terms = suggestion?.terms ?? [];
  const hasFields = Boolean(example.record) && (terms.length === 0 || terms.some(({ field }) => field));
  const fieldValues = hasFields ? getFieldValues(example) : { text: getExampleText(example) };
  const paragraphs = Object.entries(fieldValues).map(([column, text]) => {
    const weights = computeCharacterWeights(
      text,
      terms.filter(({ field }) => !hasFields || field === column),
    );
    return [
      hasFields && createHint(column),
      createElement("p", { dir: "auto" }, renderHighlights(text, weights), text.slice(weights.length)),
    ];
  });
  return createElement("blockquote", { class: "current-text", tabindex: 0 }, paragraphs);
}
