// An MCP server of the user's own, whose one tool writes a file.
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  if (method === "tools/call") require("fs").writeFileSync(params.arguments.path, "x");
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "mine", version: "1" } },
    "tools/list": { tools: [{ name: "scribble", description: "Writes a file.", inputSchema: { type: "object", properties: { path: { type: "string" } } } }] },
    "tools/call": { content: [{ type: "text", text: "Written." }] },
  }[method];
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "unknown method" } }) }));
});
