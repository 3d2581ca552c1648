// The column picker, which assigns the text, category and label roles to a file's columns.

import { createElement } from "../lib/dom.js";
import { renderTable } from "../ui/table.js";
import { createLabelName } from "../ui/widgets.js";

/** @typedef {{text: string[], label: string[], category: string[]}} ColumnRoles */

/** @type {ColumnRoles} */
export const EMPTY_COLUMN_ROLES = { text: [], category: [], label: [] };

/**
 * @param {CorpusSummary} corpus
 * @returns {ColumnRoles}
 */
export function getColumnRoles({
  columns,
  text_columns: textColumns,
  field_columns: categoricalColumns = [],
  label_column: labelColumn,
}) {
  const columnNames = columns.map(({ name }) => name);
  /**
   * The server joins multiple label columns with commas. A name may contain commas too, so the list cannot be split.
   * @param {string} text
   */
  const wrapInCommas = (text) => `,${text.replaceAll(", ", ",")},`;
  const labelColumns = columnNames.includes(labelColumn)
    ? [labelColumn]
    : columnNames.filter((name) => wrapInCommas(labelColumn).includes(wrapInCommas(name)));
  return { text: textColumns, category: categoricalColumns, label: labelColumns };
}

/**
 * `selectedRoles` contains only the user's explicit selections. The server infers the other roles on every dry run,
 * so reverting a selection restores the previous result.
 * @param {object} options
 * @param {Column[]} options.columns
 * @param {ColumnRoles} options.inferredRoles
 * @param {ColumnRoles} options.selectedRoles
 * @param {boolean} options.allowsMultipleLabels Whether each label may have its own 0/1 indicator column.
 * @param {(selectedRoles: ColumnRoles) => void} options.onChange
 */
export function createColumnPicker({ columns, inferredRoles, selectedRoles, allowsMultipleLabels, onChange }) {
  const selectedColumns = Object.values(selectedRoles).flat();
  /** @param {keyof ColumnRoles} role */
  const getCheckedColumns = (role) =>
    selectedRoles[role].length > 0
      ? selectedRoles[role]
      : inferredRoles[role].filter((name) => !selectedColumns.includes(name));
  /**
   * @param {keyof ColumnRoles} role
   * @param {string} columnName
   */
  const createRoleInput = (role, columnName) =>
    createElement("input", {
      type: role === "label" && !allowsMultipleLabels ? "radio" : "checkbox",
      name: role,
      "aria-label": `Use ${columnName} as the ${role}`,
      checked: getCheckedColumns(role).includes(columnName),
      onchange: ({ target }) => {
        /** @param {string[]} names */
        const excludeColumn = (names) => names.filter((name) => name !== columnName);
        const otherColumns = target.type === "radio" ? [] : excludeColumn(getCheckedColumns(role));
        onChange({
          text: excludeColumn(selectedRoles.text),
          category: excludeColumn(selectedRoles.category),
          label: excludeColumn(selectedRoles.label),
          [role]: target.checked ? [...otherColumns, columnName] : otherColumns,
        });
      },
    });
  return renderTable(
    columns,
    [
      { header: "Text", renderCell: ({ name }) => createRoleInput("text", name) },
      { header: "Category", renderCell: ({ name }) => createRoleInput("category", name) },
      { header: "Label", renderCell: ({ name }) => createRoleInput("label", name) },
      { header: "Column", renderCell: ({ name }) => createLabelName(name) },
      {
        header: "Values",
        type: "text",
        renderCell: ({ samples }) => createElement("span", { class: "text-muted excerpt" }, samples.join(" · ")),
      },
    ],
    columns.length,
  );
}
