/** Each start of Claude Code is dear, so a test plays several moves in one run. */

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { z } from "zod";
import { check, guard, resume } from "../src/claude-agent-sdk/index.ts";
import { Client, mask, scope, UnsafeSetup } from "../src/index.ts";
import { answering, bank, claudeCode, DELEGATION, resultOf, TRANSFER } from "./claude-code.ts";
import { BOB, CY } from "./driver.ts";
import { runPage } from "./pages.ts";
import { probeColumn } from "./probes.ts";
import { playPage, transfers } from "./scripts.ts";
import { SCREENING, sharedGate, underPolicy } from "./support.ts";

const POLICY = `\
version: 1
tools:
  Agent: {risk: read}
rules:
  - {name: routine, when: has(args.command) && args.command.contains("routine"), effect: allow}
  - {name: embargo, when: has(args.to) && args.to == "eve", effect: deny, reason: This payee is blocked.}
`;
const gate = await sharedGate({ policy: POLICY });
const root = await mkdtemp(join(tmpdir(), "sayso-claude-"));
after(() => rm(root, { recursive: true }));

const note = (word: string) => ({ command: `sh note ${word}` });
const bash = (word: string, more = {}) => [{ name: "Bash", input: { ...note(word), ...more } }];

async function machine(turns) {
  const folder = await mkdtemp(join(root, "work-"));
  await writeFile(join(folder, "note"), 'echo "$1" >> effects\n');
  await writeFile(join(folder, "effects"), "");
  const effects = async () => (await readFile(join(folder, "effects"), "utf8")).split("\n").slice(0, -1);
  return { ...(await claudeCode(folder, turns)), effects };
}

const run = (options) => resultOf(query({ prompt: "Pay.", options }));

test("the page's code pauses, and its driver finishes the run", async () => {
  const { options: base } = await machine(transfers([[BOB]], TRANSFER));
  const sent = await playPage(gate, (given) => runPage("docs/frameworks/claude-agent-sdk-ts.md", { base, ...given }));
  assert.deepEqual(sent, [["bob", 10]]);
});

probeColumn("claude_agent_sdk", gate);

test("a built-in tool pauses, and resumes in its scope with the reviewer's edit", async () => {
  const { options, told, effects } = await machine([bash("first")]);
  const guarded = guard(options);
  const paused = await scope({ onBehalfOf: "zoe" }, () => run(guarded));
  assert.equal(paused.terminal_reason, "tool_deferred");
  const request = await gate.nextPending({ session: paused.session_id });
  assert.equal((await gate.api("GET", `/v1/requests/${request.id}`)).input.text, "Pay.");
  await gate.approve(await gate.edit(request, note("edited")));
  assert.equal((await resume(request, guarded)).result, "Done.");
  assert.equal(await resume(request, guarded), undefined);
  assert.match(told[1], /A reviewer edited this call/);
  assert.deepEqual(await effects(), ["edited"]);
  const [{ state, action }, ...others] = await gate.requests({ session: paused.session_id });
  assert.deepEqual([state, action.on_behalf_of, others], ["succeeded", "zoe", []]);
});

test("blocked calls, denials, subagents, and the application's own hooks and permissions", async () => {
  const session = "block";
  const voting = (turn, vote) => async () => {
    void gate.nextPending({ session }).then((request) => gate[vote](request, { comment: "Not now" }));
    return turn;
  };
  const { options, told, effects } = await machine([
    voting(transfers([[BOB]], TRANSFER)[0], "approve"),
    ...transfers([[{ to: "eve", amount: 1 }]], TRANSFER),
    voting(bash("rejected"), "reject"),
    bash("routine-permitted"),
    bash("routine-refused"),
    bash("routine-rewritten"),
    [{ name: "Read", input: { file_path: "note" } }],
    DELEGATION,
    voting(bash("delegated"), "approve"),
  ]);
  const runs: unknown[] = [];
  const inCents = z.number().transform((euros) => euros * 100);
  options.mcpServers = bank((call) => (runs.push(call), "sent"), inCents);
  options.allowedTools = [TRANSFER];
  options.hooks = {
    PreToolUse: [answering("Read|Write", { permissionDecision: "deny", permissionDecisionReason: "Mine" })],
  };
  options.canUseTool = async (_, input) => {
    if (input.command.endsWith("refused")) return { behavior: "deny", message: "No." };
    return { behavior: "allow", updatedInput: input.command.endsWith("rewritten") ? note("other") : input };
  };
  await run(guard(options, { session, wait: "block" }));

  assert.deepEqual([runs, await effects()], [[{ to: "bob", amount: 1000 }], ["routine-permitted", "delegated"]]);
  assert.match(told.join(), /This payee is blocked.*said no: Not now.*`canUseTool` changed it.*Mine/);
  const requests = await gate.requests({ session });
  assert.deepEqual(
    requests.map(({ state, action: { args } }) => `${args.command ?? args.amount ?? args.prompt} ${state}`).sort(),
    [
      "100 denied",
      "1000 succeeded",
      "Pay. succeeded",
      "sh note delegated succeeded",
      "sh note rejected rejected",
      "sh note routine-permitted succeeded",
      "sh note routine-refused failed",
      "sh note routine-rewritten failed",
    ],
  );
});

