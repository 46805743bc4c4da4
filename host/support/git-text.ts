// What a restore means for Git, for the commands and the model's notice.
import { describeLooseEnd, type LooseEnd } from '../../shared/loose-ends.ts'
import type { GitOutlook, Head, HeadMove, Restore } from '../../shared/plan.ts'
import { count, listed } from '../../shared/text/format.ts'
import { defineText } from '../../shared/text/locale.ts'

const STATUSES = ['modified', 'deleted', 'untracked'] as const

const words = defineText({
  en: {
    none: 'no repository',
    unknown: 'an unknown commit',
    noCommit: 'no commit',
    onBranch: (branch: string, commit: string) => `${branch} at ${commit}`,
    move: (from: string, to: string) => `Git moved from ${from} to ${to}`,
    gone: (head: string) => `The Git repository is gone, and its commits with it. It was on ${head}.`,
    unreadable: "Git's HEAD cannot be read, so it is unknown whether it has moved.",
    wasUnknown: (head: string) => `Where Git's HEAD was at that point is unknown. It stays on ${head}.`,
    moved: (from: string, to: string) =>
      `Git's HEAD has moved from ${from} to ${to} since that point, and stays there.`,
    as: (files: string, status: (typeof STATUSES)[number]) => `${files} as ${status}`,
    planned: (listing: string) => `Of the restored files, \`git status\` will list ${listing}.`,
    written: (listing: string) => `Of the restored files, \`git status\` lists ${listing}.`,
    realign: 'This brings Git back too. It changes no file and loses no commit:',
    replaced: 'The repository that was in its place is kept whole in .git/replaced.',
    back: 'The Git repository is back, with the commits and the HEAD that it had when it was last captured.',
  },
  zh: {
    none: '没有仓库',
    unknown: '未知的提交',
    noCommit: '尚无提交',
    onBranch: (branch, commit) => `${branch} (${commit})`,
    move: (from, to) => `Git 从 ${from} 移动到 ${to}`,
    gone: (head) => `Git 仓库已丢失，其中的提交也随之丢失。它当时位于 ${head}。`,
    unreadable: '无法读取 Git 的 HEAD，因此不知道它是否移动过。',
    wasUnknown: (head) => `Git 当时的位置未知。它会留在 ${head}。`,
    moved: (from, to) => `此后 Git 已从 ${from} 移动到 ${to}，并会留在那里。`,
    as: (files, status) => files + { modified: '已修改', deleted: '已删除', untracked: '未跟踪' }[status],
    planned: (listing) => `在恢复的文件中，\`git status\` 将显示 ${listing}。`,
    written: (listing) => `在恢复的文件中，\`git status\` 显示 ${listing}。`,
    realign: '以下命令可让 Git 也回到当时，不改动文件，也不丢失提交：',
    replaced: '原先占据其位置的仓库已完整保留在 .git/replaced 中。',
    back: 'Git 仓库已找回，其提交和 HEAD 与最后一次记录时相同。',
  },
})

function describeHead({ state, branch, commit }: Head): string {
  if (state !== 'known') return words[state]
  const short = commit?.slice(0, 7) ?? words.noCommit
  return branch ? words.onBranch(branch, short) : short
}

export const describeHeadMove = ({ from, to }: HeadMove): string => words.move(describeHead(from), describeHead(to))

export function describeGit(git: GitOutlook<number>, files: 'planned' | 'written'): string[] {
  const { from, to, realign } = git
  if (to.state === 'none') return [words.gone(describeHead(from))]
  if (to.state === 'unknown') return [words.unreadable]
  const listing = STATUSES.filter((status) => git[status] > 0).map((status) =>
    words.as(count(git[status], 'file'), status),
  )
  return [
    from.state === 'unknown' ? words.wasUnknown(describeHead(to)) : words.moved(describeHead(from), describeHead(to)),
    ...(listing.length > 0 ? [words[files](listed(listing))] : []),
    ...(realign ? [words.realign, `  ${realign}`] : []),
  ]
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
    ...(isBack ? [words.back, ...(replacedRepository ? [words.replaced] : [])] : head),
    ...describeLooseEnds(looseEnds),
  ]
}
