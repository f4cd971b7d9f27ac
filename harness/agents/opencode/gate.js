// Makes opencode ask about the tools in settings.ask, by tightening its merged configuration: what the user
// allows is asked about, and what they deny stays denied. Rules are in order, and the last that matches wins.
const covers = (key, tool) =>
  new RegExp("^" + key.replace(/[.+^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".") + "$").test(tool);
const table = (rules) => (typeof rules === "string" ? { "*": rules } : { ...rules });

function put(rules, key, value) {
  delete rules[key];
  rules[key] = value;
}

// What a set of rules says of one tool, by pattern.
function about(rules, tool, start) {
  const patterns = { ...start };
  for (const [key, value] of Object.entries(rules)) {
    if (covers(key, tool)) for (const [pattern, action] of Object.entries(table(value))) put(patterns, pattern, action);
  }
  return patterns;
}

function tighten(permission, start) {
  const own = table(permission), rules = { ...own };
  const restate = (tool, change) => {
    const patterns = Object.entries(about(own, tool, start));
    if (patterns.length) put(rules, tool, Object.fromEntries(patterns.map(([pattern, action]) => [pattern, change(action)])));
  };
  const ask = (action) => (action === "allow" ? "ask" : action);
  for (const tool of settings.ask) {
    restate(tool, ask);
    for (const key of Object.keys(own)) if (key !== tool && covers(tool, key)) restate(key, ask);
  }
  for (const tool of settings.free) restate(tool, (action) => action);
  return rules;
}

export const Gate = async () => ({
  config: async (config) => {
    config.agent ??= {};
    // A general rule would outrank these agents' own refusal to edit.
    if (settings.ask.includes("edit") && !Object.keys(about(table(config.permission), "edit")).length) {
      for (const name of ["plan", "explore"]) {
        const agent = (config.agent[name] ??= {});
        agent.permission = { edit: name === "plan" ? { "*": "deny", ".opencode/plans/*.md": "ask" } : "deny", ...table(agent.permission) };
      }
    }
    for (const agent of Object.values(config.agent)) agent.permission = tighten(agent.permission);
    config.permission = tighten(config.permission, { "*": "allow" });
    if (settings.folders.length) {
      const outside = about(table(config.permission), "external_directory");
      for (const folder of settings.folders) put(outside, folder + "/*", "allow");
      put(config.permission, "external_directory", outside);
    }
  },
});
