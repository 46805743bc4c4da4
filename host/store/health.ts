// Checking and repairing the store.
import { problemOf } from '../../shared/refusal.ts'
import type { Endpoints, ShellFeature } from '../../shared/rpc.ts'
import type { Finding, Health } from '../../shared/store.ts'
import { inEnglish } from '../../shared/text/wording.ts'
import type { Harness, Header } from '../dsh/harness.ts'
import type { Engine } from '../engine/engine.ts'
import { TURN_LOST } from '../timeline/turn-points.ts'
import { attempt, Refused } from '../support/refusal.ts'

/** An engine that fails is what a health check is for, so here that is a finding and no refusal. */
export async function checkHealth(
  engine: Engine,
  harness: Harness,
  header: Header,
  shellLacks: ShellFeature[],
  request: Endpoints['doctor']['request'],
  signal?: AbortSignal,
): Promise<Health> {
  // Even a quick check reads everything once damage has been met. A closed tab must not stop a repair.
  const options = { timeoutMs: Infinity, signal: request.repair ? undefined : signal }
  const result = await attempt(() => engine.call(header, 'doctor', request, options))
  const ofDsh = harness.findings(shellLacks)
  if (result.ok) {
    const findings = await withLostTurns(engine, harness, header.workspace, result.value.findings)
    return { ...result.value, findings: [...(await withTurns(harness, header.workspace, findings)), ...ofDsh] }
  }
  if (request.repair) throw new Refused(result.refusal)
  const { code, message } = result.refusal
  const failure: Finding = { level: 'warning', code, message, problem: problemOf(result.refusal) }
  return { damaged: false, unchecked: true, findings: [failure, ...ofDsh] }
}

/** A store that lost every point no longer knows which turns it held, but the conversations do. */
async function withLostTurns(
  engine: Engine,
  harness: Harness,
  workspace: string,
  findings: Finding[],
): Promise<Finding[]> {
  const isEmptied = ({ problem }: Finding): boolean =>
    typeof problem === 'object' && problem.reason === 'repaired' && problem.facts?.points === 0
  if (!findings.some(isEmptied)) return findings
  const lost = new Set<string>()
  for (const header of (await harness.conversations.list(workspace)).toSorted((a, b) => a.at - b.at)) {
    const conversation = await harness.conversations.read(header.id).catch(() => undefined)
    for (const { key } of conversation?.turns.filter((turn) => !lost.has(turn.key)) ?? []) {
      lost.add(key)
      await engine.call(header, 'fail', { session: header.id, turn: key, message: TURN_LOST })
    }
  }
  if (lost.size === 0) return findings
  const problem = { reason: 'points-lost' } as const
  const others = findings.filter(({ code }) => code !== 'lost-points')
  return [...others, { level: 'warning', code: 'lost-points', message: inEnglish(problem), problem, points: [...lost] }]
}

/** A user knows a turn by its number and its conversation, and the store by the id of its point. */
async function withTurns(harness: Harness, workspace: string, findings: Finding[]): Promise<Finding[]> {
  if (!findings.some(({ points }) => points)) return findings
  const turns = new Map<string, { turn: number; title: string }>()
  const headers = await harness.conversations.list(workspace)
  for (const { id } of headers.toSorted((a, b) => b.at - a.at)) {
    const conversation = await harness.conversations.read(id).catch(() => undefined)
    // The oldest comes last, so an inherited turn is named after its source.
    conversation?.turns.forEach(({ key, turn }) => turns.set(key, { turn, title: conversation.title }))
  }
  return findings.map((finding) => ({ ...finding, turns: finding.points?.flatMap((id) => turns.get(id) ?? []) }))
}
