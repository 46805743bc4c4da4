// The project as a whole: its Git repository, and its folder, which may have moved.
import { resolve as resolvePath } from 'node:path'
import type { Target } from '../../shared/plan.ts'
import type { Header } from '../dsh/harness.ts'
import type { Parts } from '../parts.ts'
import { expandHome } from '../support/paths.ts'
import { resolve } from './planning.ts'

export async function exportRepository(
  parts: Parts,
  header: Header,
  target: Target,
  to: string,
): Promise<{ path: string }> {
  const { point } = await resolve(parts, await parts.harness.conversations.read(header.id), target)
  return parts.engine.call(header, 'exportRepository', { point, to: expandHome(to) }, { awaitOutcome: true })
}

export async function relink({ engine, revisions }: Parts, header: Header, typed: string): Promise<null> {
  const { workspace } = header
  const from = resolvePath(workspace, expandHome(typed))
  await engine.call(header, 'relink', { from }, { awaitOutcome: true })
  for (const changed of [from, workspace]) revisions.touch(changed)
  return null
}
