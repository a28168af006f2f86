// @NOTICE@
// Passes pi's events to `graphmind hook`, and adds the /memo commands. The tools come from the MCP server.
import { execFile } from "node:child_process";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";

const PROGRAM = ["@PROGRAM@"];
const HOOK = ["@HOOK@"];
const HOOK_MS = 10_000;
const COMMAND_MS = 600_000;
const USAGE =
  "/memo harvest | search QUERY [--tags a,b] | list [--tags a,b] | store TEXT [--tags a,b] | " +
  "delete NUMBER|ID|--all | stats | path";
const VERBS = ["harvest", "search", "list", "store", "delete", "stats", "path"];

type Fields = Record<string, unknown>;
type Note = { chunk_id: string; text: string; tags: string[] };

/** Never rejects. No shell is involved, and the user's text goes in on stdin. */
function run(cwd: string, words: string[], input: Fields[], timeout: number): Promise<{ out: string; failure: string }> {
  return new Promise((resolve) => {
    const options = { cwd, timeout, maxBuffer: 2 ** 28 };
    const child = execFile(PROGRAM[0], [...PROGRAM.slice(1), ...words], options, (error, out, said) => {
      // Exit code 1 only means that nothing was found.
      resolve({ out, failure: error && (error.code !== 1 || !out) ? said.trim() || error.message : "" });
    });
    child.stdin?.on("error", () => {}).end(input.map((it) => JSON.stringify(it) + "\n").join(""));
  });
}

async function hook(ctx: ExtensionContext, name: string, fields: Fields = {}): Promise<string> {
  try {
    const payload = { hook_event_name: name, session_id: ctx.sessionManager.getSessionId(), cwd: ctx.cwd, ...fields };
    return JSON.parse((await run(ctx.cwd, HOOK, [payload], HOOK_MS)).out).hookSpecificOutput.additionalContext;
  } catch {
    return "";
  }
}

async function call(ctx: ExtensionContext, operation: string, fields: Fields = {}): Promise<any> {
  const { out, failure } = await run(ctx.cwd, ["call", operation, "--input", "-"], [fields], COMMAND_MS);
  if (failure) throw new Error(failure);
  return JSON.parse(out);
}

export default function (pi: ExtensionAPI) {
  let briefing = Promise.resolve("");
  let listed: Note[] = [];

  /** A briefing goes in with the next prompt or tool result, since pi takes no reply to the events that cause one. */
  async function withBriefing(reply: Promise<string>): Promise<string> {
    const due = briefing;
    briefing = Promise.resolve("");
    return (await Promise.all([due, reply])).filter(Boolean).join("\n");
  }

  pi.on("session_start", (event, ctx) => {
    if (event.reason !== "reload") briefing = hook(ctx, "SessionStart", { source: event.reason });
  });
  pi.on("session_compact", (_, ctx) => {
    briefing = hook(ctx, "SessionStart", { source: "compact" });
  });
  pi.on("before_agent_start", async (event, ctx) => {
    await briefing;
    const prompt = "prompt" in event ? event.prompt : "";
    const content = await withBriefing(hook(ctx, "UserPromptSubmit", { prompt }));
    return content ? { message: { customType: "graphmind", content, display: false } } : undefined;
  });
  pi.on("tool_result", async (event, ctx) => {
    const fields = { tool_name: event.toolName, tool_input: event.isError ? {} : event.input };
    const text = await withBriefing(hook(ctx, "PostToolUse", { ...fields, tool_use_id: event.toolCallId }));
    if (!text) return;
    // The result of a call that a script made goes to that script, and not to the model.
    if (event.parentToolCallId) return pi.sendMessage({ customType: "graphmind", content: text, display: false });
    return { content: [...event.content, { type: "text" as const, text }], structuredContent: event.structuredContent };
  });
  pi.on("session_before_compact", async (_, ctx) => {
    await hook(ctx, "PreCompact");
  });
  pi.on("session_shutdown", async (event, ctx) => {
    if (event.reason !== "reload") await hook(ctx, "SessionEnd", { reason: event.reason });
  });

  function numbered(notes: Note[], total: number): string {
    listed = notes;
    const lines = notes.map((it, at) => {
      const text = it.text.replace(/[\s\p{Cc}]+/gu, " ").slice(0, 200);
      return [`${at + 1}.`, `[${it.chunk_id.slice(-8)}]`, text, ...it.tags.map((tag) => `#${tag}`)].join(" ");
    });
    if (total > notes.length) lines.push(`… ${total - notes.length} more`);
    return lines.join("\n") || "Nothing was found.";
  }

  async function remove(ctx: ExtensionCommandContext, which: string): Promise<string> {
    if (which !== "--all" && which !== "-a") {
      const id = /^\d{1,7}$/.test(which) ? listed[Number(which) - 1]?.chunk_id : which;
      if (!id) throw new Error("Give a number from the last /memo list or search, an id, or --all.");
      await call(ctx, "memory.delete", { chunk_id: id });
      return `Deleted ${id.slice(-8)}.`;
    }
    const notes: Note[] = (await call(ctx, "memory.list", { kind: "chunk", all: true })).results;
    if (!notes.length || !(await ctx.ui.confirm("Delete every note?", `There are ${notes.length}.`))) {
      return "Nothing was deleted.";
    }
    const rows = notes.map((it) => ({ tool: "memory.delete", arguments: { chunk_id: it.chunk_id } }));
    const { failure } = await run(ctx.cwd, ["batch", "--jsonl", "-"], rows, COMMAND_MS);
    if (failure) throw new Error(failure);
    return `Deleted ${notes.length}.`;
  }

  async function memo(ctx: ExtensionCommandContext, line: string): Promise<string> {
    const tags: string[] = [];
    const untagged = line.replace(/(?:^|\s)--tags?[\s=]+(\S+)/g, (_, given) => (tags.push(given), ""));
    const [, verb = "", text = ""] = untagged.trim().match(/^(\S+)\s*([\s\S]*)$/) ?? [];
    switch (verb.toLowerCase()) {
      case "harvest":
        return (await call(ctx, "map", { format: "text" })).text;
      case "search": {
        const found = await call(ctx, "memory.search", { query: text, tags });
        return numbered(found.results, found.total);
      }
      case "list": {
        const found = await call(ctx, "memory.list", { tags });
        return numbered(found.results, found.total);
      }
      case "store":
        return `Stored ${(await call(ctx, "memory.add", { text, tags })).chunk_id.slice(-8)}.`;
      case "delete":
        return remove(ctx, text);
      case "stats":
        return (await call(ctx, "memory.stats", { format: "text" })).text;
      case "path":
        return (await call(ctx, "memory.stats")).path;
      default:
        return USAGE;
    }
  }

  pi.registerCommand("memo", {
    description: "graphmind's memory: harvest, search, list, store, delete, stats or path",
    getArgumentCompletions: (typed) => VERBS.filter((it) => it.startsWith(typed)).map((it) => ({ value: it, label: it })),
    handler: async (line, ctx) => {
      try {
        ctx.ui.notify((await memo(ctx, line)).trimEnd(), "info");
      } catch (error) {
        ctx.ui.notify(error instanceof Error ? error.message : String(error), "error");
      }
    },
  });
}
