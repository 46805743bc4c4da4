// The questions of the commands and the service, which name targets where the browser has point ids.
import { z } from 'zod'
import type { BlamedFile, ExportedPatches, ExportedPoint, Patch } from '../../shared/history.ts'
import type { Bisection, BisectRequest } from '../../shared/bisect.ts'
import type { Target } from '../../shared/plan.ts'
import { excerpt } from '../../shared/text/format.ts'
import { withText } from '../timeline/blame.ts'
import type { Following } from '../bisect/bisections.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { findTurn } from '../restore/targets.ts'
import { expandHome, wirePath } from '../support/paths.ts'
import { refuse } from '../support/refusal.ts'
import { PROMPT_LENGTH } from '../timeline/subjects.ts'
import type { Operations } from '../operations.ts'
import { check, checkRequest } from './requests.ts'

const Path = z.string().min(1)
/** Once it writes, a refusal must not leave a folder that is still being filled. */
const WRITING = { timeoutMs: Infinity, awaitOutcome: true }

export class Answers {
  readonly #parts: Parts
  readonly #operations: Operations

  constructor(parts: Parts, operations: Operations) {
    this.#parts = parts
    this.#operations = operations
  }

  bisect(header: Header, request: BisectRequest, following?: Following): Promise<Bisection> {
    return this.#operations.bisections.complete(header, checkRequest('bisect', request), following)
  }

  async blame(header: Header, typed: string, target?: Target): Promise<BlamedFile> {
    return this.blameAt(header, typed, await this.#pointOf(header, target))
  }

  /** `at` is a point id. */
  async blameAt(header: Header, typed: string, at?: string, signal?: AbortSignal): Promise<BlamedFile> {
    const path = wirePath(header.workspace, check(Path, 'path', typed))
    return withText(this.#parts, header, path, await this.#operations.run(header, 'blame', { path, at }, signal))
  }

  /** A missing side is the workspace now. */
  async patch(header: Header, from: Target | undefined, to: Target | undefined): Promise<Patch> {
    const sides = { from: await this.#pointOf(header, from), to: await this.#pointOf(header, to) }
    return this.#operations.run(header, 'patch', sides)
  }

  async export(header: Header, target: Target, folder: string, signal?: AbortSignal): Promise<ExportedPoint> {
    const request = { point: await this.#operations.pointOf(header, target), to: checkFolder(folder) }
    return this.#parts.engine.call(header, 'export', request, { ...WRITING, signal })
  }

  /** Of the turns from `first` to `last`, both included. */
  async exportPatches(
    header: Header,
    [first, last]: [number, number],
    folder: string,
    signal?: AbortSignal,
  ): Promise<ExportedPatches> {
    const self = await this.#parts.harness.conversations.read(header.id)
    const [from, to] = [findTurn(self, first), findTurn(self, last)]
    if (from.turn > to.turn) throw refuse('turns-reversed', { first, last })
    const chosen = self.turns.slice(self.turns.indexOf(from), self.turns.indexOf(to) + 1)
    // This refuses a turn without a point, and says why it has none.
    for (const { turn } of chosen) await this.#operations.pointOf(header, turn)
    const turns = chosen.map(({ key, prompt }) => ({ key, subject: excerpt(prompt, PROMPT_LENGTH) }))
    const request = { session: header.id, turns, to: checkFolder(folder) }
    return this.#parts.engine.call(header, 'exportPatches', request, { ...WRITING, signal })
  }

  async #pointOf(header: Header, target: Target | undefined): Promise<string | undefined> {
    return target === undefined ? undefined : this.#operations.pointOf(header, target)
  }
}

const checkFolder = (folder: string): string => expandHome(check(Path, 'to', folder))
