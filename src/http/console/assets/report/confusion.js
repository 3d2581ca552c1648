// The confusion matrix, and the table of the most confused label pairs.

import { createElement } from "../lib/dom.js";
import { formatCount, formatQuantity } from "../lib/format.js";
import { renderTable } from "../ui/table.js";
import { createCard, createLabelName } from "../ui/widgets.js";

/** A matrix with more labels is unreadable. */
const MAX_MATRIX_LABELS = 10;

/** @param {ModelReport} report */
export function createConfusionMatrixCard({ confusion, classes }) {
  if (confusion.length === 0) return null;
  const labels =
    classes.length > MAX_MATRIX_LABELS ? selectMostConfusedLabels(confusion) : classes.map(({ label }) => label);
  const isTruncated = labels.length < classes.length;
  const columnLabels = isTruncated ? [...labels, "any other"] : labels;
  const matrix = labels.map(() => Array(columnLabels.length).fill(0));
  for (const cell of confusion) {
    const matrixRow = matrix[labels.indexOf(cell.actual)];
    const columnIndex = labels.indexOf(cell.predicted);
    if (matrixRow) matrixRow[columnIndex < 0 ? labels.length : columnIndex] += cell.count;
  }

  const tableRows = labels.map((actualLabel, rowIndex) => {
    const rowTotal = matrix[rowIndex].reduce((sum, count) => sum + count);
    const cells = matrix[rowIndex].map((count, columnIndex) =>
      createElement(
        "td",
        {
          class: count === 0 ? "zero" : rowIndex === columnIndex ? "correct" : "incorrect",
          // The square root keeps small error counts visible next to large counts on the diagonal.
          "--intensity": Math.sqrt(count / (rowTotal || 1)),
          title: `${formatQuantity(count, "row")} of ${actualLabel} predicted as ${columnLabels[columnIndex]}`,
        },
        formatCount(count),
      ),
    );
    return createElement("tr", {}, createElement("th", { scope: "row" }, createLabelName(actualLabel)), cells);
  });
  const hasHorizontalHeaders = columnLabels.length <= 5 && columnLabels.every((label) => label.length <= 10);
  const headerCells = columnLabels.map((label) => createElement("th", { scope: "col" }, createLabelName(label)));
  const table = createElement(
    "table",
    { class: hasHorizontalHeaders ? "matrix" : "matrix dense", "--column-count": columnLabels.length },
    createElement("thead", {}, createElement("tr", {}, createElement("td"), headerCells)),
    createElement("tbody", {}, tableRows),
  );
  const truncationNote = isTruncated
    ? ` These are the ${labels.length} most confused of ${formatCount(classes.length)} labels.`
    : "";
  return createCard(
    {
      title: "Confusion matrix",
      description: `Rows are true labels, and columns are predicted labels.${truncationNote}`,
    },
    createElement("div", { class: "scroll" }, table),
  );
}

/**
 * Returns the labels of the largest off-diagonal cells, with the two labels of each cell adjacent.
 * @param {ModelReport["confusion"]} confusion
 */
function selectMostConfusedLabels(confusion) {
  /** @param {ModelReport["confusion"][number]} cell */
  const getErrorCount = (cell) => (cell.actual === cell.predicted ? 0 : cell.count);
  const labels = confusion
    .toSorted((a, b) => getErrorCount(b) - getErrorCount(a))
    .flatMap((cell) => [cell.actual, cell.predicted]);
  return [...new Set(labels)].slice(0, MAX_MATRIX_LABELS);
}

/**
 * The card is omitted for five labels or fewer, where it would duplicate the confusion matrix.
 * @param {ModelReport} report
 */
export function createConfusedPairsCard({ confusion, classes }) {
  /** @type {Map<string, {firstLabel: string, secondLabel: string, errorCount: number}>} */
  const pairsByKey = new Map();
  for (const { actual, predicted, count } of confusion.filter((cell) => cell.actual !== cell.predicted)) {
    const [firstLabel, secondLabel] = [actual, predicted].sort();
    const key = JSON.stringify([firstLabel, secondLabel]);
    pairsByKey.set(key, { firstLabel, secondLabel, errorCount: count + (pairsByKey.get(key)?.errorCount ?? 0) });
  }
  const description =
    "Labels that are often confused may need merging, or clearer examples. Errors in both directions are counted.";
  return (
    classes.length > 5 &&
    pairsByKey.size > 0 &&
    createCard(
      { title: "Most confused labels", description },
      renderTable(
        [...pairsByKey.values()].sort((a, b) => b.errorCount - a.errorCount),
        [
          { header: "First label", renderCell: ({ firstLabel }) => createLabelName(firstLabel) },
          { header: "Second label", renderCell: ({ secondLabel }) => createLabelName(secondLabel) },
          { header: "Rows", type: "number", renderCell: ({ errorCount }) => formatCount(errorCount) },
        ],
      ),
    )
  );
}
