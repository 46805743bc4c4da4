import { defineText, formatNumber } from '../text/index.ts'

export const text = defineText({
  en: {
    undoFrom: (turn: number) => `Undo turn ${turn} and everything after`,
    previewFirst: 'You see what would change first.',
    capturing: 'Capturing files…',
    notCaptured: 'Files not captured',
    noChanges: 'no file changes',
    unprotected: (count: number) => `${formatNumber(count)} unprotected`,
    reduced: 'reduced coverage',
    automatic: 'Started by a finished job',
    namedPoint: 'Named point',
    store: (size: string) => `Store: ${size}`,
    storeTip: 'Disk use and coverage of rewind points',
    unavailable: 'Rewind unavailable',
    takeBack: 'Take back the last restore',
  },
  zh: {
    undoFrom: (turn) => `回退第 ${turn} 轮及之后的全部内容`,
    previewFirst: '会先显示将要发生的变化。',
    capturing: '正在记录文件…',
    notCaptured: '未记录文件',
    noChanges: '没有文件变化',
    unprotected: (count) => `${formatNumber(count)} 项未受保护`,
    reduced: '保护范围已缩减',
    automatic: '由已结束的任务触发',
    namedPoint: '命名还原点',
    store: (size) => `存储：${size}`,
    storeTip: '还原点的磁盘占用与保护范围',
    unavailable: '回退不可用',
    takeBack: '撤回上一次恢复',
  },
})
