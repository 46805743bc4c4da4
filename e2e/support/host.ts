// For specs that drive the host with no browser.
import { readFile, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { valueOf } from '../../host/tests/values.ts'
import { unpackReply } from '../../shared/packing.ts'
import type { Applied } from '../../shared/plan.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Endpoint, Endpoints } from '../../shared/rpc.ts'
import type { Dsh } from './dsh.ts'
import { Session } from './session.ts'
import { bash, type Step } from './steps.ts'
import { until } from './until.ts'

export { Gate } from './gate.ts'
export { afterNumbered, readTexts, refusalOf, valueOf } from '../../host/tests/values.ts'

export async function rpc<Name extends Endpoint>(
  session: Session,
  name: Name,
  request: object = {},
): Promise<Result<Endpoints[Name]['value']>> {
  const reply = await session.dsh.plugin<Result<unknown>>(name, { session: session.id, ...request })
  return unpackReply(name, reply) as Result<Endpoints[Name]['value']>
}

export async function ask<Name extends Endpoint>(
  session: Session,
  name: Name,
  request: object = {},
): Promise<Endpoints[Name]['value']> {
  return valueOf(await rpc(session, name, request))
}

/** Types a command with `--json`. */
export async function typed<Value>(session: Session, line: string): Promise<Result<Value>> {
  return JSON.parse((await session.command(`${line} --json`)).text ?? '') as Result<Value>
}

/** Types a command that restores, and returns the conversation that it leads to. */
export async function restore(session: Session, line: string): Promise<Session> {
  const applied = valueOf(await typed<Applied>(session, line))
  expect(applied.outcome).toBe('complete')
  return new Session(session.dsh, applied.session)
}

/** Plays a turn for each number. Turn N writes N to `state.txt` and adds the file `N.txt`. */
export async function playNumbered(session: Session, ...numbers: number[]): Promise<void> {
  for (const n of numbers) await session.play(`Turn ${n}`, [numbered(n)])
}

export const numbered = (n: number): Step => bash(`printf ${n} | tee state.txt > ${n}.txt`)

/** The plugin's notices among the messages that the model last received. */
export function notices({ dsh, id }: Session): string[] {
  const texts = dsh.model.lastMessages(id).map(({ text }) => text)
  return texts.filter((text) => /^(Some files are no longer|A restore of this workspace)/.test(text))
}

/** For the `command` setting: the real engine behind a relay that `setFault` controls. */
export const RELAYED_ENGINE = join(import.meta.dirname, 'engine-relay.js')

export interface Fault {
  /** The call's name. */
  call: string
  /** Strike when its answer comes back, and not when it is sent. */
  onAnswer?: boolean
  /** With `onAnswer`: slow the engine down until then, so that it reports progress on any machine. */
  crawl?: boolean
  /** `stall` holds the line back until the fault is cleared. */
  action: 'stall' | 'kill-engine' | 'kill-dsh'
}

/** The fault strikes once. `struck` resolves when it has. */
export async function setFault(dsh: Dsh, fault: Fault): Promise<{ struck(): Promise<void>; clear(): Promise<void> }> {
  const file = join(dsh.home, 'fault.json')
  await writeFile(file, JSON.stringify(fault))
  return {
    struck: async () => void (await until('the fault', async () => (await readFile(file, 'utf8')) === 'null')),
    clear: () => rm(file),
  }
}
