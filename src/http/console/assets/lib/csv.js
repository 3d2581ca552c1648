// CSV serialization with protection against formula injection in spreadsheets.

// The server escapes formulas with the same two patterns. A Rust unit test checks that they are identical.
const FORMULA_PATTERN = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NUMBER_PATTERN = /^[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$/;

/** @param {(string | number)[][]} rows */
export function createCsvBlob(rows) {
  const lines = rows.map((row) => `${row.map(escapeCell).join(",")}\r\n`);
  // Without the byte order mark, Excel reads UTF-8 as a legacy encoding.
  return new Blob(["\ufeff", ...lines], { type: "text/csv" });
}

/**
 * Prefixes a formula with an apostrophe, because spreadsheets evaluate formulas even in quoted cells.
 * @param {string | number} value
 */
function escapeCell(value) {
  if (typeof value === "number") return String(value);
  const isFormula = FORMULA_PATTERN.test(value) && !NUMBER_PATTERN.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}
