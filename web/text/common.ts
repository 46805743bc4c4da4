import type { WirePath } from '../../shared/files.ts'
import { formatNumber } from '../../shared/text/format.ts'
import type { Progress } from '../../shared/timeline.ts'
import { visibleName } from '../paths.ts'
import { plural } from './format.ts'
import { defineText } from './locale.ts'

export const common = defineText({
  en: {
    cancel: 'Cancel',
    close: 'Close',
    ok: 'OK',
    retry: 'Try again',
    copy: 'Copy',
    copied: 'Copied',
    copyByHand: 'Selected: copy it by key',
    reload: 'Reload the page',
    loading: 'Loading…',
    now: 'Now',
    timeline: 'Timeline',
    store: 'Rewind store',
    answer: 'Answer',
    preview: 'Preview',
    redo: 'Redo',
    crashed: 'This view could not be shown.',
    notLoaded: 'This view could not be loaded. Check that dsh is still running.',
    turn: (turn: number) => `Turn ${turn}`,
    files: (count: number) => plural(count, 'file'),
    unreadableChanges: 'some changes cannot be read',
    more: (count: number) => `and ${formatNumber(count)} more`,
    rewindToStep: (step: string) => `Rewind to before step ${step}`,
    rewindTo: (turn: number) => `Rewind to before turn ${turn}`,
    retryTurn: (turn: number) => `Retry turn ${turn}`,
    phase: { list: 'Listing files', capture: 'Capturing files', restore: 'Restoring files' },
  },
  zh: {
    cancel: '取消',
    close: '关闭',
    ok: '好',
    retry: '再试一次',
    copy: '复制',
    copied: '已复制',
    copyByHand: '已选中，请用快捷键复制',
    reload: '重新加载页面',
    loading: '加载中…',
    now: '现在',
    timeline: '时间线',
    store: '回退存储',
    answer: '命令结果',
    preview: '预览',
    redo: '重做',
    crashed: '无法显示此视图。',
    notLoaded: '无法加载此视图，请确认 dsh 仍在运行。',
    turn: (turn) => `第 ${turn} 轮`,
    files: (count) => `${formatNumber(count)} 个文件`,
    unreadableChanges: '部分更改无法读取',
    more: (count) => `另有 ${formatNumber(count)} 项`,
    rewindToStep: (step) => `回退到步骤 ${step} 之前`,
    rewindTo: (turn) => `回退到第 ${turn} 轮之前`,
    retryTurn: (turn) => `重试第 ${turn} 轮`,
    phase: { list: '正在列出文件', capture: '正在记录文件', restore: '正在恢复文件' },
  },
})

const NAMED_PATHS = 3

/** `a, b, c and 4 more`. `count` is for a list that holds only the first paths. */
export function nameSome(paths: readonly WirePath[], count = paths.length): string {
  const names = paths.slice(0, NAMED_PATHS).map(({ path }) => visibleName(path))
  const rest = count - names.length
  return names.join(', ') + (rest > 0 ? ` ${common.more(rest)}` : '')
}

export function describeProgress({ phase, done, total }: Progress): string {
  return `${common.phase[phase]} · ${formatNumber(done)}${total > 0 ? ` / ${formatNumber(total)}` : ''}`
}
