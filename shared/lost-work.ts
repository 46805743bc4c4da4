import type { PlanRequest } from './plan.ts'
import { defineText } from './text/locale.ts'
import type { Turn } from './timeline.ts'

export const lostWords = defineText({
  en: {
    lost: (turn: number, names: string) =>
      `Turn ${turn} deleted or undid work of yours that Git does not have: ${names}`,
    elsewhere: (folders: string) => `also worked in ${folders}`,
  },
  zh: {
    lost: (turn, names) => `第 ${turn} 轮删除或撤销了你的内容，且 Git 中没有：${names}`,
    elsewhere: (folders) => `还操作过 ${folders}`,
  },
})

/** The request that brings back a turn's lost work. If there is too much to list, it takes back the whole turn. */
export function recoveryOf({ turn, lost }: Turn): Extract<PlanRequest, { kind: 'revert' }> {
  return { kind: 'revert', turn, paths: lost && lost.files === lost.paths.length ? lost.paths : undefined }
}
