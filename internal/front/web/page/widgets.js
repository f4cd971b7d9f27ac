// A session's widgets, with their buttons.
import { call, follow } from "./api.js";
import { el, notice } from "./dom.js";

function panel(w, path) {
  const own = `${path}/widgets/${encodeURIComponent(w.id)}`;
  // The only markup on the page that comes from the server, which renders it with the author's text escaped.
  const body = el("div", { innerHTML: w.html });
  for (const step of body.querySelectorAll("[data-depth]")) step.style.marginLeft = `${1.25 * step.dataset.depth}em`;
  body.onclick = async ({ target }) => {
    const action = target.closest("button[data-action]")?.dataset.action;
    const sent = action && (await call("POST", `${own}/actions/${encodeURIComponent(action)}`));
    if (sent) notice(sent.held ? `Held, because ${sent.held}.` : "Sent to the agent.");
  };
  const close = w.inline && el("button", { onclick: () => call("DELETE", own) }, "Close");
  return el("article.widget", el("header", el("h3", w.title), close), w.problem ? el("p.errored", w.problem) : body);
}

export function widgets(holder, path, signal) {
  follow(`${path}/widgets`, signal, {
    item(panels) {
      holder.replaceChildren(...panels.map((w) => panel(w, path)));
      if (!panels.length) holder.append(el("p.empty", "No widgets. An agent makes one by writing Markdown into its widgets folder."));
    },
  });
}
