import { defineText } from '../../../../shared/text/locale.ts'

export const words = defineText({
  en: {
    older: 'older than the history',
    conversationGone: 'a conversation that is gone',
    outside: 'not the agent',
    unknown: 'author unknown',
    restore: 'a restore',
    empty: (path: string) => `${path} is empty.`,
    agent: 'Agent',
    runs: (path: string) => `Runs of lines in ${path}`,
    rewritten:
      'One change moved too many lines to match them up. The file counts as rewritten there, so some lines may be older than shown.',
    why: 'Why',

    wrote: (files: string, path: string) => `Wrote ${files} to ${path}.`,
    wroteSome: (files: string, path: string) => `Only partly done: wrote ${files} to ${path}.`,
    lacks: (paths: string) => `The point lacks ${paths}; see \`/rewind status\`.`,
    noPatch: 'No patch was written: these turns changed nothing that Git would track.',
    patches: (path: string) => `Patches in ${path}`,
    howToApply: 'Pass them to `git am --3way` in this order.',
    cut: 'The patch would be over 16 MiB, so files are missing. Narrow it with --path.',
    noDifference: 'No file differs.',
    moreLines: (lines: string) => `… and ${lines}. The Timeline downloads a whole patch.`,
  },
  zh: {
    older: '早于已有的历史',
    conversationGone: '已不存在的对话',
    outside: '不是智能体',
    unknown: '修改者未知',
    restore: '一次恢复',
    empty: (path) => `${path} 是空文件。`,
    agent: '智能体',
    runs: (path) => `${path} 中各段的来源`,
    rewritten: '有一次修改移动的行太多，无法逐行对应，因此按整体重写处理；部分行可能比显示的更早。',
    why: '缘由',

    wrote: (files, path) => `已将 ${files}写入 ${path}。`,
    wroteSome: (files, path) => `只完成了一部分：已将 ${files}写入 ${path}。`,
    lacks: (paths) => `该还原点缺少 ${paths}，详见 \`/rewind status\`。`,
    noPatch: '没有生成补丁：这些轮次没有修改 Git 会跟踪的内容。',
    patches: (path) => `${path} 中的补丁`,
    howToApply: '请按此顺序交给 `git am --3way`。',
    cut: '补丁会超过 16 MiB，因此缺少部分文件。请用 --path 缩小范围。',
    noDifference: '没有文件差异。',
    moreLines: (lines) => `…另有 ${lines}。可在时间线中下载完整的补丁。`,
  },
})
