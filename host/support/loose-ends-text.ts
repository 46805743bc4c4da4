// What a restore leaves unsettled, as lines for the commands and the model's notice.
import type { GitOutlook, Restore } from '../../shared/plan.ts'
import type { LooseEnd } from '../../shared/remedies.ts'
import { describeGitStatus, gitText } from '../../shared/text/git.ts'
import { describeLooseEnd } from '../../shared/text/loose-ends.ts'

export function describeLooseEnds(looseEnds: LooseEnd[] = []): string[] {
  return looseEnds.flatMap((end) => [
    describeLooseEnd(end, (name) => JSON.stringify(name)),
    ...(end.remedy ? [`  ${end.remedy.line}`] : []),
  ])
}

/** How Git will see the restored files, if its HEAD stays elsewhere. */
export function describeStatus(
  git: GitOutlook<number> | undefined,
  looseEnds: LooseEnd[] = [],
  files: 'planned' | 'written' = 'written',
): string[] {
  const hasMoved = looseEnds.some((end) => end.kind === 'git' && end.path === '.' && end.head)
  return git?.to.state === 'known' && hasMoved ? [describeGitStatus(git, files)] : []
}

export function describeAfter(restore: Restore, looseEnds: LooseEnd[] | undefined = restore.looseEnds): string[] {
  const { git, withRepository, replacedRepository, failed } = restore
  const isBack = withRepository && !failed.some(({ path }) => path === '.git')
  return [
    ...(isBack ? [gitText.back, ...(replacedRepository ? [gitText.replaced] : [])] : []),
    ...describeLooseEnds(looseEnds),
    ...describeStatus(git, looseEnds),
  ]
}
