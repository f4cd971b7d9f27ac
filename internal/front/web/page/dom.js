// Building the page. Text always goes in as text nodes, never as markup.

export const $ = (id) => document.getElementById(id);

// visible shows the characters that could hide or reorder what an agent wrote.
export function visible(text) {
  return String(text).replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e001f}]/gu,
    (c) => `<U+${c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}>`,
  );
}

// el("p.note", {title: "…"}, children…) makes an element. Children that are false, empty or missing are left out.
export function el(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const part of rest.flat()) {
    if (part instanceof Node) node.append(part);
    else if (part && typeof part === "object") Object.assign(node, part);
    else if (part) node.append(visible(part));
  }
  return node;
}

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

let fading;

// notice shows a line at the top of the page: for a while, or until it is replaced if it is to last.
export function notice(text, lasting = false) {
  clearTimeout(fading);
  $("notice").textContent = visible(text);
  $("notice").hidden = !text;
  if (!lasting) fading = setTimeout(() => notice("", true), 5000);
}

// patch colours the lines of a unified diff.
export function patch(text) {
  const kinds = { "+": ".added", "-": ".removed", "@": ".muted" };
  const isDiff = /^@@ |^\*\*\* Begin Patch/m.test(text);
  return el("pre", text.split(/^/m).map((line) => el("span" + ((isDiff && kinds[line[0]]) || ""), line)));
}
