// Approvals, each with its whole command.
import { call } from "./api.js";
import { dotted, el, patch } from "./dom.js";
import { linkTo } from "./fleet.js";

// A card that has just moved takes no tap for this long: the finger was aiming at another.
const settle = 500;

function card(a, fleet) {
  const answer = (body) => () => call("POST", `v1/approvals/${encodeURIComponent(a.id)}`, body());
  const reason = el("input", { placeholder: "Reason, if you deny", ariaLabel: "Reason" });
  const who = fleet.sessions.get(a.session);
  const buttons = a.in_pane
    ? [el("a.button.primary", { href: linkTo(a.session) }, "Answer on its screen")]
    : [
        el("button.primary.approve", { onclick: answer(() => ({ approve: true })) }, "Approve"),
        el("button.deny", { onclick: answer(() => ({ approve: false, reason: reason.value })) }, "Deny"),
        who && el("button.always", { title: "Always allow this exact call in this session", onclick: answer(() => ({ approve: true, always: true })) }, "Always"),
      ];
  const node = el(
    "article.approval",
    el("h3", dotted(who?.title ?? "A script", who?.host, a.tool)),
    el("pre.command", a.summary),
    a.detail && patch(a.detail),
    !a.in_pane && reason,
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
