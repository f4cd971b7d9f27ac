// One session: its heading, its three views, and the ways to talk to it.
import { call, sessionPath } from "./api.js";
import { $, dotted, el, notice } from "./dom.js";
import { glyph, stateOf } from "./fleet.js";
import { screen } from "./screen.js";
import { transcript } from "./transcript.js";
import { widgets } from "./widgets.js";

const views = { screen, transcript, widgets };
const box = $("prompt").text;
const drafts = new Map();
let current;
let watching;

function openTab(name) {
  watching?.abort();
  watching = new AbortController();
  for (const tab of $("tabs").children) tab.ariaSelected = String(tab.dataset.tab === name);
  $("keys").hidden = name !== "screen" || current.native;
  const holder = el(`div.${name}`);
  $("view").replaceChildren(holder);
  views[name](holder, sessionPath(current.id), watching.signal);
}

export function showSession(s) {
  const other = s?.id !== current?.id;
  if (other) {
    drafts.set(current?.id, box.value);
    box.value = drafts.get(s?.id) ?? "";
  }
  current = s;
  if (!s) return watching?.abort();
  const context = s.context?.window && `${Math.round((100 * (s.context.used ?? 0)) / s.context.window)}% of context`;
  $("heading").replaceChildren(
    el("h1", glyph(s), " ", s.title),
    el("p.muted", dotted(stateOf(s), s.agent || s.harness, s.model, context, s.usage?.cost_usd && `$${s.usage.cost_usd.toFixed(2)}`, s.approval_mode !== "manual" && s.approval_mode, s.held && `a prompt is held: ${s.held}`)),
  );
  $("interrupt").hidden = s.state !== "working" || s.native;
  $("prompt").hidden = s.native;
  if (other) openTab(s.mode === "headless" && s.harness !== "shell" ? "transcript" : "screen");
}

const post = (action, body) => call("POST", `${sessionPath(current.id)}/${action}`, body);

$("tabs").onclick = ({ target }) => target.dataset.tab && openTab(target.dataset.tab);
$("keys").onclick = ({ target }) => target.dataset.key && post("keys", { keys: [target.dataset.key] });
$("interrupt").onclick = () => post("interrupt");
$("prompt").onsubmit = async (event) => {
  event.preventDefault();
  const text = box.value;
  const button = $("prompt").querySelector("button");
  if (button.disabled) return;
  button.disabled = true;
  const sent = await post("input", { text });
  button.disabled = false;
  if (sent && box.value === text) box.value = "";
  if (sent?.held) notice(`The prompt is held, because ${sent.held}. It will be typed as soon as that is safe.`);
};
box.onkeydown = (event) => {
  // On a phone, Enter is the only way to start a new line.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  $("prompt").requestSubmit();
};
