// Puts the page together.

/** @type {PageData} */
const report = JSON.parse(byId("data").textContent ?? "");
const timeline = new Timeline(report);

/** @param {Finding} finding */
function findingParagraph({ kind, text, from, to }) {
  const words = kind.replaceAll("_", " ").replace(/\b(gc|os)\b/, (word) => word.toUpperCase());
  const title = element("strong", "", words[0].toUpperCase() + words.slice(1));
  const show = report.charts.length > 0 ? [link("Show", () => timeline.show(from, to))] : [];
  return element("p", "finding", title, `${text} `, ...show);
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.classList.toggle("dark", dark);
  timeline.draw();
}

byId("heading").textContent = report.heading;
byId("findings").append(...report.findings.map(findingParagraph));
if (report.verdict !== null) {
  const title = report.findings.length === 0 ? "No findings" : "Was it GC?";
  byId("findings").append(element("p", "finding calm", element("strong", "", title), report.verdict));
}
for (const { label, text } of report.rows) {
  byId("rows").append(element("dt", label.startsWith(" ") ? "detail" : "", label), element("dd", "", text));
}
byId("tables").append(...report.tables.map((table) => sortableTable(table, (time) => timeline.show(time, time))));
drawFlameGraph(report.flame);

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(!document.documentElement.classList.contains("dark")));
setTheme(prefersDark.matches);
