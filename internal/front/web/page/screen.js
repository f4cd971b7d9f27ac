// A session's screen, at its own size. A tap switches between fitting the width and a readable size.
import { follow } from "./api.js";
import { el } from "./dom.js";

function color(name) {
  if (!name || name.startsWith("#")) return name;
  const n = Number(name);
  if (n < 16) return `var(--ansi-${n})`;
  if (n >= 232) return `rgb(${Array(3).fill(8 + 10 * (n - 232)).join(" ")})`;
  const level = (step) => (step ? 55 + 40 * step : 0);
  return `rgb(${[36, 6, 1].map((place) => level(Math.floor((n - 16) / place) % 6)).join(" ")})`;
}

function span({ text, cells, fg, bg, looks = [] }) {
  const node = el(["span", ...looks].join("."), text);
  let [front, back] = [color(fg), color(bg)];
  if (looks.includes("reverse")) [front, back] = [back ?? "var(--screen)", front ?? "var(--ansi-7)"];
  Object.assign(node.style, { width: `${cells}ch`, color: front, background: back });
  return node;
}

export function screen(holder, path, signal) {
  const grid = el("div.grid");
  const cursor = el("div.cursor", { hidden: true });
  holder.append(el("div.sheet", grid, cursor));
  holder.onclick = () => getSelection().isCollapsed && holder.classList.toggle("zoomed");
  follow(`${path}/screen`, signal, {
    item(frame) {
      holder.style.setProperty("--cols", frame.cols);
      while (grid.children.length < frame.rows) grid.append(el("div"));
      while (grid.children.length > frame.rows) grid.lastChild.remove();
      for (const row of frame.changed) grid.children[row.y].replaceChildren(...(row.spans ?? []).map(span));
      cursor.hidden = !frame.cursor;
      Object.assign(cursor.style, { left: `${frame.cursor?.x}ch`, top: `${frame.cursor?.y}lh` });
    },
  });
}
