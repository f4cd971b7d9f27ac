// Approvals, each with its whole command.
import { call } from "./api.js";
import { dotted, el, patch } from "./dom.js";
import { linkTo } from "./fleet.js";

// A card that has just moved takes no tap for this long: the finger was aiming at another.
const settle = 500;

// question returns the fields of one question, and a function that reads the answer from them.
function question(q, name) {
  const boxes = q.options.map((o) => el("input", { type: q.multiple ? "checkbox" : "radio", name, value: o.label }));
  const own = !q.closed && el("input.own", { placeholder: q.options.length ? "Or type an answer" : "Your answer", ariaLabel: "Your own answer" });
  const fields = el(
    "div.question",
    el("p", el("strong", q.header && `${q.header}: `), q.text),
    q.options.map((o, i) => el("label", boxes[i], el("span", o.label, o.description && el("small.muted", o.description)))),
    own,
  );
  const read = () => {
    const labels = boxes.filter((box) => box.checked).map((box) => box.value);
    return own && own.value.trim() ? { text: [...(q.multiple ? labels : []), own.value].join(", ") } : { labels };
  };
  return { fields, read };
}

function plan(html) {
  const node = el("div.plan");
  node.innerHTML = html; // the server has escaped it, as it does a widget
  for (const button of node.querySelectorAll("button")) button.disabled = true;
  return node;
}

function card(a, fleet) {
  const path = `v1/approvals/${encodeURIComponent(a.id)}`;
  const button = (name, label, body, to = path) => el(name, { onclick: () => call("POST", to, body()) }, label);
  const reason = el("input", { placeholder: a.plan ? "Feedback, if you send it back" : "Reason, if you deny", ariaLabel: "Reason" });
  const deny = (label) => button("button.deny", label, () => ({ approve: false, reason: reason.value }));
  const who = fleet.sessions.get(a.session);
  const questions = (!a.in_pane && a.questions?.map((q, i) => question(q, `${a.id}-${i}`))) || [];
  let body = [el("pre.command", a.summary), a.detail && patch(a.detail), !a.in_pane && reason];
  let buttons;
  if (a.in_pane) {
    buttons = [el("a.button.primary", { href: linkTo(a.session) }, "Answer on its screen")];
  } else if (questions.length) {
    body = questions.map((q) => q.fields);
    buttons = [button("button.primary.answer", "Answer", () => ({ chosen: questions.map((q) => q.read()) }), `${path}/answers`), deny("Decline")];
  } else if (a.plan) {
    body = [plan(a.html), reason];
    const ways = a.accepts?.length ? a.accepts : [{ label: "" }];
    const accept = (way, i) => button(i ? "button.approve" : "button.primary.approve", way.label || "Accept", () => ({ approve: true, accept: way.label }));
    buttons = [...ways.map(accept), deny("Send back")];
  } else {
    const always = who && button("button.always", "Always", () => ({ approve: true, always: true }));
    if (always) always.title = "Always allow this exact call in this session";
    buttons = [button("button.primary.approve", "Approve", () => ({ approve: true })), deny("Deny"), always];
  }
  const node = el(
    "article.approval",
    el("h3", dotted(who?.title ?? "A script", who?.project, who?.host, a.plan || questions.length ? a.kind : a.tool)),
    (a.warnings ?? []).map((warning) => el("p.warning", `Warning: ${warning}`)),
    body,
    el("fieldset", buttons),
  );
  node.dataset.id = a.id;
  return node;
}

export function showApprovals(holder, approvals, fleet) {
  const before = [...holder.children];
  const after = approvals.map((a) => before.find((node) => node.dataset.id === a.id) ?? card(a, fleet));
  for (const node of before) if (!after.includes(node)) node.remove();
  after.forEach((node, i) => {
    if (before[i] === node) return;
    if (holder.children[i] !== node) holder.insertBefore(node, holder.children[i] ?? null);
    const buttons = node.querySelector("fieldset");
    buttons.disabled = true;
    clearTimeout(node.settling);
    node.settling = setTimeout(() => (buttons.disabled = false), settle);
  });
}
