/** What an adapter for a framework is made from, beside the main entry. `enter` is the place to start. */

export { conclude, hosted, isGuarded, markGuarded, swallowsInterrupts, unguarded } from "../check.ts";
export { clientOf } from "../client.ts";
export type { StandardSchema, Validate } from "../edits.ts";
export { encodeAt, encodeLoosely, isPlainObject, kindOf, looseText } from "../encoding.ts";
export { enter, peek, pendingOrThrow, waitOf, type Entry, type Held } from "../entry.ts";
export { messageOf, warn } from "../errors.ts";
export { canonicalText, digestOf, isObject, sameJson } from "../json.ts";
export type { ModelTool, Surroundings, Words } from "../model-tools.ts";
export { planning, type PlannedTool } from "../plans.ts";
export type { Call } from "../proposal.ts";
export { patienceOf, read, refusal, waitFor, type Patience, type Status } from "../protocol.ts";
export { answerText, answerTo, asking, putQuestion } from "../questions.ts";
export { isSpent, QUESTION } from "../request.ts";
export { isAsyncGenerator, type Recording, type Run } from "../run.ts";
export { enclosing, sessionOf } from "../scope.ts";
export { hasPlaceholder, restoredProposal, type VaultOptions } from "../screening.ts";
export { refusalText } from "../words.ts";
export { hasFixedDefaults } from "./defaults.ts";
export { injectedDigest } from "./injected.ts";
export { gatedExecute, noted, notedModelOutput } from "./outputs.ts";
export { callReporting, enterLate, enterTool, heldError, heldText, pauseFor } from "./tool-calls.ts";
export { Bookmarks, forget, onceSaved, type PausedCall, type ResumeOptions } from "./waking.ts";
