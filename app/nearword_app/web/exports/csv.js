// An answer's rows as a CSV file.

const FORMULA_START = /^[=+\-@\t\r\n]/;
// Without it, Excel reads the file in the system's old code page.
const BYTE_ORDER_MARK = "\ufeff";

/** Flat objects, whose keys become the header. */
export function asCsv(records) {
  const header = [...new Set(records.flatMap(Object.keys))];
  const rows = [header, ...records.map((record) => header.map((key) => record[key]))];
  return BYTE_ORDER_MARK + rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}

function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  // A leading apostrophe keeps a word such as `=sum` from running as a formula.
  const text = FORMULA_START.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
