// Tables that sort by any column.

/**
 * @param {Table} table
 * @param {(time: number) => void} showMoment
 */
function sortableTable(table, showMoment) {
  const columns = table.columns
    .map((title, index) => ({ title, index, isFigure: table.rows.some((row) => row[index].value !== undefined) }))
    .filter(({ index }) => table.rows.some((row) => row[index].text !== ""));

  const rows = table.rows.map((cells) => {
    const shown = columns.map(({ index, isFigure }) => {
      const { text, value, moment } = cells[index];
      return element("td", isFigure ? "figure" : "", moment ? link(text, () => showMoment(value ?? 0)) : text);
    });
    return { cells, line: element("tr", "", ...shown) };
  });
  const body = element("tbody", "", ...rows.map(({ line }) => line));

  /** @type {HTMLElement[]} */
  const headers = columns.map(({ title, index, isFigure }, position) => {
    const sort = () => {
      const before = headers[position].ariaSort;
      const descending = before ? before === "ascending" : isFigure;
      for (const header of headers) header.ariaSort = null;
      headers[position].ariaSort = descending ? "descending" : "ascending";
      rows.sort((first, second) => {
        const [a, b] = [first.cells[index], second.cells[index]];
        const order = isFigure ? (a.value ?? -1) - (b.value ?? -1) : a.text.localeCompare(b.text);
        return descending ? -order : order;
      });
      body.append(...rows.map(({ line }) => line));
    };
    return element("th", isFigure ? "figure" : "", link(title, sort));
  });

  const grid = element("table", "", element("thead", "", element("tr", "", ...headers)), body);
  const isWide = table.columns.length > 6;
  return element("section", isWide ? "wide" : "", element("h2", "", table.title), element("div", "scroll", grid));
}
