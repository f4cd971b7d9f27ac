export default function (pi) {
  const identify = (_event, ctx) => {
    const { sessionManager: session, model } = ctx;
    return hook("conversation", {
      id: session.getSessionId(), path: session.getSessionFile(), model: model?.id, window: model?.contextWindow,
    }).then(() => {});
  };
  pi.on("session_start", identify);
  pi.on("model_select", identify);
  pi.on("tool_result", withLeaseNotice);

  // pi's dialog and construct's queue both ask, and the first answer closes the other.
  pi.on("tool_call", async ({ toolName: tool, input }, ctx) => {
    if (!settings.gate || settings.ungated.includes(tool)) {
      const { effect, reason } = (await hook("check", { tool, input })) ?? {};
      if (effect === "deny") return { block: true, reason };
      if (effect !== "ask") return;
    }
    const key = crypto.randomUUID(), decided = new AbortController();
    let outside;
    hook("ask", { key, tool, input }, decided.signal).then((answer) => {
      if ((outside = answer)) decided.abort();
    });
    const what = input.command ?? JSON.stringify(input);
    const inside = await ctx.ui.confirm(`Allow ${tool}?`, what, { signal: decided.signal });
    const answer = outside ?? { approved: inside, reason: "The user denied this call." };
    if (!outside) hook("answered", { key, approved: inside }).then(() => decided.abort());
    if (!answer.approved) return { block: true, reason: answer.reason };
  });
}
