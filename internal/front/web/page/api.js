// Calls to construct's HTTP API.
import { notice } from "./dom.js";

export const token = {
  get: () => localStorage.getItem("construct-token"),
  set: (value) => localStorage.setItem("construct-token", value),
};

export const sessionPath = (id) => `v1/sessions/${encodeURIComponent(id)}`;

async function request(path, options) {
  const response = await fetch(path, { ...options, headers: { Authorization: `Bearer ${token.get()}`, ...options.headers } });
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error?.message ?? response.statusText), { status: response.status });
}

// call returns the reply. After showing an error, it returns null.
export async function call(method, path, body) {
  try {
    const response = await request(path, { method, headers: { "Content-Type": "application/json" }, body: body && JSON.stringify(body) });
    return response.status === 204 ? {} : await response.json();
  } catch (error) {
    notice(error.message);
    return null;
  }
}

// The server sends a heartbeat every 15 seconds. A phone that slept may hold a dead stream open.
const silence = 40000;

// follow reads server-sent events until signal aborts, and reconnects when it has to.
// EventSource would do that too, but cannot send the token.
export async function follow(path, signal, { item, opened = () => {}, dropped = () => {} }) {
  let lastID = "";
  for (let delay = 250; !signal.aborted; delay = Math.min(2 * delay, 5000)) {
    const attempt = new AbortController();
    let watchdog = setTimeout(() => attempt.abort(), silence);
    try {
      const response = await request(path, { signal: AbortSignal.any([signal, attempt.signal]), headers: lastID ? { "Last-Event-ID": lastID } : {} });
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      opened();
      delay = 250;
      for (let pending = "", chunk; !(chunk = await reader.read()).done; ) {
        clearTimeout(watchdog);
        watchdog = setTimeout(() => attempt.abort(), silence);
        const blocks = (pending + chunk.value).split("\n\n");
        pending = blocks.pop();
        for (const block of blocks) {
          const fields = Object.fromEntries(block.split("\n").map((line) => line.match(/^(\w*): (.*)$/s)?.slice(1) ?? []));
          if (fields.data && !fields.event) {
            lastID = fields.id ?? lastID;
            item(JSON.parse(fields.data));
          }
        }
      }
    } catch (error) {
      if (error.status === 401 || error.status === 404) return;
    } finally {
      clearTimeout(watchdog);
    }
    if (!signal.aborted) dropped();
    await new Promise((resume) => setTimeout(resume, delay));
  }
}
