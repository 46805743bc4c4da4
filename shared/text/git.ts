// Git's state, in the words of the page, the typed answers and the model's notice. Each phrase names Git, because a
// conversation has branches too.
import type { GitOutlook, Head, HeadMove } from '../plan.ts'
import { formatNumber, listed, sentences, visibleName } from './format.ts'
import { defineText } from './locale.ts'

const SHORT_COMMIT = 7
const STATUSES = ['modified', 'deleted', 'untracked'] as const

export const gitText = defineText({
  en: {
    heads: { unknown: 'an unknown commit', none: 'no repository', unborn: 'no commit yet' },
    movedTo: (to: string) => `Git moved to ${to}`,
    switched: (to: string) => `Git switched to ${to}`,
    created: (to: string) => `Git repository created, at ${to}`,
    deleted: 'Git repository deleted',
    fromTo: (from: string, to: string) => `Git: from ${from} to ${to}`,
    moved: (from: string, to: string) => `Git has moved from ${from} to ${to} since then, and stays there.`,
    none: (to: string) => `There was no Git repository then. The one that there is now stays at ${to}.`,
    unknown: (to: string) => `Where Git was then is unknown. It stays at ${to}.`,
    unreadable: 'Whether Git has moved is unknown, because its HEAD cannot be read. Only work files change.',
    gone: 'The Git repository is gone, and its commits with it.',
    wasAt: (head: string) => `It was at ${head}.`,
    statuses: { modified: 'modified', deleted: 'deleted', untracked: 'untracked' },
    planned: (counts: string) => `Of the restored files, “git status” will show ${counts || 'none'}.`,
    written: (counts: string) => `Of the restored files, “git status” shows ${counts || 'none'}.`,
    replaces: 'The one that is there now would be kept whole in .git/replaced.',
    replaced: 'The repository that was in its place is kept whole in .git/replaced.',
    held: 'A copy is held. Without it, only work files come back.',
    comesBack: 'The held copy comes back, and Redo will leave it in place.',
    bringBack: (time: string) => `Bring back the repository as it was at ${time}, with its commits`,
    back: 'The Git repository is back, with the commits and the HEAD that it had when it was last captured.',
  },
  zh: {
    heads: { unknown: '未知的提交', none: '没有仓库', unborn: '尚无提交' },
    movedTo: (to) => `Git 移动到 ${to}`,
    switched: (to) => `Git 切换到 ${to}`,
    created: (to) => `创建了 Git 仓库，位于 ${to}`,
    deleted: 'Git 仓库被删除',
    fromTo: (from, to) => `Git：从 ${from} 到 ${to}`,
    moved: (from, to) => `此后 Git 已从 ${from} 移动到 ${to}，并会留在那里。`,
    none: (to) => `当时还没有 Git 仓库。现有的仓库会留在 ${to}。`,
    unknown: (to) => `Git 当时的位置未知。它会留在 ${to}。`,
    unreadable: '无法读取 Git 的 HEAD，因此不知道它是否移动过。只有工作区文件会改变。',
    gone: 'Git 仓库已丢失，其中的提交也随之丢失。',
    wasAt: (head) => `它当时位于 ${head}。`,
    statuses: { modified: '个已修改', deleted: '个已删除', untracked: '个未跟踪' },
    planned: (counts) =>
      counts ? `在恢复的文件中，“git status”将显示 ${counts}。` : '“git status”不会显示任何恢复的文件。',
    written: (counts) =>
      counts ? `在恢复的文件中，“git status”显示 ${counts}。` : '“git status”不显示任何恢复的文件。',
    replaces: '现有的仓库会完整保留在 .git/replaced 中。',
    replaced: '原先占据其位置的仓库已完整保留在 .git/replaced 中。',
    held: '已保存一份副本。若不找回，则只恢复工作区文件。',
    comesBack: '将找回保存的副本，重做不会移除它。',
    bringBack: (time) => `找回 ${time} 时的仓库及其提交`,
    back: 'Git 仓库已找回，其提交和 HEAD 与最后一次记录时相同。',
  },
})

/** `main (1a2b3c4)`, or the commit alone where HEAD is detached. */
function describeHead({ state, branch, commit }: Head): string {
  if (state !== 'known') return gitText.heads[state]
  const short = commit?.slice(0, SHORT_COMMIT) ?? gitText.heads.unborn
  return branch ? `${visibleName(branch)} (${short})` : short
}

/** Where a move ended. A commit, a pull and a reset look alike from here, so each has only "moved". */
export function describeHeadMove({ from, to }: HeadMove): string {
  if (to.state === 'none') return gitText.deleted
  if (from.state === 'none') return gitText.created(describeHead(to))
  const isSwitch = from.branch && to.branch && from.branch !== to.branch
  return (isSwitch ? gitText.switched : gitText.movedTo)(describeHead(to))
}

/** Both ends of each move, a line for each. */
export const listHeadMoves = (moves: readonly HeadMove[]): string =>
  moves.map(({ from, to }) => gitText.fromTo(describeHead(from), describeHead(to))).join('\n')

/** Where Git was at the point, and where a restore leaves it. */
export function describeHeadSince({ from, to }: HeadMove): string {
  if (to.state === 'none') return sentences(gitText.gone, gitText.wasAt(describeHead(from)))
  if (to.state === 'unknown') return gitText.unreadable
  const now = describeHead(to)
  return from.state === 'known' ? gitText.moved(describeHead(from), now) : gitText[from.state](now)
}

export function describeGitStatus(
  counts: Pick<GitOutlook<number>, (typeof STATUSES)[number]>,
  files: 'planned' | 'written',
): string {
  const shown = STATUSES.filter((status) => counts[status] > 0)
  return gitText[files](listed(shown.map((status) => `${formatNumber(counts[status])} ${gitText.statuses[status]}`)))
}
