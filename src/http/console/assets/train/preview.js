// The preview of a parsed corpus: its size, first rows, label counts and skipped rows.

import { createElement } from "../lib/dom.js";
import { sortLabelsByCount } from "../lib/examples.js";
import { TASK_NAMES, formatCount, formatQuantity } from "../lib/format.js";
import { createPositionColumns, renderTable } from "../ui/table.js";
import {
  createBar,
  createCard,
  createExcerpt,
  createLabelName,
  createStatistic,
  createWarningNotices,
  renderRecord,
} from "../ui/widgets.js";

/** @param {CorpusSummary} corpus */
export function renderCorpusOverview(corpus) {
  const labelCount = Object.keys(corpus.labels).length;
  return [
    createElement(
      "div",
      { class: "stats" },
      createStatistic("Format", corpus.format.toUpperCase(), corpus.encoding),
      createStatistic("Rows", formatCount(corpus.rows_used), `${formatCount(corpus.rows_skipped)} skipped`),
      createStatistic(
        "Task",
        TASK_NAMES[corpus.task],
        labelCount ? formatQuantity(labelCount, "label") : "Predicts a number",
      ),
    ),
    createWarningNotices(corpus.warnings, corpus),
  ];
}

/** @param {CorpusSummary} corpus */
export function renderCorpusPreview({
  sample: sampleRows,
  labels,
  skipped: skippedRows,
  rows_skipped: skippedRowCount,
}) {
  const labelRows = sortLabelsByCount(labels);
  return [
    createCard(
      { title: "First rows", isWide: labelRows.length === 0 },
      renderTable(
        sampleRows,
        [
          {
            header: "Text",
            type: "text",
            renderCell: ({ text, record }) => (record ? renderRecord(record) : createExcerpt(text)),
          },
          { header: "Label", renderCell: ({ label }) => createLabelName(label || "No label") },
        ],
        5,
      ),
    ),
    labelRows.length > 0 &&
      createCard(
        { title: "Labels" },
        renderTable(
          labelRows,
          [
            { header: "Label", renderCell: ({ label }) => createLabelName(label) },
            { header: "Distribution", type: "bar", renderCell: ({ count }) => createBar(count / labelRows[0].count) },
            { header: "Rows", type: "number", renderCell: ({ count }) => formatCount(count) },
          ],
          7,
        ),
      ),
    skippedRows.length > 0 &&
      createCard(
        {
          title: "Skipped rows",
          description: `${formatQuantity(skippedRowCount, "row")} will be skipped.`,
          isWide: true,
        },
        renderTable(
          skippedRows,
          [
            ...createPositionColumns(skippedRows),
            { header: "Reason", type: "text", renderCell: ({ reason }) => reason },
          ],
          5,
        ),
      ),
  ];
}
