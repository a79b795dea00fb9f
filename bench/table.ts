/** Markdown tables. */

export type Cell = string | number;

/** Whole numbers, apart from small fractions. */
export function figure(value: number): string {
  return Number.isNaN(value) ? "n/a" : value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
}

export const verdict = (isMet: boolean) => (isMet ? "met" : "**missed**");

export function table(title: string, header: string[], rows: Cell[][]): string {
  const line = (cells: Cell[]) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`;
  return [`### ${title}`, "", line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line), ""].join("\n");
}
