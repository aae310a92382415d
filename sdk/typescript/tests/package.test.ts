import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, globSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { ROOT } from "./support.ts";

const SDK = `${ROOT}sdk/typescript`;
const OLDEST_NODE = `${ROOT}tests/node/node_modules/.bin/node`;

test("the tarball installs outside the checkout, with no framework, and its examples run", (context) => {
  const folder = mkdtempSync(join(tmpdir(), "sayso-package-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const run = (program: string, ...words: string[]) =>
    execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe" });
  const npm = (...words: string[]) => run("npm", "--offline", "--no-audit", "--cache", `${folder}/cache`, ...words);

  writeFileSync(`${folder}/package.json`, '{"type": "module"}');
  npm("pack", SDK);
  // The one dependency comes from the checkout's copy, so that no registry is needed.
  npm("install", "--install-links", "--ignore-scripts", "./sayso-0.1.0.tgz", `${SDK}/node_modules/jose`);
  for (const entry of globSync("**/index.ts", { cwd: `${SDK}/src` }).map(dirname)) {
    for (const file of ["index.js", "index.d.ts"])
      assert.ok(existsSync(`${folder}/node_modules/sayso/dist/${entry}/${file}`));
  }

  cpSync(`${folder}/node_modules/sayso/examples`, folder, { recursive: true });
  assert.equal(run(OLDEST_NODE, "transfer.ts"), "Sent 20 to bob.\nSent 400 to bob.\nDenied: This payee is blocked.\n");
  assert.deepEqual(run(OLDEST_NODE, "adapter.ts").trimEnd().split("\n"), [
    "Paused.",
    'A reviewer edited this call. It ran with these arguments instead: {"amount":400,"to":"bob"}',
    "",
    "Sent 400 to bob.",
    "Paused.",
    "transfer did not run. Rejected: reviewer said no: Not now.",
  ]);
  run(OLDEST_NODE, "--input-type=module", "--eval", 'import { Verifier } from "sayso/receipts";');
});
