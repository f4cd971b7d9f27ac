import { spawn } from "node:child_process";

// Runs construct's hook. It gives what the hook printed, or undefined, and never fails.
function hook(event, payload, signal) {
  return new Promise((resolve) => {
    const child = spawn(settings.self, ["__hook", settings.harness, event], { stdio: ["pipe", "pipe", "ignore"], signal });
    const output = [];
    child.stdout.on("data", (data) => output.push(data));
    child.stdin.on("error", () => {});
    child.on("error", () => resolve());
    child.on("close", () => {
      try {
        resolve(JSON.parse(Buffer.concat(output).toString()));
      } catch {
        resolve();
      }
    });
    child.stdin.end(JSON.stringify(payload));
  });
}

// Gives what to add to the result of a call that has written a file under another agent's lease.
async function leaseNotice(tool_name, tool_input) {
  const notice = /write|edit|patch/.test(tool_name) && (await hook("edited", { tool_name, tool_input }));
  return notice ? "\n\n" + notice : "";
}

// The two forms in which CLIs take that: a handler of pi's tool_result, and one of opencode's tool.execute.after.
async function withLeaseNotice({ toolName, input, content, isError }) {
  const text = !isError && (await leaseNotice(toolName, input));
  if (text) return { content: [...content, { type: "text", text }] };
}

async function addLeaseNotice({ tool, args }, result) {
  const text = await leaseNotice(tool, args);
  if (text) result.output += text;
}
