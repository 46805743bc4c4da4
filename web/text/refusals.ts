import type { Refusal } from '../../shared/refusal.ts'
import { sentences, visibleName } from '../../shared/text/format.ts'
import { translate, wordsOf } from './wording.ts'
import { defineText } from './locale.ts'

type Sentences = Record<Refusal['code'] | 'other-project' | 'folder-changed', [cause: string, next: string]>

/** For a page, where buttons take the place of a typed command's flags, and for a refusal that has no reason. */
const text = defineText<Sentences>({
  en: {
    'bad-request': ['That cannot be done as it was asked.', ''],
    'unknown-session': ['This conversation was not found.', 'Reload the page.'],
    'unknown-point': ['That point is no longer in the store.', 'Choose another one.'],
    'unknown-plan': ['This preview has expired.', 'Open it again.'],
    'unknown-content': ['This version of the file is not in the store.', 'It may have changed or been purged.'],
    'point-exists': ['That point already exists.', 'Nothing needs capturing.'],
    'name-taken': ['A point already has that name.', 'Choose another name.'],
    'cannot-fork': ['The conversation cannot be rewound to here.', 'Choose a turn, or restore files only.'],
    'bad-destination': ['The rewind cannot continue in that conversation.', 'Rewind into a new one.'],
    'nothing-to-redo': ['There is nothing to redo.', 'Earlier states are on the Timeline.'],
    'nothing-to-recover': ['No restore is unfinished.', 'It may have been dealt with in another tab.'],
    'session-held': ['Another dsh process has this conversation open.', 'Close it there and try again.'],
    'bad-workspace': ['The workspace cannot be opened.', 'Check that its folder exists and can be read.'],
    'bad-ignore-file': ['.filesnapignore cannot be used.', 'Fix it and try again.'],
    'low-disk': ['The disk is nearly full.', 'Free some space, or clean up the store.'],
    'store-damaged': ['The store is damaged.', 'Run /rewind doctor to see what is affected.'],
    'store-too-new': ['A newer version of this plugin wrote the store.', 'Update the plugin.'],
    'store-failed': ['The store could not be used.', 'Run /rewind doctor.'],
    io: ['A file could not be read or written.', 'Check its permissions and try again.'],
    cancelled: ['The request was cancelled.', 'Try again.'],
    timeout: ['The engine took too long.', 'Try again, or raise timeoutMs in the plugin’s settings.'],
    'engine-missing': ['The filesnap engine was not found.', 'Reinstall the plugin, or correct its command setting.'],
    'engine-failed': ['Rewind is not answering.', 'Check that dsh is running, and try again.'],
    unsupported: ['This version of dsh cannot do that.', 'Update dsh or the plugin.'],
    internal: ['The plugin hit a bug.', 'Reload the page, and please report it.'],
    'unknown-target': ['There is no such turn or point.', 'Choose one from the Timeline.'],
    'relative-target': ['A rewind needs an exact target.', 'Give a turn number or a name.'],
    'ambiguous-target': ['Several points match.', 'Choose one from the Timeline.'],
    'no-point': [
      'The files were not captured before this turn.',
      'Choose another turn, or rewind the conversation only.',
    ],
    'plan-stale': ['Files changed after this preview was made.', 'Review it again.'],
    conflict: ['Some files have changed since the rewind.', 'Review them before overwriting.'],
    'other-project': ['This folder now holds another project.', 'Open the preview again to decide about it.'],
    'folder-changed': [
      'This conversation’s folder has been moved or replaced.',
      'Open the preview again to decide about it.',
    ],
    busy: ['Something is still running in this workspace.', 'Stop it, or wait for it to finish.'],
    'unfinished-restore': [
      'A restore was interrupted, so the files may be half restored.',
      'Finish it or roll it back first.',
    ],
  },
  zh: {
    'bad-request': ['无法按该请求执行。', ''],
    'unknown-session': ['找不到此对话。', '请重新加载页面。'],
    'unknown-point': ['该还原点已不在存储中。', '请另选一个。'],
    'unknown-plan': ['此预览已过期。', '请重新打开。'],
    'unknown-content': ['存储中没有此版本的文件。', '它可能已变化或被清除。'],
    'point-exists': ['该还原点已存在。', '无需再次记录。'],
    'name-taken': ['已有同名的还原点。', '请换一个名称。'],
    'cannot-fork': ['对话无法回退到此处。', '请选择某一轮，或仅恢复文件。'],
    'bad-destination': ['无法回退到该对话中。', '请回退到新对话。'],
    'nothing-to-redo': ['没有可重做的操作。', '更早的状态可在时间线中找到。'],
    'nothing-to-recover': ['没有未完成的恢复。', '可能已在其他标签页中处理。'],
    'session-held': ['另一个 dsh 进程正在使用此对话。', '请先在那里关闭后再试。'],
    'bad-workspace': ['无法打开工作区。', '请确认该目录存在且可读。'],
    'bad-ignore-file': ['.filesnapignore 无法使用。', '请修正后再试。'],
    'low-disk': ['磁盘空间不足。', '请释放空间或清理存储。'],
    'store-damaged': ['存储已损坏。', '运行 /rewind doctor 查看受影响的内容。'],
    'store-too-new': ['存储由更新版本的插件写入。', '请更新插件。'],
    'store-failed': ['无法使用存储。', '请运行 /rewind doctor。'],
    io: ['无法读写某个文件。', '请检查权限后再试。'],
    cancelled: ['请求已取消。', '请重试。'],
    timeout: ['引擎响应超时。', '请重试，或在插件设置中调高 timeoutMs。'],
    'engine-missing': ['找不到 filesnap 引擎。', '请重新安装插件，或修正其 command 设置。'],
    'engine-failed': ['回退功能没有响应。', '请确认 dsh 仍在运行后再试。'],
    unsupported: ['此版本的 dsh 不支持该操作。', '请更新 dsh 或插件。'],
    internal: ['插件出现了内部错误。', '请重新加载页面，并向我们反馈。'],
    'unknown-target': ['没有这一轮或这个还原点。', '请从时间线中选择。'],
    'relative-target': ['回退需要明确的目标。', '请给出轮次或名称。'],
    'ambiguous-target': ['有多个还原点匹配。', '请从时间线中选择。'],
    'no-point': ['这一轮开始前没有记录文件。', '请另选一轮，或仅回退对话。'],
    'plan-stale': ['生成预览后文件又有变化。', '请重新查看。'],
    conflict: ['部分文件在回退后又被修改。', '覆盖前请先查看。'],
    'other-project': ['此文件夹中现在是另一个项目。', '请重新打开预览再做决定。'],
    'folder-changed': ['此对话的文件夹已被移走或替换。', '请重新打开预览再做决定。'],
    busy: ['此工作区中仍有任务在运行。', '请停止它，或等待其结束。'],
    'unfinished-restore': ['一次恢复被中断，文件可能只恢复了一部分。', '请先继续完成或回滚。'],
  },
})

