import type { Author, LeftPath } from '../../shared/files.ts'
import { explainLeft, type Explanation } from '../../shared/reasons.ts'
import { visibleName } from '../paths.ts'
import { defineText } from './locale.ts'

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
      passive: 'Probably yours: the agent was only testing, reading or waiting',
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
      passive: '可能是你的修改：当时智能体只是在测试、读取或等待',
    },
  },
})

type Reasoned = Pick<LeftPath, 'reason' | 'cause' | 'by'>

const explain = ({ by, ...rest }: Reasoned): Explanation => explainLeft({ ...rest, by: by && visibleName(by) })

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
