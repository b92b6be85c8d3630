// Uses the page as a person would, and leaves what it saw in the document for page.rs.

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * @param {string} selector
 * @param {string} text
 */
function showing(selector, text) {
  const found = all(selector).find((candidate) => candidate.textContent === text);
  if (!found) throw new Error(`no ${selector} shows ${text}`);
  return found;
}

const texts = (/** @type {HTMLElement[]} */ elements) => elements.map((each) => each.textContent);

/** The different stretches that the charts show, once they are drawn. */
async function stretches() {
  await Promise.resolve();
  const stretch = (/** @type {uPlot} */ { scales: { x } }) => `${x.min?.toFixed(0)} to ${x.max?.toFixed(0)}`;
  return [...new Set(timeline.plots.map(stretch))];
}

/** @param {uPlot} plot */
function hasColour({ ctx }) {
  const { data } = ctx.getImageData(0, 0, ctx.canvas.width, ctx.canvas.height);
  return data.some((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 100);
}

/** @param {Record<string, unknown>} seen */
async function visit(seen) {
  await stretches();
  seen.title = document.title;
  seen.images = all("img").length;
  seen.findings = byId("findings").textContent;
  seen.charts = texts(all(".chart h3"));
  seen["blank charts"] = timeline.plots.filter((plot) => !hasColour(plot)).length;

  const surface = all(".u-over")[1];
  const { left, top, width } = surface.getBoundingClientRect();
  for (const [type, share] of Object.entries({ mouseenter: 0.25, mousedown: 0.25, mousemove: 0.5, mouseup: 0.5 })) {
    surface.dispatchEvent(new MouseEvent(type, { clientX: left + width * share, clientY: top + 9, movementX: 1, bubbles: true }));
  }
  seen["after a drag"] = await stretches();
  byId("reset").click();
  seen["after Show all"] = await stretches();
  showing("button", "Show").click();
  seen["after Show"] = await stretches();

  const threads = showing("h2", "Threads").parentElement ?? document;
  for (const button of [1, 1].map((column) => all("th button", threads)[column])) button.click();
  seen["threads, sorted twice"] = texts(all("td:first-child", threads));

  showing("#flame div", "Cache.put").click();
  seen["frames after a click"] = texts(all("#flame div"));

  const light = getComputedStyle(document.body).backgroundColor;
  byId("theme").click();
  seen.backgrounds = [light, getComputedStyle(document.body).backgroundColor];
}

/** @type {Record<string, unknown>} */
const seen = {};
visit(seen)
  .catch((error) => (seen.error = String(error.stack)))
  .finally(() => {
    const result = document.body.appendChild(document.createElement("script"));
    result.type = "application/json";
    result.id = "seen";
    result.textContent = JSON.stringify(seen).replaceAll("<", "\\u003c");
  });