/** No one headline is true of all the causes of these codes, so each cause has its own. */
const BROAD: Refusal['code'][] = [
  'bad-request',
  'bad-destination',
  'bad-workspace',
  'cannot-fork',
  'engine-failed',
  'io',
  'session-held',
  'unknown-point',
  'unknown-session',
  'unsupported',
]

/** Codes whose facts name a path, a setting or an error that the sentences above cannot. */
const DETAILED = /^(bad-|store-|engine-|io$|low-disk|cannot-fork|unsupported|internal)/

export interface Explanation {
  cause: string
  next: string
  /** The particulars, where the headline leaves them out. */
  detail?: string
}

export function explainRefusal(refusal: Refusal): Explanation {
  // Backticks mark a command in plain text, and a page has no use for them.
  const own = wordsOf(refusal)?.map((sentence) => visibleName(sentence.replaceAll('`', '')))
  if (own && BROAD.includes(refusal.code)) return { cause: own[0] ?? '', next: own[1] ?? '' }
  const isOfFolder = refusal.reason === 'folder-gone' || refusal.reason === 'two-folders'
  const [cause, next] =
    text[isOfFolder ? 'folder-changed' : refusal.reason === 'other-project' ? refusal.reason : refusal.code]
  if (refusal.code === 'no-point') return { cause, next, detail: refusal.cause && translate(refusal.cause) }
  return { cause, next, detail: DETAILED.test(refusal.code) ? (own?.[0] ?? refusal.message) : undefined }
}

/** The cause and the next step on one line. */
export function describeRefusal(refusal: Refusal): string {
  const { cause, next } = explainRefusal(refusal)
  return sentences(cause, next)
}
