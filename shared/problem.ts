// Refusals, findings and failures as data. A problem that is a string is shown as it is: another program's words, or a
// text that an earlier release stored.
import type { Restore, Running } from './plan.ts'
import type { en } from './text/problems-en.ts'
import type { Problem, WirePath } from './wire.ts'

export type { Problem }

/** What a problem's sentences name: a path, a number, a list, or another problem as its cause. */
export type Fact = Problem | number | readonly (Problem | Running | WirePath)[] | Restore
export type Facts = { [name: string]: Fact }

/** The engine stores such a problem without knowing its reason. */
export type HostProblem = { reason: string; facts?: Facts }

export type ProblemReason = keyof typeof en

export type HolesOf<Template> = Template extends `${string}{${infer Name}}${infer Rest}` ? Name | HolesOf<Rest> : never

/** The facts that the host gives: one for each hole in the sentences. */
export type FactsOf<Reason extends ProblemReason> = Record<HolesOf<(typeof en)[Reason]>, Fact>

export const problem = <Reason extends ProblemReason>(reason: Reason, facts: FactsOf<Reason>): Problem => ({
  reason,
  facts,
})

/** The reasons for which the host refuses, by their code. The engine tells the codes of its own. */
// prettier-ignore
export const HOST_REFUSALS = {
  'bad-request': [
    'open-quote', 'nul-character', 'unknown-flag', 'flag-needs-value', 'flag-takes-no-value', 'flag-needs-target',
    'stray-flag', 'flags-clash', 'operand-missing', 'operand-extra', 'cancel-with-command', 'command-misplaced',
    'folder-missing', 'export-folder-missing', 'patches-need-turns', 'export-of-range', 'recover-choice',
    'take-incomplete', 'delete-choice', 'unknown-headless-flag', 'session-id-missing', 'prompt-missing',
    'json-with-prompt', 'keep-mine-between-points', 'bad-date', 'turns-reversed', 'name-reserved', 'value-missing',
    'value-too-long', 'value-unusable', 'unknown-field', 'unknown-endpoint', 'request-too-large', 'not-a-change',
    'path-unchanged', 'retry-needs-fork', 'retry-of-automatic-turn', 'nothing-to-retry', 'no-such-prompt',
    'search-running', 'no-search', 'delete-while-running', 'delete-while-one-runs', 'nothing-to-purge',
    'purge-of-everything', 'no-remedy', 'remedy-outdated', 'note-needs-fork',
  ],
  'unknown-target': ['no-such-turn', 'no-such-step', 'no-such-name'],
  'relative-target': ['relative-target'],
  'ambiguous-target': ['ambiguous-point'],
  'no-point': ['capture-failed', 'never-captured'],
  'unknown-point': ['branch-without-point', 'nothing-to-search'],
  'unknown-session': [
    'no-such-conversation', 'ambiguous-conversation', 'not-a-branch', 'conversation-unreadable', 'conversation-closed',
    'no-conversation', 'conversation-not-chosen', 'nothing-to-delete', 'none-that-old',
  ],
  unsupported: ['subagent', 'sandbox-unusable', 'no-shell'],
  'bad-workspace': ['no-directory'],
  'session-held': ['session-maybe-open'],
  busy: ['remedy-during-turn', 'running', 'job-running', 'running-elsewhere', 'job-running-elsewhere'],
  'plan-stale': ['turn-began', 'changed-before-stop', 'expected-plan-stale'],
  'unknown-plan': ['plan-of-other-target', 'plan-of-other-conversation'],
  conflict: ['folder-gone', 'two-folders', 'delete-unconfirmed', 'delete-of-last-repository'],
  'unfinished-restore': ['engine-died-restoring'],
  'cannot-fork': ['not-before-turn', 'fork-failed'],
  'bad-destination': [
    'needs-fork', 'into-without-store', 'into-unrelated', 'into-elsewhere', 'into-wrong-end', 'into-running',
    'into-used', 'into-wider-permissions', 'note-for-closed-fork',
  ],
  cancelled: ['search-cancelled', 'unloading', 'cancelled'],
  io: ['command-not-started', 'system-error'],
  timeout: ['timeout'],
  'engine-missing': ['engine-not-started', 'engine-not-packaged'],
  'engine-failed': ['engine-hung', 'engine-stopped', 'engine-unreadable', 'engine-silent'],
  internal: ['bug'],
} as const satisfies Record<string, readonly ProblemReason[]>
