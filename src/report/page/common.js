// What the page's parts share. Times are seconds on the charts' axis.

/**
 * @typedef {"ms" | "bytes" | "bytes/s" | "%" | "/s"} Unit
 * @typedef {{label: string, shape: "line" | "spikes" | "steps", t: number[], values: number[]}} Series
 * @typedef {{title: string, unit: Unit, thinned: boolean, series: Series[]}} Chart
 * @typedef {{text: string, value?: number, moment?: boolean}} Cell
 * @typedef {{title: string, columns: string[], rows: Cell[][]}} Table
 * @typedef {{kind: string, text: string, from: number, to: number}} Finding
 * @typedef {[depth: number, name: string, bytes: number]} Frame
 * @typedef {object} PageData
 * @property {string} heading
 * @property {number} from
 * @property {number} to
 * @property {number | null} epoch The wall clock at `from`, in milliseconds.
 * @property {number[]} runs Where each run but the first begins.
 * @property {Finding[]} findings
 * @property {string | null} verdict
 * @property {{label: string, text: string}[]} rows
 * @property {Chart[]} charts
 * @property {Table[]} tables
 * @property {Frame[]} flame
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Makes an element. A string among the children becomes text, and never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} action
 */
function link(text, action) {
  const button = element("button", "link", text);
  button.addEventListener("click", action);
  return button;
}

/**
 * Three significant digits, in the same units as the terminal's report.
 * @param {number} value
 * @param {Unit} unit
 * @returns {string}
 */
function inUnit(value, unit) {
  const digits = (/** @type {number} */ number) => String(Number(number.toPrecision(3)));
  if (unit === "ms") return value >= 1000 ? `${digits(value / 1000)} s` : `${digits(value)} ms`;
  if (unit === "bytes/s") return `${inUnit(value, "bytes")}/s`;
  if (unit !== "bytes") return digits(value) + unit;
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${digits(value / 1024 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}
