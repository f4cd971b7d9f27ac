// Reads one document as it is shown, through its open shadow roots. It returns null if nothing matches the selector.
(selector, most) => {
  function* below(node) {
    if (node.shadowRoot) yield* below(node.shadowRoot);
    for (const element of node.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* below(element.shadowRoot);
    }
  }
  const root = selector
    ? document.querySelector(selector) ?? [...below(document)].find((element) => element.matches(selector))
    : document.body ?? document.documentElement;
  if (!root) return null;
  const elements = [...below(root)];

  // innerText stops at a shadow root or a slot, so the elements above those are read piece by piece.
  const composed = new Set();
  for (const element of [root, ...elements].filter((e) => e.shadowRoot || e.assignedNodes)) {
    for (let node = element; node && !composed.has(node); node = node.parentNode ?? node.host) composed.add(node);
  }
  function text(node) {
    if (node.nodeType === Node.TEXT_NODE) return node.data.replace(/\s+/g, " ");
    const display = node.nodeType === Node.ELEMENT_NODE ? getComputedStyle(node).display : "none";
    if (display === "none") return "";
    const assigned = node.assignedNodes?.();
    const children = assigned?.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
    const inner = composed.has(node) ? children.map(text).join("") : node.innerText ?? node.textContent;
    return /^(inline|contents)/.test(display) && node.localName !== "br" ? inner : `\n${inner}\n`;
  }

  const links = [root, ...elements].filter((element) => element.matches("a[href]"));
  return {
    url: location.href.slice(0, 2000),
    title: document.title.slice(0, 500),
    text: composed.has(root) ? text(root).replace(/ *\n\s*/g, "\n").trim() : root.innerText ?? root.textContent,
    links: links.slice(0, most).map((a) => ({
      text: (composed.has(a) ? text(a) : a.textContent).trim().slice(0, 80),
      url: String(a.href).slice(0, 500),
    })),
    more_links: Math.max(links.length - most, 0),
  };
}
