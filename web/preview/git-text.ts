import { defineText, formatNumber } from '../text/index.ts'

export const gitText = defineText({
  en: {
    moved: (from: string, to: string) => `Git has moved from ${from} to ${to} since then, and stays there.`,
    none: (to: string) => `There was no Git repository then. The one that there is now stays at ${to}.`,
    unknown: (to: string) => `Where Git was then is unknown. It stays at ${to}.`,
    unreadable: 'Whether Git has moved is unknown, because its HEAD cannot be read. Only work files change.',
    status: (counts: string[]) => `Of the restored files, “git status” will show ${counts.join(', ')}.`,
    cleanStatus: '“git status” will show none of the restored files.',
    statuses: {
      modified: (count: number) => `${formatNumber(count)} modified`,
      deleted: (count: number) => `${formatNumber(count)} deleted`,
      untracked: (count: number) => `${formatNumber(count)} untracked`,
    },
    realign: 'To realign Git afterwards, which changes no file and loses no commit, run',
    gone: 'The Git repository is gone, and its commits with it.',
    replaces: 'The one that is there now would be kept whole in .git/replaced.',
    onlyFiles: 'No copy of it is held, so only work files come back.',
    held: 'A copy is held. Without it, only work files come back.',
    comesBack: 'The held copy comes back, and Redo will leave it in place.',
    bringBack: (time: string) => `Bring back the repository as it was at ${time}, with its commits`,
  },
  zh: {
    moved: (from, to) => `此后 Git 已从 ${from} 移动到 ${to}，并会留在那里。`,
    none: (to) => `当时还没有 Git 仓库。现有的仓库会留在 ${to}。`,
    unknown: (to) => `Git 当时的位置未知。它会留在 ${to}。`,
    unreadable: '无法读取 Git 的 HEAD，因此不知道它是否移动过。只有工作区文件会改变。',
    status: (counts) => `在恢复的文件中，“git status”将显示 ${counts.join('、')}。`,
    cleanStatus: '“git status”不会显示任何恢复的文件。',
    statuses: {
      modified: (count) => `${formatNumber(count)} 个已修改`,
      deleted: (count) => `${formatNumber(count)} 个已删除`,
      untracked: (count) => `${formatNumber(count)} 个未跟踪`,
    },
    realign: '之后如需让 Git 与文件一致（不改动文件，也不丢失提交），请运行',
    gone: 'Git 仓库已丢失，其中的提交也随之丢失。',
    replaces: '现有的仓库会完整保留在 .git/replaced 中。',
    onlyFiles: '没有保存它的副本，因此只有工作区文件会恢复。',
    held: '已保存一份副本。若不找回，则只恢复工作区文件。',
    comesBack: '将找回保存的副本，重做不会移除它。',
    bringBack: (time) => `找回 ${time} 时的仓库及其提交`,
  },
})
