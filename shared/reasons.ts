// Why a path stays as it is. The English sentences are the engine's, so that the terminal says the same.
import type { LeftCause, LeftPath } from './files.ts'
import type { Conflict } from './plan.ts'
import { defineText } from './text/locale.ts'
import { CAUSES, REASONS } from './wire.ts'

/** A few words with no full stop, and a sentence on what the user can do. */
export type Explanation = [why: string, next: string]

interface ReasonTexts {
  reasons: Record<LeftPath['reason'], Explanation>
  causes: Record<LeftCause, (by: string | undefined) => Explanation>
}

const filledIn =
  ([why, next]: Explanation) =>
  (by: string | undefined): Explanation => [
    why.replace(/\{by\|(.*?)\}/, (_, otherWords: string) => by ?? otherWords),
    next,
  ]

const ENGLISH_REASONS: ReasonTexts = {
  reasons: REASONS,
  causes: Object.fromEntries(
    Object.entries(CAUSES).map(([cause, sentences]) => [cause, filledIn(sentences)]),
  ) as ReasonTexts['causes'],
}

const reasonText = defineText<ReasonTexts>({
  en: ENGLISH_REASONS,
  zh: {
    reasons: {
      'too-large': ['文件过大', '调高 maxFileBytes 即可保护。/rewind status 会给出可粘贴的设置。'],
      unreadable: ['无法读取', '请检查其权限；若它只在云端，请先下载。'],
      changing: ['当时仍在写入', '写入它的程序停止后即可记录。'],
      budget: [
        '被 Git 忽略，且反复重新生成或超出配额',
        '要保留反复生成的文件，请在 .filesnapignore 中写入 ! 加它的路径。要腾出配额，请在其中列出构建产物。',
      ],
      reduced: ['工作区过大', '调高 maxEntries，或将大目录写入 .filesnapignore。'],
      dependency: ['依赖或缓存', '回退后请重新安装或构建。'],
      excluded: ['被 .filesnapignore 排除', '删除对应规则即可保护。'],
      purged: ['已从存储中清除', '其早先的内容无法找回。'],
      special: ['套接字、管道或设备', '没有可保存的内容。'],
      'own-data': ['存储或 dsh 主目录', '回退不会改动它。'],
      'version-control': ['版本控制', '回退不会改动它。'],
      unvisited: ['未检查', '记录时没有访问此路径。'],
      blocked: ['被保留的内容挡住', '请先移开该内容，再重新回退。'],
    },
    causes: {
      open: (by) => [by ? `正被 ${by} 打开` : '正被其他程序打开', '请先停止该程序，再重新恢复文件。'],
      database: (by) => [`属于一个数据库，其中${by ? ` ${by} ` : '另一部分'}保持不变`, '数据库只能整体恢复。'],
      repository: (by) => [
        by ? `此仓库现位于 ${by}` : '之后克隆或移动到此处的仓库',
        '它连同提交完整保留。如有需要，请自行移动或删除。',
      ],
      move: (by) => [`属于一次移动，其中${by ? ` ${by} ` : '另一端'}保持不变`, '移动只能整体撤回。'],
      'only-copy': () => ['移动到此处，且还原点中没有副本', '请自行移回，或单独选中它以将其移除。'],
      vanished: () => ['已消失，且无法找回', '如果它被移动过，请确认它不在将被删除的文件中。'],
    },
  },
})

const conflictText = defineText<Record<Conflict, string>>({
  en: {
    overlap: 'the same lines were changed on both sides',
    binary: 'both sides changed this file, and it cannot be merged by line',
    'edited-and-deleted': 'one side edited this file, and the other does not have it',
    kind: 'the two sides are different kinds of file',
    'changed-since': 'this file has changed again since',
  },
  zh: {
    overlap: '双方修改了相同的行',
    binary: '双方都修改了此文件，且无法按行合并',
    'edited-and-deleted': '一方修改了此文件，另一方没有此文件',
    kind: '双方的文件类型不同',
    'changed-since': '此文件之后又被修改过',
  },
})

/** Completes "Conflict: …". */
export const describeConflict = (conflict: Conflict): string => conflictText[conflict]

/** Whether a path that is gone may have been the user's work, under another name now. */
export const mayHaveMoved = ({ reason, cause }: Pick<LeftPath, 'reason' | 'cause'>): boolean =>
  cause === 'vanished' && !['dependency', 'purged', 'special'].includes(reason)

/** A cause says more than its reason, so it wins. */
export function explainLeft({ reason, cause, by }: Pick<LeftPath, 'reason' | 'cause' | 'by'>): Explanation {
  if (!cause) return reasonText.reasons[reason]
  const [why, next] = reasonText.causes[cause](by)
  return [why, cause === 'vanished' && !mayHaveMoved({ reason, cause }) ? reasonText.reasons[reason][1] : next]
}
