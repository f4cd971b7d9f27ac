import { appendFileSync } from "node:fs";

// opencode keeps its sessions in a database, so this writes a transcript that construct can follow,
// and that waits for it if its daemon is down.
export const Construct = async ({ client }) => {
  // An opencode that this one starts inherits the plugin, and is another conversation.
  process.env.CONSTRUCT_OPENCODE_PID ??= String(process.pid);
  if (process.env.CONSTRUCT_OPENCODE_PID !== String(process.pid)) return {};

  const asking = new Map(); // permission id to the controller of its hook
  const called = new Set();
  let current, busy = false;
  const log = (record) => appendFileSync(settings.log, JSON.stringify({ time: Date.now(), ...record }) + "\n", { mode: 0o600 });
  const children = new Set();
  const replies = new Set(); // ids of the assistant's messages in this turn

  const args = new Map(); // of the calls that are running, since a request need not repeat them

  const approved = new Set(); // the calls that a person approved because of a rule

  async function ask({ id, sessionID, permission, patterns, metadata, tool }) {
    const controller = new AbortController();
    asking.set(id, controller);
    const input = { ...metadata, patterns, ...(patterns?.[0] === "*" && { args: args.get(tool?.callID) }) };
    if (permission === "bash") input.workdir = args.get(tool?.callID)?.workdir;
    const answer = approved.has(tool?.callID) && permission !== "external_directory"
      ? { approved: true } : await hook("ask", { key: id, tool: permission, input }, controller.signal);
    if (!answer || !asking.delete(id)) return;
    // Only the newer route takes a message, without which a rejection ends the turn.
    await client._client.post({
      url: `/permission/${id}/reply`,
      body: answer.approved ? { reply: "once" } : { reply: "reject", message: answer.reason },
    }).then((r) => r.error && Promise.reject(r.error)).catch(() =>
      client.postSessionIdPermissionsPermissionId({ path: { id: sessionID, permissionID: id }, body: { response: answer.approved ? "once" : "reject" } }));
  }

  async function question({ id, questions }) {
    const controller = new AbortController();
    asking.set(id, controller);
    const answer = await hook("ask", { key: id, tool: "question", input: { questions } }, controller.signal);
    if (!answer || !asking.delete(id)) return;
    await client._client.post(answer.approved
      ? { url: `/question/${id}/reply`, body: { answers: answer.answers } } : { url: `/question/${id}/reject` });
  }

  // Applies the user's rules to every call. opencode has no dialog for one that they ask about.
  async function check({ tool, callID }, call) {
    args.set(callID, call.args);
    const about = { key: callID, tool: "call", input: { tool, args: call.args } };
    const ruling = await hook("check", about);
    if (ruling?.effect === "deny") throw new Error(ruling.reason);
    if (ruling?.effect !== "ask") return;
    const answer = await hook("ask", about);
    if (!answer?.approved) throw new Error(answer?.reason ?? "The call was not approved.");
    approved.add(callID);
  }

  function answered(id, approved) {
    const controller = asking.get(id);
    if (asking.delete(id)) hook("answered", { key: id, approved }).then(() => controller.abort());
  }

  function part(p) {
    if (p.type === "tool" && p.state.status !== "pending") {
      if (!called.has(p.id)) log({ type: "call", id: p.callID, name: p.tool, input: p.state.input });
      called.add(p.id);
      if (p.state.status !== "running" && !called.has(p.id + " ended")) {
        called.add(p.id + " ended");
        log({ type: "result", id: p.callID, text: p.state.output ?? p.state.error, failed: p.state.status === "error" });
      }
    } else if ((p.type === "text" || p.type === "reasoning") && replies.has(p.messageID) && p.time?.end && p.text) {
      log({ type: p.type, text: p.text });
    } else if (p.type === "step-finish") {
      log({ type: "usage", tokens: p.tokens, cost: p.cost });
    }
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      if (children.has(sessionID)) return;
      const text = parts.filter((p) => p.type === "text" && !p.synthetic).map((p) => p.text).join("\n");
      log({ type: busy && sessionID === current ? "remark" : "prompt", session: sessionID, text });
      current = sessionID;
      busy = true;
    },
    "tool.execute.before": check,
    "tool.execute.after": addLeaseNotice,
    "chat.params": async ({ sessionID, agent, model }) => {
      if (sessionID === current && agent !== "title") log({ type: "model", name: model.id, window: model.limit?.context });
    },
    event: async ({ event: { type, properties: p } }) => {
      if (type === "session.created" && p.info.parentID) children.add(p.info.id);
      else if (type === "permission.asked") ask(p).catch(() => {});
      else if (type === "permission.replied") answered(p.requestID, p.reply !== "reject");
      else if (type === "question.asked") question(p).catch(() => {});
      else if (/^question\.re/.test(type)) answered(p.requestID, type === "question.replied");
      else if (p?.sessionID !== current) return;
      else if (type === "message.updated" && p.info.role === "assistant") replies.add(p.info.id);
      else if (type === "message.part.updated" && busy) part(p.part);
      else if (type === "session.updated" && !p.info.title.startsWith("New session - ")) log({ type: "title", text: p.info.title });
      else if (type === "session.error") log({ type: "error", name: p.error?.name, text: p.error?.data?.message });
      else if (type === "session.idle" && busy) {
        for (const id of [...asking.keys()]) answered(id, false);
        busy = false;
        replies.clear();
        called.clear();
        args.clear();
        approved.clear();
        log({ type: "idle" });
      }
    },
  };
};
