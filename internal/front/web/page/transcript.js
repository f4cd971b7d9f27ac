// A session's transcript, as a conversation.
import { follow } from "./api.js";
import { dotted, el } from "./dom.js";

const kept = 1000;
const longest = 20000;

const cut = (text = "") => (text.length > longest ? `${text.slice(0, longest)}\n… cut here; \`construct events\` has it all` : text);

function folded(title, body, failed) {
  return el(failed ? "details.errored" : "details", el("summary", title), el("pre", cut(body)));
}

// A widget's press reaches the agent as JSON.
function inWords(prompt = "") {
  const [, json] = prompt.match(/^OBSERVATION: ui\.action (\{.*\})$/) ?? [];
  try {
    const press = JSON.parse(json);
    return `Pressed [${press.label || press.action_id}] in the widget ${press.panel_id}`;
  } catch {
    return prompt;
  }
}

const entries = {
  message: (e) => (e.role === "user" ? el("p.message.user", cut(inWords(e.text))) : el("p.message.assistant", cut(e.text))),
  reasoning: (e) => folded("Reasoning", e.text),
  tool_use: (e) => folded(dotted(e.name, Object.values(e.input ?? {}).find((value) => typeof value === "string")?.slice(0, 200)), JSON.stringify(e.input, null, 2)),
  tool_result: (e) => folded(`↳ ${e.output?.trim().split("\n", 1)[0].slice(0, 200) || "no output"}`, e.output, e.is_error),
  approval_requested: (e) => el("p.blocked", `▲ Asked: ${cut(e.text)}`),
  approval_resolved: (e) => el("p.muted", dotted(e.by ? `${e.decision} (${e.by})` : e.decision, e.reason)),
  browser_preview: (e) => el("figure", e.image && el("img", { src: `data:image/png;base64,${e.image}`, alt: "" }), el("figcaption.muted", dotted(e.text, e.url))),
  turn_ended: (e) => e.status !== "completed" && el("p.errored", dotted(`Turn ${e.status}`, e.message)),
  error: (e) => el("p.errored", e.message),
  notice: (e) => el("p.blocked", e.message),
};

export function transcript(holder, path, signal) {
  const empty = el("p.empty", "Nothing has been said yet. A shell has only a screen.");
  holder.append(empty);
  follow(`${path}/events?linger&last=${kept}`, signal, {
    item(event) {
      const node = entries[event.type]?.(event);
      if (!node) return;
      const view = holder.parentElement;
      const atFoot = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
      empty.remove();
      holder.append(node);
      if (holder.children.length > kept) holder.firstChild.remove();
      if (atFoot) view.scrollTop = view.scrollHeight;
    },
  });
}
