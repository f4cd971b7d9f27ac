// An editor made of the Agent Client Protocol's own SDK, which checks every message that it gets against the schema.
// Arguments: the folder where the SDK is installed, and the agent's command. A test gives it orders, and reads what it
// sees, as lines of JSON.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";

const [installed, program, ...args] = process.argv.slice(2);
const acp = await import(createRequire(installed + "/").resolve("@agentclientprotocol/sdk"));
const agent = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const tell = (news) => console.log(JSON.stringify(news));
let choose;

const editor = acp.client({ name: "editor" })
  .onNotification("session/update", ({ params }) => tell(params.update))
  .onRequest("session/request_permission", ({ params, signal }) => new Promise((resolve) => {
    tell({ asked: params });
    const withdrawn = () => {
      tell({ withdrawn: params.toolCall.title });
      resolve({ outcome: { outcome: "cancelled" } });
    };
    signal.addEventListener("abort", withdrawn);
    choose = (name) => {
      signal.removeEventListener("abort", withdrawn);
      resolve({ outcome: { outcome: "selected", optionId: params.options.find((o) => o.name === name).optionId } });
    };
  }));

await editor.connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), async (peer) => {
  for await (const line of createInterface({ input: process.stdin })) {
    const { method, params } = JSON.parse(line);
    if (method === "choose") choose(params.name);
    else if (method === "session/cancel") await peer.notify(method, params);
    else peer.request(method, params).then((result) => tell({ replied: method, result }), (e) => tell({ replied: method, error: e.message }));
  }
});
agent.stdin.end();
agent.on("exit", (status) => process.exit(status ?? 1));
