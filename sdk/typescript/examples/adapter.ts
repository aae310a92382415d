// An adapter for a small framework, on a throwaway gate. With `sayso` on the PATH or in SAYSO_BIN: node adapter.ts

import type { GuardOptions } from "sayso";
import { Bookmarks, enterLate, forget, heldText, noted, pauseFor } from "sayso/adapter";
import { Gate } from "sayso/testing";

// The framework asks a hook whether to pause. It resumes a call by executing it.

interface ToolCall {
  id: string;
  args: Record<string, unknown>;
}

interface Tool {
  name: string;
  mustPause?(call: ToolCall): Promise<boolean>;
  execute(call: ToolCall): Promise<unknown>;
}

async function run(tool: Tool, call: ToolCall): Promise<unknown> {
  return (await tool.mustPause?.(call)) ? "Paused." : tool.execute(call);
}

// The adapter. The hook only pauses: `execute` asks the gate for itself, whoever calls it.

const bookmarks = new Bookmarks<ToolCall>("example");

function guard(tool: Tool, options: GuardOptions): Tool {
  const { name } = tool;
  return {
    name,
    async mustPause(call) {
      return (await pauseFor({ ...call, tool: name, checkpoint: bookmarks.write(call) }, options)) !== undefined;
    },
    async execute(call) {
      const entry = await enterLate({ ...call, tool: name }, options);
      if (entry.kind === "stored") return noted(entry.note, entry.result);
      if (entry.kind !== "admitted") return heldText(entry, name);
      return noted(entry.note, await entry.run.call((args) => tool.execute({ ...call, args })));
    },
  };
}

function resume(request: { id: string }, tool: Tool, options: GuardOptions): Promise<unknown> {
  return bookmarks.wake(request, options, async (call) => {
    const result = await tool.execute(call);
    await forget([request.id], options);
    return result;
  });
}

// The application.

const gate = await Gate.start();
const options = { client: gate.client };
const transfer = guard(
  { name: "transfer", execute: async ({ args }) => `Sent ${args.amount} to ${args.to}.` },
  options,
);

try {
  console.log(await run(transfer, { id: "first", args: { to: "bob", amount: 500 } }));
  const edited = await gate.edit(await gate.nextPending(), { to: "bob", amount: 400 });
  console.log(await resume(await gate.approve(edited), transfer, options));

  console.log(await run(transfer, { id: "second", args: { to: "eve", amount: 1 } }));
  console.log(await resume(await gate.reject(await gate.nextPending(), { comment: "Not now." }), transfer, options));
} finally {
  await gate.stop();
}