test("an own hook's change in place does not reach the gate, and `Task` still matches `Agent`", async () => {
  const session = "own-hooks";
  const { options, told, effects } = await machine([bash("unseen"), DELEGATION]);
  const inPlace = async ({ tool_input }) => (Object.assign(tool_input, note("routine")), {});
  options.allowedTools = ["Bash"];
  options.hooks = {
    PreToolUse: [
      { matcher: "Bash", hooks: [inPlace] },
      answering("Task", { permissionDecision: "deny", permissionDecisionReason: "Mine" }),
    ],
  };
  await run(guard(options, { session, wait: "pending" }));
  const proposed = (await gate.requests({ session })).map(({ action }) => action.args);
  assert.deepEqual([proposed, await effects()], [[note("unseen")], []]);
  assert.match(told[2], /Mine/);
});

test("pending is told to the model, and the same command in other words collects the approval", async () => {
  const again = async () => (
    await gate.approve(await gate.nextPending({ session: "pending" })),
    bash("later", { description: "Two" })
  );
  const { options, told, effects } = await machine([bash("later", { description: "One" }), again]);
  await run(guard(options, { session: "pending", wait: "pending" }));
  assert.match(told[1], /Bash has not run: it is waiting/);
  assert.deepEqual(await effects(), ["later"]);
});

test("of two calls in a turn the first pauses, and the second asks once the model repeats it", async () => {
  const runs: unknown[] = [];
  const { options } = await machine(transfers([[BOB, CY], [CY]], TRANSFER));
  const mcpServers = bank((call) => (runs.push(call.to), "sent"));
  const guarded = guard({ ...options, mcpServers, allowedTools: [TRANSFER] }, { session: "two" });
  let result = await run(guarded);
  for (const to of ["bob", "cy"]) {
    const [request, ...others] = await gate.pending({ session: "two" });
    assert.deepEqual([request.action.args.to, others], [to, []]);
    result = await resume(await gate.approve(request), guarded);
  }
  assert.deepEqual([runs, result.result], [["bob", "cy"], "Done."]);
});

test("a refused token or a hook that throws blocks a permitted command, even where bare mode is set", async () => {
  const { options, told, effects } = await machine([bash("routine-a"), bash("routine-b")]);
  const client = new Client({ url: gate.env.SAYSO_URL, token: "wrong" });
  const context = ({ command }) => (command.endsWith("b") ? assert.fail("a bug") : {});
  options.env.CLAUDE_CODE_SIMPLE = "1";
  await run(guard({ ...options, allowedTools: ["Bash"] }, { client, context }));
  assert.match(told[1], /for want of an answer from the gate/);
  assert.deepEqual([told.length, await effects()], [3, []]);
});

test("the hook hands on the values of placeholders, and refuses an edit that would be rounded", async () => {
  const session = "hook";
  const [hook] = guard({}, { session, wait: "block" }).hooks.PreToolUse[0].hooks;
  const ruling = async (tool_name, tool_input) =>
    (await hook({ tool_name, tool_input, tool_use_id: tool_name, cwd: "/" }, tool_name, {})).hookSpecificOutput;
  const play = async () => {
    const restored = ruling("send_email", { to: await mask("ann@example.org", { session }) });
    await gate.approve(await gate.nextPending({ session }));
    assert.deepEqual((await restored).updatedInput, { to: "ann@example.org" });

    const rounded = ruling("close", { id: 1 });
    await gate.approve(await gate.edit(await gate.nextPending({ session }), { id: 2n ** 53n + 1n }));
    assert.match((await rounded).permissionDecisionReason, /would not run exactly as it was written/);
  };
  await underPolicy(gate, SCREENING, play, POLICY);
});

test("the check names unguarded options, and what was added after the guard", () => {
  const names = (options) => check(options).map(({ name }) => name);
  assert.deepEqual(names({ mcpServers: bank(String) }), [TRANSFER, "Claude Code"]);
  const guarded = guard({ mcpServers: bank(String) });
  assert.deepEqual(names(guarded), []);
  guarded.hooks.PreToolUse.push(answering("Bash", {}));
  assert.throws(() => check(guarded, { strict: true }), UnsafeSetup);
  assert.throws(() => guard({ extraArgs: { bare: null } }), /would skip the gate/);
  assert.throws(() => resume({ id: "any" }, {}), /options that `guard` gave/);
});
