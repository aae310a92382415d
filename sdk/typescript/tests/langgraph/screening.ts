/** `screeningMiddleware`: what the model reads, and what the thread keeps. */

import assert from "node:assert/strict";
import { after, before, describe } from "node:test";
import { tool } from "@langchain/core/tools";
import { z } from "zod";
import { mask } from "../../src/index.ts";
import { guard, resume, screeningMiddleware } from "../../src/langgraph/index.ts";
import { ScriptedModel, told } from "../graph-support.ts";
import { INJECTION, POLICY, SCREENING } from "../support.ts";
import { agent, editTo, gate, pausedOn, threadTest } from "./gate.ts";

function mailer(lookup: string, ...turns: ConstructorParameters<typeof ScriptedModel>) {
  const sent: string[] = [];
  const schema = z.object({ to: z.email(), subject: z.string().optional() });
  const tools = guard([
    tool(({ to }) => (sent.push(to), `sent to ${to}`), { name: "send_email", schema }),
    tool(() => [{ type: "text", text: lookup }], { name: "lookup", schema: { type: "object" } }),
  ]);
  const model = new ScriptedModel(...turns);
  const read = () => model.seen.at(-1)!.map((message) => message.text);
  return { sent, model, read, graph: agent(tools, [], { model, middleware: [screeningMiddleware()] }) };
}

const send = (args: Record<string, string>) => [{ name: "send_email", args, id: "c1" }];
const ASK = { messages: "Write to ann@example.org." };

describe("under a policy with screening", () => {
  before(() => gate.setPolicy(SCREENING));
  after(() => gate.setPolicy(POLICY));

  threadTest("the model reads placeholders, while people, the tool and the user get the values", async ({ config }) => {
    const { sent, model, graph } = mailer("", send({ to: "<EMAIL_1>" }), "I wrote to <EMAIL_1>.");
    const request = await gate.approve(await pausedOn(graph.invoke(ASK, config)));
    assert.deepEqual([request.action.args, sent], [{ to: "ann@example.org" }, []]);
    await resume(graph, config);
    const kept = (await graph.graph.getState(config)).values.messages;
    assert.deepEqual([sent, kept.at(-1).text], [["ann@example.org"], "I wrote to ann@example.org."]);
    await graph.invoke({ messages: "Thanks." }, config);
    assert.match(JSON.stringify(model.seen), /sent to <EMAIL_1>.*I wrote to <EMAIL_1>/);
    assert.doesNotMatch(JSON.stringify(model.seen), /example\.org/);
  });

  threadTest("a system prompt and a system message are masked", async ({ config }) => {
    const model = new ScriptedModel("Hello.");
    const middleware = [screeningMiddleware()];
    const graph = agent([], [], { model, middleware, systemPrompt: "You work for bo@example.org." });
    await graph.invoke({ messages: [{ role: "system", content: "Earlier: cy@example.org wrote." }] }, config);
    const read = model.seen[0]!.map((message) => message.text);
    assert.deepEqual(read, ["You work for <EMAIL_2>.", "Earlier: <EMAIL_1> wrote."]);
  });

  threadTest("a reviewer's edit is masked too", async ({ config }) => {
    const { sent, read, graph } = mailer("", send({ to: "<EMAIL_1>" }));
    await editTo(graph.invoke(ASK, config), { to: "cy@example.org" });
    await resume(graph, config);
    assert.deepEqual(sent, ["cy@example.org"]);
    assert.match(read().at(-1)!, /instead: {"to":"<EMAIL_2>"}\n\nsent to <EMAIL_2>$/);
  });

  threadTest("the refusal of an edit quotes no masked value, also with no middleware", async ({ config }) => {
    const schema = z.object({ to: z.email(), subject: z.string() }).superRefine(({ to, subject }, check) => {
      if (subject !== "Hi") check.addIssue(`${to} takes no other subject`);
    });
    const tools = guard([tool(() => assert.fail("it ran"), { name: "send_email", schema })]);
    const graph = agent(tools, [send({ to: "<EMAIL_1>", subject: "Hi" })]);
    const messages = await mask(ASK.messages, { session: config.configurable.thread_id });
    await editTo(graph.invoke({ messages }, config), { to: "ann@example.org", subject: "Yo" });
    assert.match(told(await resume(graph, config))[0]!, /^send_email did not run.*does not fit the tool's parameters/);
  });

  threadTest("a placeholder in a field that may not have it is refused", async ({ config }) => {
    const { sent, graph } = mailer("", send({ to: "<EMAIL_1>", subject: "<EMAIL_1>" }));
    assert.match(told(await graph.invoke(ASK, config))[0]!, /^send_email did not run. Denied: .*subject/);
    assert.deepEqual(sent, []);
  });

  threadTest("blocked text never reaches the model", async ({ config }) => {
    const { model, read, graph } = mailer(INJECTION, [{ name: "lookup", args: {}, id: "c1" }]);
    await graph.invoke(ASK, config);
    assert.match(read().at(-1)!, /^Blocked: /);
    const { messages } = await graph.invoke({ messages: INJECTION }, config);
    assert.deepEqual([messages.at(-1)!.text.startsWith("Blocked: "), model.seen.length], [true, 2]);
    await graph.invoke(ASK, config);
    assert.ok(!JSON.stringify(model.seen).includes(INJECTION));
  });
});
