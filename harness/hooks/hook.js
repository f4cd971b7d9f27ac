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
