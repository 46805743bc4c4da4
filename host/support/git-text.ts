// What a restore means for Git, for the commands and the model's notice.
import { describeLooseEnd, type LooseEnd } from '../../shared/loose-ends.ts'
import type { GitOutlook, Restore } from '../../shared/plan.ts'
import { describeGitStatus, describeHeadSince, gitText } from '../../shared/text/git.ts'

export function describeGit(git: GitOutlook<number>, files: 'planned' | 'written'): string[] {
  if (git.to.state !== 'known') return [describeHeadSince(git)]
  const realign = git.realign ? [gitText.realign, `  ${git.realign}`] : []
  return [describeHeadSince(git), describeGitStatus(git, files), ...realign]
}

export function describeLooseEnds(looseEnds: LooseEnd[] = []): string[] {
  return looseEnds.flatMap((end) => {
    const { text, command } = describeLooseEnd(end, (name) => JSON.stringify(name))
    return command ? [text, `  ${command}`] : [text]
  })
}

export function describeGitAfter({ git, looseEnds, withRepository, replacedRepository, failed }: Restore): string[] {
  const isBack = withRepository && !failed.some(({ path }) => path === '.git')
  const head = git ? describeGit(git, 'written') : []
  return [
    ...(isBack ? [gitText.back, ...(replacedRepository ? [gitText.replaced] : [])] : head),
    ...describeLooseEnds(looseEnds),
  ]
}
