/** The tools that the model knows natively and this process runs: shell, patches and the computer. */

import { computerTool } from "@openai/agents";
import type { ApplyPatchOperation, ApplyPatchResult, ApplyPatchTool, Computer, ComputerTool } from "@openai/agents";
import type { Editor, protocol, RunContext, Shell, ShellAction, ShellResult, ShellTool } from "@openai/agents";
import { callReporting, enterLate, heldError, heldText, markGuarded } from "../adapter/index.ts";
import type { GuardOptions } from "../index.ts";
import { enterInBody, mustPause } from "./gate.ts";

type Args = Record<string, unknown>;
type NeedsApproval<A> = (context: RunContext, action: A, callId?: string) => Promise<boolean>;

/** By its action, which is all that a body is given of its call. */
const starting = new WeakMap<object, { context: RunContext; id: string }>();

/** A listener for `agent_tool_start`. */
export function noteStart(context: RunContext, _: unknown, { toolCall }: { toolCall: protocol.ToolCallItem }): void {
  if (toolCall.type === "shell_call") starting.set(toolCall.action, { context, id: toolCall.callId });
  if (toolCall.type === "apply_patch_call") starting.set(toolCall.operation, { context, id: toolCall.callId });
}

function gateFor<A extends Args>(
  tool: { name: string; needsApproval: NeedsApproval<A> },
  options: GuardOptions,
  shown: (action: A) => Args = (action) => action,
) {
  const needsApproval: NeedsApproval<A> = async (context, action, id) => {
    if (id) starting.set(action, { context, id }); // A clone of the agent has its tools, but not its listeners.
    const asksToo = await tool.needsApproval(context, action, id);
    return mustPause(context, { tool: tool.name, args: shown(action), id }, options, asksToo);
  };
  const enter = (action: A) => {
    const { context, id } = starting.get(action) ?? {};
    return enterInBody(context, { tool: tool.name, args: shown(action), id }, options);
  };
  return { needsApproval, enter };
}

export function guardShell(tool: ShellTool & { shell: Shell }, options: GuardOptions): ShellTool {
  // The policy would read a list of strings as the words of one command.
  const shown = (action: ShellAction) => ({ ...action, commands: action.commands.map((command) => ({ command })) });
  const actionOf = (args: ReturnType<typeof shown>) => ({
    ...args,
    commands: args.commands.map((item) => item.command),
  });
  const { needsApproval, enter } = gateFor<ShellAction>(tool, options, shown);
  async function run(action: ShellAction): Promise<ShellResult> {
    const entry = await enter(action);
    if (entry.kind !== "admitted" && entry.kind !== "stored") throw heldError(entry, tool.name);
    const result =
      entry.kind === "stored"
        ? (entry.result as ShellResult)
        : await entry.run.call((args) => tool.shell.run(actionOf(args as ReturnType<typeof shown>)));
    if (entry.note === undefined) return result;
    const [first = { stdout: "", stderr: "", outcome: { type: "exit", exitCode: null } }, ...rest] = result.output;
    return { ...result, output: [{ ...first, stdout: `${entry.note}\n\n${first.stdout}` }, ...rest] };
  }
  return markGuarded({ ...tool, needsApproval, shell: { run } });
}

export function guardPatches(tool: ApplyPatchTool, options: GuardOptions): ApplyPatchTool {
  const { needsApproval, enter } = gateFor<ApplyPatchOperation>(tool, options);
  const apply: Editor["createFile" | "updateFile" | "deleteFile"] = async (
    proposed: ApplyPatchOperation,
    context: Parameters<Editor["createFile"]>[1],
  ): Promise<ApplyPatchResult> => {
    const entry = await enter(proposed);
    if (entry.kind !== "admitted" && entry.kind !== "stored") {
      return { status: "failed", output: heldText(entry, tool.name) };
    }
    // An edit may have changed the operation's type.
    const body = async (args: Args): Promise<ApplyPatchResult> => {
      const operation = args as ApplyPatchOperation;
      switch (operation.type) {
        case "create_file":
          return { ...(await tool.editor.createFile(operation, context)) };
        case "update_file":
          return { ...(await tool.editor.updateFile(operation, context)) };
        case "delete_file":
          return { ...(await tool.editor.deleteFile(operation, context)) };
        default:
          return { status: "failed", output: "There is no such operation." };
      }
    };
    const result =
      entry.kind === "stored"
        ? (entry.result as ApplyPatchResult)
        : await callReporting(entry, body, ({ status, output = "" }) => (status === "failed" ? output : undefined));
    return entry.note ? { ...result, output: `${entry.note}\n\n${result.output ?? ""}` } : result;
  };
  const editor = { createFile: apply, updateFile: apply, deleteFile: apply } as Editor;
  return markGuarded({ ...tool, needsApproval, editor });
}

/** Each method that acts, with its name in the policy and those of its parameters. */
const ACTIONS: Record<string, [name: string, ...parameters: string[]]> = {
  click: ["click", "x", "y", "button"],
  doubleClick: ["double_click", "x", "y"],
  drag: ["drag", "path"],
  keypress: ["keypress", "keys"],
  move: ["move", "x", "y"],
  scroll: ["scroll", "x", "y", "scroll_x", "scroll_y"],
  type: ["type", "text"],
};

/** A computer's methods learn of no call id, so they cannot pause. A refusal ends the batch of actions. */
export function guardComputer(tool: ComputerTool, options: GuardOptions): ComputerTool {
  const given = tool.computer;
  const provider = typeof given === "function" ? { create: given } : "screenshot" in given ? undefined : given;
  if (!provider) return markGuarded(computerTool({ ...tool, computer: gated(given as Computer, options) }));
  const originals = new WeakMap<Computer, Computer>();
  const computer: typeof provider = {
    async create(args) {
      const original = await provider.create(args);
      const guarded = gated(original, options);
      originals.set(guarded, original);
      return guarded;
    },
    dispose: (args) => provider.dispose?.({ ...args, computer: originals.get(args.computer) ?? args.computer }),
  };
  return markGuarded(computerTool({ ...tool, computer }));
}

function gated(computer: Computer, options: GuardOptions): Computer {
  // The stand-in has a target of its own, since a proxy may not misreport the methods of a frozen object.
  return new Proxy({} as Computer, {
    get(_, key) {
      const member: unknown = Reflect.get(computer, key);
      if (typeof member !== "function") return member;
      if (!Object.hasOwn(ACTIONS, key)) return member.bind(computer);
      const [name, ...parameters] = ACTIONS[key as string]!;
      return async (...values: unknown[]) => {
        const args = Object.fromEntries(parameters.map((parameter, index) => [parameter, values[index]]));
        const entry = await enterLate({ tool: `computer.${name}`, args }, options);
        if (entry.kind === "stored") return;
        if (entry.kind !== "admitted") throw heldError(entry, `computer.${name}`);
        const rest = values.slice(parameters.length);
        await entry.run.call((args) => member.call(computer, ...parameters.map((key) => args[key]), ...rest));
      };
    },
  });
}
