// The commands that restore, and the one that shows what a restore would do.
import type { WirePath } from '../../../shared/files.ts'
import type { Destination, PlanRequest, Target } from '../../../shared/plan.ts'
import type { Remedied } from '../../../shared/remedies.ts'
import type { RemedyRequest } from '../../restore/remedies.ts'
import { wirePath } from '../../support/paths.ts'
import { refuse } from '../../support/refusal.ts'
import type { Command } from './parse.ts'
import { type Caller, type Outcome, type RunPlain, show } from './reply.ts'
import * as text from './restore-text.ts'

export const pathsOf = ({ header }: Caller, { flags }: Command): WirePath[] | undefined =>
  flags.path?.map((path) => ({ path: wirePath(header.workspace, path) }))

function rewindRequest(caller: Caller, command: Command, target: Target): PlanRequest {
  const { exact, conversation: conversationOnly } = command.flags
  return { kind: 'rewind', target, exact, conversationOnly, paths: pathsOf(caller, command) }
}

/** Also a retry, which alone may come without a target. */
export async function rewind(run: RunPlain, caller: Caller, command: Command): Promise<Outcome> {
  const target = command.operands[0] ?? (await run(caller.header, 'latestPrompt', {}))
  return restore(run, caller, command, rewindRequest(caller, command, target))
}

export async function change(run: RunPlain, caller: Caller, command: Command): Promise<Outcome> {
  const { verb, flags, operands } = command
  const what = {
    ...(await run(caller.header, 'changeOf', { target: operands[0] ?? '' })),
    paths: pathsOf(caller, command),
  }
  const request: PlanRequest = { kind: verb === 'apply' ? verb : 'revert', from: flags.from, ...what }
  return restore(run, caller, command, request)
}

export const redo = (run: RunPlain, caller: Caller, command: Command): Promise<Outcome> =>
  restore(run, caller, command, { kind: 'redo' })

export const recover = (run: RunPlain, caller: Caller, command: Command): Promise<Outcome> =>
  restore(run, caller, command, { kind: command.operands[0] === 'finish' ? 'finish' : 'roll-back' })

export async function diff(run: RunPlain, caller: Caller, command: Command): Promise<Outcome> {
  const { header, signal } = caller
  const [from = '', to] = command.operands
  if (to === undefined)
    return show(await run(header, 'plan', { request: rewindRequest(caller, command, from) }, signal), text.plan)
  if (command.flags['keep-mine']) throw refuse('keep-mine-between-points')
  const comparison = await run(header, 'compareTargets', { from, to, paths: pathsOf(caller, command) })
  return show(comparison, (value) => text.comparison(value, from, to))
}

/** Only a terminal gets the output here. In the browser the banner has it, since dsh would log an answer's. */
function remediesOf({ progress }: Caller, { install, realign }: Command['flags']): RemedyRequest {
  const onOutput = (output: string): void => {
    for (const line of output.split(/[\r\n]+/)) if (line) progress?.(line)
  }
  return { install, realign, onOutput }
}

const fellShort = ({ remedied = [] }: Partial<Remedied>): boolean =>
  remedied.some(({ state }) => state === 'failed' || state === 'cancelled')

/** Runs remedies for the latest restore. */
export async function remedy(run: RunPlain, caller: Caller, { flags }: Command): Promise<Outcome> {
  const value = await run(caller.header, 'remedyToEnd', remediesOf(caller, flags))
  return { value, lines: () => text.remedied(value, caller), partial: fellShort(value) }
}

async function restore(
  run: RunPlain,
  caller: Caller,
  { verb, flags, takes }: Command,
  request: PlanRequest,
): Promise<Outcome> {
  const chosen: Destination | undefined = flags.files ? { kind: 'here' } : flags.fork ? { kind: 'fork' } : undefined
  const { applied, subject } = await run(caller.header, 'restore', {
    request,
    destination: flags.into ? { kind: 'into', session: flags.into } : chosen,
    stop: flags.stop,
    leaveRunning: flags['leave-running'],
    force: flags.force,
    ...remediesOf(caller, flags),
    withRepository: flags['with-repository'],
    retry: verb === 'retry',
    note: flags.note,
    account: flags.account,
    expect: flags.expect,
    picks: { paths: flags.path, takes },
  })
  const lines = (): string[] => text.applied(applied, subject, caller)
  const news = (): string[] => text.news(applied, subject, caller.header.id)
  return { value: applied, lines, applied, news, partial: applied.outcome === 'partial' || fellShort(applied) }
}
