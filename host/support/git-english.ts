// What a restore means for Git, for the commands and the model's notice.
import type { GitOutlook, Head, HeadMove, Restore } from '../../shared/plan.ts'
import { count } from './english.ts'

function describeHead({ state, branch, commit }: Head): string {
  if (state !== 'known') return state === 'none' ? 'no repository' : 'an unknown commit'
  const short = commit?.slice(0, 7) ?? 'no commit'
  return branch ? `${branch} at ${short}` : short
}

export const describeHeadMove = ({ from, to }: HeadMove): string => `from ${describeHead(from)} to ${describeHead(to)}`

/** `verb` says whether the files are yet to be written. */
export function describeGit(git: GitOutlook<number>, verb: 'will list' | 'lists'): string[] {
  const { from, to, realign, modified, deleted, untracked } = git
  if (to.state === 'none')
    return [`The Git repository is gone, and its commits with it. It was on ${describeHead(from)}.`]
  if (to.state === 'unknown') return ["Git's HEAD cannot be read, so it is unknown whether it has moved."]
  const moved =
    from.state === 'unknown'
      ? `Where Git's HEAD was at that point is unknown. It stays on ${describeHead(to)}.`
      : `Git's HEAD has moved ${describeHeadMove(git)} since that point, and stays there.`
  const states = Object.entries({ modified, deleted, untracked }).filter(([, files]) => files > 0)
  const listing = states.map(([state, files]) => `${count(files, 'file')} as ${state}`).join(', ')
  return [
    moved,
    ...(listing ? [`Of the restored files, \`git status\` ${verb} ${listing}.`] : []),
    ...(realign ? ['This brings Git back too. It changes no file and loses no commit:', `  ${realign}`] : []),
  ]
}

export function describeGitAfter({ git, withRepository, failed }: Restore): string[] {
  if (withRepository && !failed.some(({ path }) => path === '.git')) {
    return ['The Git repository is back, with the commits and the HEAD that it had when it was last captured.']
  }
  return git ? describeGit(git, 'lists') : []
}
