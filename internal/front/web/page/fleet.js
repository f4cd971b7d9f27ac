// The fleet, and its list.
import { $, dotted, el } from "./dom.js";

export class Fleet {
  sessions = new Map();
  approvals = [];
  hosts = [];

  apply(update) {
    for (const s of update.sessions ?? []) this.sessions.set(s.id, s);
    if (update.order) this.sessions = new Map(update.order.map((id) => [id, this.sessions.get(id)]));
    this.approvals = update.approvals?.map((a) => ({ ...a, html: update.plans?.[a.id] })) ?? this.approvals;
    this.hosts = update.hosts ?? this.hosts;
  }
}

const glyphs = { starting: "◌", working: "●", blocked: "▲", idle: "○", unknown: "?", done: "✓", errored: "✗" };

export const glyph = (s) => el(`span.glyph.${s.state}`, { ariaHidden: "true" }, glyphs[s.state]);

export function age(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

// An editor or a build is not an agent at work.
const runsProgram = (s) => s.state === "working" && !s.agent && ["shell", "exec", "sandbox"].includes(s.harness);

export const stateOf = (s) => (s.state === "blocked" ? "needs you" : runsProgram(s) ? "running" : s.state);

export const linkTo = (id) => `#${new URLSearchParams({ session: id })}`;

// Rows are kept and filled again, so that one which changes under a finger still takes the tap.
const rows = new Map();

function row(s, current, nested) {
  if (!rows.has(s.id)) rows.set(s.id, el("a.row", { href: linkTo(s.id) }));
  const node = rows.get(s.id);
  node.classList.toggle("nested", nested);
  node.ariaCurrent = s.id === current ? "page" : null;
  node.replaceChildren(
    glyph(s),
    el("span.title", s.title, s.unseen && el("span.unseen", { title: "finished, and not looked at" }, " •")),
    el(`span.state.${s.state}`, dotted(stateOf(s), age(s.state_since))),
    el("span.muted.about", dotted(s.agent || s.harness, s.native && "native", s.project || s.cwd.split("/").pop(), s.branch, s.detail)),
  );
  return node;
}

export function showFleet(fleet, current) {
  const shown = [...fleet.sessions.values()].filter((s) => !s.archived);
  const nodes = [];
  let heading = "";
  for (const s of shown) {
    const nested = !s.pinned && shown.some((parent) => parent.id === s.parent);
    const under = nested ? heading : dotted(s.host, s.pinned ? "Pinned" : s.group);
    if (under !== heading) nodes.push(el("h2", (heading = under) || "Sessions"));
    nodes.push(row(s, current, nested));
  }
  for (const id of rows.keys()) if (!fleet.sessions.has(id)) rows.delete(id);
  if (!shown.length) nodes.push(el("p.empty", "No sessions yet. Start one with ", el("code", "construct new claude"), "."));
  for (const h of fleet.hosts) if (!h.connected) nodes.push(el("p.empty.errored", `${h.name}: ${h.problem}`));
  const list = $("sessions");
  if (nodes.length !== list.children.length || nodes.some((node, i) => !node.isEqualNode(list.children[i]))) list.replaceChildren(...nodes);

  const count = (state) => shown.filter((s) => s.state === state && !runsProgram(s)).length;
  $("summary").textContent = dotted(count("blocked") && `${count("blocked")} ${count("blocked") === 1 ? "needs" : "need"} you`, count("working") && `${count("working")} working`);
}
