// Everything that can be asked of the host. The service, the commands and the RPC route all come through here.
import { z } from 'zod'
import { packReply } from '../../shared/packing.ts'
import type { Applied } from '../../shared/plan.ts'
import type { Result } from '../../shared/refusal.ts'
import type { Endpoint, Endpoints } from '../../shared/rpc.ts'
import type { Header } from '../harness.ts'
import type { Host } from '../host.ts'
import { makePlan, readPlan } from '../restore/planning.ts'
import { attempt, refused } from '../support/refusal.ts'
import { check, checkRequest, ENDPOINTS, Id } from './requests.ts'
import { applyPlan, requireQuiet } from '../restore/restoring.ts'
import { checkHealth, deletePoints, readStatus } from '../timeline/storage.ts'
import { checkName } from '../restore/targets.ts'
import { readTimeline, waitForChange } from '../timeline/timeline.ts'
import { waitFor } from '../support/waiting.ts'

/** The timeline shows a capture in progress, so it waits only for one that is nearly done. */
const TIMELINE_WAIT_MS = 300

type Handlers = {
  [Name in Endpoint]: (
    header: Header,
    request: Endpoints[Name]['request'],
    signal?: AbortSignal,
  ) => Promise<Endpoints[Name]['value']>
}

export class Operations {
  /** What each conversation's latest typed command restored. */
  readonly lastCommands = new Map<string, Applied>()
  readonly host: Host
  readonly #handlers: Handlers

  constructor(host: Host) {
    const { engine } = host
    this.host = host
    this.#handlers = {
      timeline: async (header, { shellLacks }) => {
        host.shellLacks = shellLacks ?? host.shellLacks
        await waitFor(host.settled(header), AbortSignal.timeout(TIMELINE_WAIT_MS))
        return readTimeline(host, header)
      },
      wait: (header, { revision }, signal) => waitForChange(host, header, revision, signal),
      compare: ({ id, workspace }, request, signal) =>
        engine.call(workspace, 'compare', { ...request, session: id }, { signal }),
      content: ({ workspace }, request, signal) => engine.call(workspace, 'content', request, { signal }),
      fileHistory: ({ id, workspace }, request) => engine.call(workspace, 'fileHistory', { ...request, session: id }),
      search: ({ id, workspace }, request) => engine.call(workspace, 'search', { ...request, session: id }),
      plan: (header, { request }, signal) => makePlan(host, header, request, signal),
      stop: async (header, { plan }) => {
        await requireQuiet(host, header, await readPlan(host, header, plan), true)
        return null
      },
      // No signal: a closed tab must not interrupt a restore.
      apply: (header, { plan, destination, ...options }) =>
        host.restores.add(applyPlan(host, header, plan, destination, options)),
      lastCommand: async ({ id }) => this.lastCommands.get(id) ?? null,
      mark: async (header, { name }) => {
        checkName(name)
        const { id, session, at } = await host.recorder(header).mark(name)
        return { point: id, kind: 'named', session, at, name }
      },
      status: (header, _request, signal) => readStatus(host, header, signal),
      doctor: (header, { verify }, signal) => checkHealth(host, header, verify, signal),
      gc: ({ workspace }, request) => engine.call(workspace, 'gc', request),
      delete: (header, { target, dryRun }) => deletePoints(host, header, target, dryRun),
      purge: ({ workspace }, request) => engine.call(workspace, 'purge', request),
    }
  }

  /** Checks the request, waits for the conversation's pending captures where they matter, and throws refusals. */
  async run<Name extends Endpoint>(
    header: Header,
    name: Name,
    request: Endpoints[Name]['request'],
    signal?: AbortSignal,
  ): Promise<Endpoints[Name]['value']> {
    const checked = checkRequest(name, request)
    if (!['timeline', 'wait', 'content', 'lastCommand', 'compare'].includes(name)) await this.host.settled(header)
    return this.#handlers[name](header, checked, signal)
  }

  /** Answers the browser, which may send anything. */
  async answer(endpoint: string, payload: unknown, signal?: AbortSignal): Promise<Result<unknown>> {
    const reply = await attempt(async () => {
      const name = ENDPOINTS.find((known) => known === endpoint)
      if (!name) throw refused('bad-request', `There is no endpoint "${endpoint}". Reload the page.`)
      const { session, ...request } = check(z.looseObject({ session: Id }), `${name} request`, payload)
      return this.run(await this.host.harness.conversations.header(session), name, request, signal)
    })
    return packReply(endpoint, reply)
  }
}
