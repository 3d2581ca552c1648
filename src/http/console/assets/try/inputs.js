// The input form of the Try it view: one editor for a single-text model, or one editor per column of a record.

import { createElement } from "../lib/dom.js";
import { createField } from "../ui/widgets.js";
import { createHighlightEditor } from "./editor.js";

/**
 * @param {{columns?: string[], field_columns?: string[]} | undefined} version
 * @param {FieldValues} initialValues
 * @param {() => void} onInput
 */
export function createInputForm(version, initialValues, onInput) {
  const { columns = [], field_columns: categoricalColumns = [] } = version ?? {};
  const isRecord = columns.length > 0;
  const columnEditors = (isRecord ? columns : ["text"]).map((column) => ({
    column,
    editor: createHighlightEditor(isRecord ? column : "Text to classify", initialValues[column] ?? "", onInput),
  }));
  const lastTextColumnIndex = columns.length - categoricalColumns.length - 1;
  const getValues = () => Object.fromEntries(columnEditors.map(({ column, editor }) => [column, editor.getText()]));
  return {
    element: isRecord
      ? createElement(
          "div",
          { class: "stack" },
          columnEditors.map(({ column, editor }, index) =>
            createElement(
              "div",
              { class: index === lastTextColumnIndex ? "" : "compact" },
              createField(column, editor.element),
            ),
          ),
        )
      : columnEditors[0].editor.element,
    getValues,
    /** Returns the `record` or `text` field of a request body. */
    getModelInput: () => (isRecord ? { record: getValues() } : { text: getValues().text }),
    /** @param {FieldValues} values */
    setValues: (values) => columnEditors.forEach(({ column, editor }) => editor.setText(values[column] ?? "")),
    /**
     * @param {FieldValues} requestValues
     * @param {Term[]} terms
     */
    highlightTerms: (requestValues, terms) =>
      columnEditors.forEach(({ column, editor }) =>
        editor.highlightTerms(
          requestValues[column],
          terms.filter((term) => !isRecord || term.field === column),
        ),
      ),
  };
}
