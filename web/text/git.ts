// Git's own branches and commits. Each phrase names Git, because a conversation has branches too.
import type { Head, HeadMove } from '../../shared/plan.ts'
import { visibleName } from '../paths.ts'
import { defineText } from './locale.ts'

const SHORT_COMMIT = 7

const text = defineText({
  en: {
    unknown: 'an unknown commit',
    none: 'no repository',
    noCommit: 'no commit yet',
    moved: (to: string) => `Git moved to ${to}`,
    switched: (to: string) => `Git switched to ${to}`,
    created: (to: string) => `Git repository created, at ${to}`,
    gone: 'Git repository deleted',
    fromTo: (from: string, to: string) => `Git: from ${from} to ${to}`,
  },
  zh: {
    unknown: '未知的提交',
    none: '没有仓库',
    noCommit: '尚无提交',
    moved: (to) => `Git 移动到 ${to}`,
    switched: (to) => `Git 切换到 ${to}`,
    created: (to) => `创建了 Git 仓库，位于 ${to}`,
    gone: 'Git 仓库被删除',
    fromTo: (from, to) => `Git：从 ${from} 到 ${to}`,
  },
})

/** `main (1a2b3c4)`, or the commit alone where HEAD is detached. */
export function describeHead({ state, branch, commit }: Head): string {
  if (state !== 'known') return text[state]
  const short = commit?.slice(0, SHORT_COMMIT) ?? text.noCommit
  return branch ? `${visibleName(branch)} (${short})` : short
}

/** Where a move ended. A commit, a pull and a reset look alike from here, so each has only "moved". */
export function describeHeadMove({ from, to }: HeadMove): string {
  if (to.state === 'none') return text.gone
  if (from.state === 'none') return text.created(describeHead(to))
  const isSwitch = from.branch && to.branch && from.branch !== to.branch
  return (isSwitch ? text.switched : text.moved)(describeHead(to))
}

/** Both ends of each move, a line for each. */
export const listHeadMoves = (moves: readonly HeadMove[]): string =>
  moves.map(({ from, to }) => text.fromTo(describeHead(from), describeHead(to))).join('\n')
