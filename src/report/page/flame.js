// The allocation flame graph: callers above, callees below, and the allocated class last.

const FRAME_HEIGHT = 18;
const NARROWEST_SHARE = 0.001;

/** @param {string} name */
function withoutPackage(name) {
  return name.replace(/^([a-z][a-z0-9_]*\.)+(?=[A-Z])/, "");
}

/** @param {Frame[]} frames Every caller before its callees. */
function drawFlameGraph(frames) {
  byId("allocation").hidden = frames.length === 0;
  if (frames.length === 0) return;
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  const total = frames[0][2];

  const nextLeft = [0];
  const boxes = frames.map(([depth, name, bytes], index) => {
    const left = nextLeft[depth];
    nextLeft[depth] = left + bytes;
    nextLeft[depth + 1] = left;
    const isLeaf = (frames[index + 1]?.[0] ?? 0) <= depth;
    const hue = isLeaf ? 160 : /^(java|javax|jdk|sun)\./.test(name) ? 215 : 28;
    return { depth, name, bytes, left, hue };
  });

  let focus = boxes[0];
  const draw = () => {
    const wanted = search.value.toLowerCase();
    const shown = boxes.flatMap((box) => {
      const left = Math.max(box.left, focus.left);
      const share = (Math.min(box.left + box.bytes, focus.left + focus.bytes) - left) / focus.bytes;
      if (share < NARROWEST_SHARE) return [];
      const frame = element("div", box.name.toLowerCase().includes(wanted) ? "" : "faded", withoutPackage(box.name));
      frame.title = `${box.name}\n${inUnit(box.bytes, "bytes")}, ${inUnit((100 * box.bytes) / total, "%")}`;
      frame.style.setProperty("--hue", String(box.hue));
      frame.style.top = `${box.depth * FRAME_HEIGHT}px`;
      frame.style.left = `${(100 * (left - focus.left)) / focus.bytes}%`;
      frame.style.width = `${100 * share}%`;
      frame.addEventListener("click", () => {
        focus = box;
        draw();
      });
      return [{ frame, depth: box.depth }];
    });
    byId("flame").replaceChildren(...shown.map(({ frame }) => frame));
    byId("flame").style.height = `${(Math.max(...shown.map(({ depth }) => depth)) + 1) * FRAME_HEIGHT}px`;
  };
  search.addEventListener("input", draw);
  draw();
}
