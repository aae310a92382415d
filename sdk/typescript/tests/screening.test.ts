import assert from "node:assert/strict";
import { test } from "node:test";
import * as sayso from "../src/index.ts";
import { INJECTION, POLICY, SCREENING, sessionTest, sharedGate, statesOf } from "./support.ts";

const { mask, screen, unmask, unmaskStream } = sayso;
const gate = await sharedGate({ policy: SCREENING });

sessionTest("text and structures are masked and unmasked within their session", async () => {
  assert.equal(await mask("Write to ann@example.org."), "Write to <EMAIL_1>.");
  assert.deepEqual(await mask({ to: ["ann@example.org"], id: 2n ** 64n + 1n }), {
    to: ["<EMAIL_1>"],
    id: 2n ** 64n + 1n,
  });
  assert.equal(await mask("<EMAIL_1>", { keepPlaceholders: true }), "<EMAIL_1>");
  assert.equal(await unmask("Sent to <EMAIL_1>."), "Sent to ann@example.org.");
  assert.equal(await unmask("Sent to <EMAIL_1>.", { session: "another" }), "Sent to <EMAIL_1>.");
});

sessionTest("screening masks, reports, and blocks as the policy says", async () => {
  const { action, content, findings } = await screen("I am ann@example.org");
  assert.deepEqual([action, content, findings], ["pass", "I am <EMAIL_1>", [{ type: "EMAIL_ADDRESS", count: 1 }]]);
  await assert.rejects(screen(INJECTION, { source: "tool", tool: "lookup" }), sayso.Blocked);
});

sessionTest("a stream reads the same wherever it is cut", async () => {
  await mask("ann@example.org");
  const text = "1<2 😀<EMAIL_1>! <EMA";
  for (let cut = 0; cut <= text.length; cut++) {
    const shown = await Array.fromAsync(unmaskStream([text.slice(0, cut), text.slice(cut)]));
    assert.equal(shown.join(""), "1<2 😀ann@example.org! <EMA");
  }
  assert.deepEqual(await Array.fromAsync(unmaskStream(["Hi <EM", "AIL_1>"])), ["Hi ", "ann@example.org"]);
});

sessionTest("people approve, and the body gets, the real value, in the fields that may have it", async (session) => {
  const runs: unknown[] = [];
  const send = sayso.guard((args: object) => runs.push([args, sayso.current().note]), { name: "send_email" });
  await mask("ann@example.org");
  await assert.rejects(send({ to: "eve", subject: "<EMAIL_1>" }), sayso.Denied);
  await assert.rejects(send({ to: "<EMAIL_2>" }), sayso.Denied);
  assert.deepEqual(await statesOf(gate, session), []);

  const sent = send({ to: "<EMAIL_1>", at: new Date(0) });
  assert.equal((await gate.approve(await gate.nextPending({ session }))).action.args.to, "ann@example.org");
  await sent;
  assert.deepEqual(runs, [[{ to: "ann@example.org", at: new Date(0) }, undefined]]);
});

sessionTest("the note of an edit keeps the placeholders of what the reviewer left alone", async (session) => {
  const send = sayso.guard((args: object) => [args, sayso.current().note], { name: "send_email" });
  await mask("ann@example.org");
  const sent = send({ to: "<EMAIL_1>", subject: "Hi" });
  const edited = { to: "ann@example.org", subject: "Hello" };
  await gate.approve(await gate.edit(await gate.nextPending({ session }), edited));
  const [args, note] = await sent;
  assert.deepEqual(args, edited);
  assert.match(note, /instead: {"subject":"Hello","to":"<EMAIL_1>"}$/);
});

sessionTest("the refusal of an edit quotes no masked value", async (session) => {
  const onBehalfOf = ({ to, subject }: { to: string; subject: string }) => {
    if (subject !== "Hi") throw new Error(`${to} takes no other subject`);
    return "ann";
  };
  const send = sayso.guard(() => assert.fail("it ran"), { name: "send_email", onBehalfOf });
  await mask("ann@example.org");
  const end = (send as (args: object) => Promise<never>)({ to: "<EMAIL_1>", subject: "Hi" }).catch((error) => error);
  await gate.approve(await gate.edit(await gate.nextPending({ session }), { to: "ann@example.org", subject: "Yo" }));
  assert.ok((await end) instanceof sayso.InvalidEdit);
  assert.doesNotMatch((await end).message, /ann@example/);
});

test("under a policy with no screening, asking for it is an error, and a placeholder is only text", async () => {
  await gate.setPolicy(POLICY);
  await assert.rejects(screen("ann@example.org"), /add `screening: true`/);
  await assert.rejects(mask("ann@example.org"), sayso.Unavailable);
  assert.equal(await sayso.guard((args: { tag: string }) => args.tag, { name: "lookup" })({ tag: "<H_1>" }), "<H_1>");
});
