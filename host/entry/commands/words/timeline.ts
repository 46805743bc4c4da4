import { defineText } from '../../../../shared/text/locale.ts'

export const words = defineText({
  en: {
    turnsOf: (session: string) => `Turns of ${session}:`,
    noTurns: (session: string) => `${session} has no turns yet.`,
    noChanges: 'no changes',
    unreadable: 'some changes cannot be read',
    automatic: 'automatic',
    running: 'running',
    unprotected: (paths: number) => `${paths} unprotected`,
    capturing: 'capturing',
    noPoint: 'no point',
    amongOthers: (files: number) => `, … (${files} files)`,
    bringBack: (command: string) => `${command} brings it back.`,
    named: 'Named points',
    rescues: 'Rescues',
    before: (restore: string) => `before ${restore}`,
    howToRewind: '`/rewind <turn>` goes back to before that turn, and `/rewind diff <turn>` shows what would change.',
    redo: (restore: string) => `\`/redo\` takes back ${restore}.`,
    offDisk: (holder: string, turns: string | undefined, command: string) =>
      `The files on disk are those of ${holder}${turns ? `, without the work of ${turns} of this conversation` : ''}. ${command} brings this one's back.`,

    marked: (name: string, command: string) => `Captured the point "${name}". ${command} restores its files.`,
    repository: (path: string) =>
      `Wrote that point's Git repository to ${path}. This fetches its branches as recovered/<name>:`,
    heldThoughExcluded: 'Excluded here, but held by its points until you run `/rewind purge <path>`',
    relinked: (from: string) =>
      `This folder now has the history of ${from}. Rewinding one of its conversations forks into this folder.`,

    noConversations: 'This workspace has no conversations yet.',
    conversations: 'Conversations, with their forks indented and the current one starred:',
    noneCurrent: 'No conversation is the current one here. This folder has these, with their forks indented:',
    choose: (session: string) => `To list the turns of one: dsh --profile headless --session ${session} /rewind`,
  },
  zh: {
    turnsOf: (session) => `${session} 的各轮：`,
    noTurns: (session) => `${session} 还没有任何轮次。`,
    noChanges: '没有变化',
    unreadable: '部分更改无法读取',
    automatic: '自动开始',
    running: '运行中',
    unprotected: (paths) => `${paths} 项未受保护`,
    capturing: '正在记录',
    noPoint: '没有还原点',
    amongOthers: (files) => ` 等 ${files} 个文件`,
    bringBack: (command) => `${command} 可将其找回。`,
    named: '命名还原点',
    rescues: '救援点',
    before: (restore) => `“${restore}”执行前`,
    howToRewind: '`/rewind <轮次>` 回退到该轮之前，`/rewind diff <轮次>` 显示将发生的变化。',
    redo: (restore) => `\`/redo\` 可撤回这次操作：${restore}。`,
    offDisk: (holder, turns, command) =>
      `磁盘上是 ${holder} 的文件${turns ? `，不含此对话中 ${turns}的成果` : ''}。${command} 可找回此对话的文件。`,

    marked: (name, command) => `已记录还原点“${name}”。${command} 可恢复它的文件。`,
    repository: (path) => `已将该还原点的 Git 仓库写入 ${path}。以下命令会把它的 Git 分支取回为 recovered/<名称>：`,
    heldThoughExcluded: '已在此排除，但还原点中仍有保存，运行 `/rewind purge <路径>` 可清除',
    relinked: (from) => `此文件夹现已接管 ${from} 的历史。回退其中的对话时，分支对话会在此文件夹中工作。`,

    noConversations: '此工作区还没有对话。',
    conversations: '对话列表（分支对话缩进显示，当前对话带星号）：',
    noneCurrent: '这里还没有当前对话。此文件夹中有以下对话（分支对话缩进显示）：',
    choose: (session) => `查看某个对话的各轮：dsh --profile headless --session ${session} /rewind`,
  },
})
