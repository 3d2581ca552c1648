// Tables that render their rows incrementally, so that thousands of rows do not block the page.

import { createElement, setChildren } from "../lib/dom.js";
import { formatCount } from "../lib/format.js";
import { createHint } from "./widgets.js";

const ROWS_PER_BATCH = 100;

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} header
 * @property {(row: Row) => Child} renderCell
 * @property {"number" | "text" | "bar"} [type]
 */

/**
 * Renders the first `initialRowCount` rows, and a button that appends more.
 * @template Row
 * @param {Row[]} rows
 * @param {TableColumn<Row>[]} columns
 */
export function renderTable(rows, columns, initialRowCount = 10, emptyMessage = "No entries.") {
  const tableBody = createElement("tbody");
  const showMoreButton = createElement("button", {
    type: "button",
    class: "button plain",
    onclick: () => appendRows(ROWS_PER_BATCH),
  });

  /** @param {number} rowCount */
  function appendRows(rowCount) {
    for (const row of rows.slice(tableBody.rows.length, tableBody.rows.length + rowCount)) {
      const cells = columns.map(({ type, renderCell }) =>
        createElement("td", { class: type && `is-${type}` }, renderCell(row)),
      );
      tableBody.append(createElement("tr", {}, cells));
    }
    const remainingCount = rows.length - tableBody.rows.length;
    showMoreButton.hidden = remainingCount === 0;
    setChildren(
      showMoreButton,
      remainingCount > ROWS_PER_BATCH
        ? `Show ${ROWS_PER_BATCH} more of ${formatCount(remainingCount)}`
        : `Show ${remainingCount} more`,
    );
  }
  appendRows(initialRowCount);
  if (rows.length === 0) return createHint(emptyMessage);

  const headerCells = columns.map(({ header, type }) =>
    createElement("th", { scope: "col", class: type && `is-${type}` }, header),
  );
  const table = createElement("table", {}, createElement("thead", {}, createElement("tr", {}, headerCells)), tableBody);
  return createElement("div", {}, createElement("div", { class: "scroll" }, table), showMoreButton);
}

/**
 * Returns a column for the spreadsheet row number and, if the two can differ, a column for the line number.
 * @param {{line: number, row?: number | null}[]} rows
 * @returns {TableColumn<{line: number, row?: number | null}>[]}
 */
export const createPositionColumns = (rows) => [
  { header: "Row", type: "number", renderCell: ({ row, line }) => (row ?? line) || "–" },
  ...(rows.some(({ row }) => row != null) ? [LINE_NUMBER_COLUMN] : []),
];

/** @type {TableColumn<{line: number}>} */
const LINE_NUMBER_COLUMN = { header: "Line", type: "number", renderCell: ({ line }) => line || "–" };

/**
 * Creates a search input that passes a label predicate to `onChange` whenever the query changes.
 * @param {(matchesFilter: LabelPredicate) => void} onChange
 */
export function createLabelFilter(onChange) {
  const input = createElement("input", { type: "search", placeholder: "Find a label", "aria-label": "Find a label" });
  input.addEventListener("input", () => {
    const queryWords = normalizeLabel(input.value).split(" ");
    onChange((label) => queryWords.every((word) => normalizeLabel(label).includes(word)));
  });
  return input;
}

export const NO_MATCH_MESSAGE = "No label matches.";

/**
 * Normalizes case and separators, so that the query "card arrival" matches `Card_Arrival`.
 * @param {string} label
 */
export const normalizeLabel = (label) =>
  label
    .toLowerCase()
    .replace(/[\s_\-./]+/g, " ")
    .trim();
