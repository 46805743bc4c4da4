import type { Author, LeftPath } from '../../shared/files.ts'
import { ENGLISH_REASONS, explainLeft, type Explanation, type ReasonTexts } from '../../shared/reasons.ts'
import { visibleName } from '../paths.ts'
import { defineText } from './locale.ts'

const reasonText = defineText<ReasonTexts>({
  en: ENGLISH_REASONS,
  zh: {
    reasons: {
      'too-large': ['文件过大', '调高 maxFileBytes 即可保护。/rewind status 会给出可粘贴的设置。'],
      unreadable: ['无法读取', '请检查其权限；若它只在云端，请先下载。'],
      changing: ['当时仍在写入', '写入它的程序停止后即可记录。'],
      budget: ['被 Git 忽略且超出配额', '将构建产物写入 .filesnapignore 以腾出配额。'],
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
      vanished: () => ['已消失，且还原点中没有副本', '如果它被移动过，请确认它不在将被删除的文件中。'],
    },
  },
})

const text = defineText({
  en: {
    tool: (label: string) => `Changed by the agent (${label})`,
    command: (label: string) => `Changed while ${label} ran`,
    job: (label: string) => `Changed while ${label} ran (author unknown)`,
    outside: 'Changed outside this chat',
    otherChat: 'Changed by another conversation',
    restore: 'Changed by a rewind or redo',
    doubts: {
      background: 'Author unknown: a background job was running',
      approval: 'Author unknown: an approval prompt was open',
      'no-capture': 'Author unknown: a capture is missing',
      overlap: 'Author unknown: another conversation was working too',
      unseen: 'Author unknown: the change was found later',
    },
  },
  zh: {
    tool: (label) => `由智能体修改（${label}）`,
    command: (label) => `在 ${label} 运行期间被修改`,
    job: (label) => `在 ${label} 运行期间被修改（修改者未知）`,
    outside: '在此对话之外被修改',
    otherChat: '由另一个对话修改',
    restore: '由回退或重做修改',
    doubts: {
      background: '修改者未知：当时有后台任务在运行',
      approval: '修改者未知：当时正在等待审批',
      'no-capture': '修改者未知：缺少一次记录',
      overlap: '修改者未知：另一个对话也在工作',
      unseen: '修改者未知：事后才发现此修改',
    },
  },
})

type Reasoned = Pick<LeftPath, 'reason' | 'cause' | 'by'>

const explain = ({ by, ...rest }: Reasoned): Explanation =>
  explainLeft({ ...rest, by: by && visibleName(by) }, reasonText)

/** Why a path is unprotected or left alone, in a few words. */
export const describeReason = (path: Reasoned): string => explain(path)[0]

/** What the user can do about it, in a sentence. */
export const adviseOnReason = (path: Reasoned): string => explain(path)[1]

/** `job` is the background job that ran meanwhile, if that is known. */
export function describeAuthor(author: Author, job?: string): string {
  switch (author.kind) {
    case 'tool':
    case 'command':
      return text[author.kind](author.label)
    case 'outside':
      return author.session ? text.otherChat : text.outside
    case 'unknown':
      return job && author.doubt === 'background' ? text.job(job) : text.doubts[author.doubt]
    case 'restore':
      return text.restore
  }
}
