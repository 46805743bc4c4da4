import type { Author, LeftPath } from '../../shared/files.ts'
import { defineText } from './locale.ts'

type Reason = LeftPath['reason']

const text = defineText({
  en: {
    reasons: {
      'too-large': ['Too large', 'Raise maxFileBytes in the plugin’s settings to cover it.'],
      unreadable: ['Could not be read', 'Check its permissions.'],
      changing: ['Was still being written', 'It is captured once the program writing it stops.'],
      budget: ['Git-ignored and over the budget', 'List build output in .filesnapignore to make room.'],
      reduced: ['The workspace is too large', 'Raise maxEntries, or list large folders in .filesnapignore.'],
      dependency: ['Dependencies or cache', 'Reinstall or rebuild it after a rewind.'],
      excluded: ['Excluded by .filesnapignore', 'Remove its rule to cover it.'],
      purged: ['Purged from the store', 'Its earlier contents cannot be brought back.'],
      special: ['Socket, pipe or device', 'It has no contents to keep.'],
      'own-data': ['The store or the dsh home', 'A rewind never changes it.'],
      'version-control': ['Version control', 'A rewind never changes it.'],
      unvisited: ['Not looked at', 'The capture did not reach this path.'],
      blocked: ['Something that stays is in its way', 'Move that out of the way and rewind again.'],
    } satisfies Record<Reason, [string, string]> as Record<Reason, [string, string]>,
    tool: (label: string) => `Changed by the agent (${label})`,
    command: (label: string) => `Changed while ${label} ran`,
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
    reasons: {
      'too-large': ['文件过大', '在插件设置中调高 maxFileBytes 即可保护。'],
      unreadable: ['无法读取', '请检查其权限。'],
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
    tool: (label) => `由智能体修改（${label}）`,
    command: (label) => `在 ${label} 运行期间被修改`,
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

/** Why a path is unprotected or left alone, in a few words. */
export const describeReason = (reason: Reason): string => text.reasons[reason][0]

/** What the user can do about it, in a sentence. */
export const adviseOnReason = (reason: Reason): string => text.reasons[reason][1]

export function describeAuthor(author: Author): string {
  switch (author.kind) {
    case 'tool':
    case 'command':
      return text[author.kind](author.label)
    case 'outside':
      return author.session ? text.otherChat : text.outside
    case 'unknown':
      return text.doubts[author.doubt]
    case 'restore':
      return text.restore
  }
}
