// The Labels card: the example count of each label, and renaming or merging labels.

import { getModelPath, sendJson } from "../lib/api.js";
import { createElement, setChildren } from "../lib/dom.js";
import { sortLabelsByCount } from "../lib/examples.js";
import { formatCount, formatQuantity } from "../lib/format.js";
import { showFormDialog } from "../ui/dialogs.js";
import { NO_MATCH_MESSAGE, createLabelFilter, renderTable } from "../ui/table.js";
import {
  createBar,
  createButton,
  createCard,
  createDatalist,
  createField,
  createHint,
  createLabelName,
} from "../ui/widgets.js";

const INITIAL_ROW_COUNT = 10;

/**
 * @param {ViewContext} context
 * @param {(label: string) => void} onSelectLabel
 * @param {() => Promise<void>} onRename
 */
export function createLabelsCard({ modelName }, onSelectLabel, onRename) {
  /** @type {{label: string, count: number}[]} */
  let labelRows = [];
  /** @type {LabelPredicate} */
  let matchesFilter = () => true;
  const tableContainer = createElement("div");
  const filterInput = createLabelFilter((predicate) => {
    matchesFilter = predicate;
    renderLabelTable();
  });
  const element = createCard(
    { title: "Labels", description: "To merge two labels, rename one to the other.", actions: filterInput },
    tableContainer,
  );

  /**
   * @param {string} oldName
   * @param {number} exampleCount
   */
  async function showRenameDialog(oldName, exampleCount) {
    const nameInput = createElement("input", { required: true, value: oldName });
    const mergeWarning = createHint();
    nameInput.addEventListener("input", () => {
      const mergeTarget = labelRows.find(
        ({ label }) => label !== oldName && label.toLowerCase() === nameInput.value.trim().toLowerCase(),
      );
      setChildren(
        mergeWarning,
        mergeTarget &&
          `This merges its ${formatQuantity(exampleCount, "example")} with the ${formatCount(mergeTarget.count)} of “${mergeTarget.label}”. A merge cannot be undone.`,
      );
    });
    const onSubmit = () =>
      sendJson("POST", `${getModelPath(modelName)}/labels`, { rename: { [oldName]: nameInput.value } });
    const content = [
      createField("New name", nameInput),
      createDatalist(
        nameInput,
        labelRows.map(({ label }) => label),
      ),
      mergeWarning,
    ];
    if (await showFormDialog(`Rename “${oldName}” in “${modelName}”`, content, { submitLabel: "Rename", onSubmit }))
      await onRename();
  }

  /** @param {string} label */
  function selectLabel(label) {
    onSelectLabel(label);
    scrollTo(0, 0);
  }

  function renderLabelTable() {
    const table = renderTable(
      labelRows.filter(({ label }) => matchesFilter(label)),
      [
        { header: "Label", renderCell: ({ label }) => createLabelName(label) },
        { header: "Distribution", type: "bar", renderCell: ({ count }) => createBar(count / labelRows[0].count) },
        { header: "Examples", type: "number", renderCell: ({ count }) => formatCount(count) },
        {
          header: "Actions",
          renderCell: ({ label, count }) =>
            createElement(
              "div",
              { class: "row actions" },
              createButton("Show", () => selectLabel(label), "plain"),
              createButton("Rename…", () => showRenameDialog(label, count), "plain"),
            ),
        },
      ],
      INITIAL_ROW_COUNT,
      NO_MATCH_MESSAGE,
    );
    setChildren(tableContainer, table);
  }

  return {
    element,
    /** @param {LabelCounts} labelCounts */
    setLabelCounts({ labels }) {
      labelRows = sortLabelsByCount(labels);
      element.hidden = labelRows.length === 0;
      filterInput.hidden = labelRows.length <= INITIAL_ROW_COUNT && !filterInput.value;
      renderLabelTable();
    },
  };
}
