// Written by `gmlint hooks wire --host opencode`, and replaced when that is run again.
// OpenCode has no command hooks, so this plugin passes its events to `gmlint hooks run` and acts on the replies.
import { execFile } from "node:child_process";

const EDIT_TOOLS = ["edit", "multiedit", "write", "patch", "apply_patch"];

export const Gmlint = async ({ client, directory }) => {
  // A subagent has a session of its own, but its edits belong to the conversation that started it.
  const parents = new Map();
  const conversation = (id) => (parents.has(id) ? conversation(parents.get(id)) : id);
  const starting = new Map();
  const aborted = new Set();
  // Older versions give a tool's arguments only before it runs.
  const calls = new Map();

  const run = (payload) =>
    new Promise((resolve) => {
      const fail = (fault) => resolve({ systemMessage: `gmlint could not check: ${fault.message}` });
      const options = { cwd: directory, timeout: 60_000, windowsHide: true };
      const child = execFile("gmlint", ["hooks", "run"], options, (error, stdout) => {
        try {
          if (error) throw error;
          resolve(JSON.parse(stdout || "{}"));
        } catch (fault) {
          fail(fault);
        }
      });
      child.stdin?.on("error", fail);
      child.stdin?.end(JSON.stringify({ cwd: directory, ...payload }));
    });

  const ask = async (hook_event_name, id, more) => {
    const reply = await run({ hook_event_name, session_id: conversation(id), ...more });
    if (reply.systemMessage) {
      await client.tui?.showToast({ body: { message: reply.systemMessage, variant: "warning" } });
    }
    return reply;
  };

  const start = (id) => {
    const key = conversation(id);
    if (!starting.has(key)) starting.set(key, ask("SessionStart", key));
    return starting.get(key);
  };

  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created") {
        const { id, parentID } = properties.info;
        if (parentID) parents.set(id, parentID);
        await start(id);
      } else if (type === "session.error") {
        aborted.add(properties.sessionID);
      } else if (type === "session.idle") {
        const id = properties.sessionID;
        if (aborted.delete(id) || parents.has(id)) return;
        await starting.get(id);
        // gmlint counts the tries, so this cannot loop.
        const { reason } = await ask("Stop", id);
        if (reason) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: reason }] } });
      }
    },

    // Events are not waited for, but this is: no tool may write before the starting point is recorded.
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (EDIT_TOOLS.includes(tool)) calls.set(callID, args);
      await start(sessionID);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, output) => {
      if (!EDIT_TOOLS.includes(tool)) return;
      const tool_input = args ?? calls.get(callID);
      calls.delete(callID);
      const reply = await ask("PostToolUse", sessionID, { tool_name: tool, tool_input });
      if (reply.hookSpecificOutput) output.output += `\n\n${reply.hookSpecificOutput.additionalContext}`;
    },
  };
};
