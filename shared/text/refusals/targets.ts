// A conversation, a point or a path that was named is not there, or will not do.
import type { RefusalText } from '../templates.ts'

const LIST_IDS = { en: '`/rewind sessions` lists the ids.', zh: '`/rewind sessions` 会列出各对话的 ID。' } as const
const CONVERSATION_ONLY = {
  en: '`/rewind {turn} --conversation` still rewinds the conversation.',
  zh: '`/rewind {turn} --conversation` 仍可只回退对话。',
} as const

export const TARGET_REFUSALS = {
  'no-such-turn': {
    code: 'unknown-target',
    en: ['This conversation has no turn {target}.', '{valid}'],
    zh: ['此对话没有第 {target} 轮。', '{valid}'],
  },
  'no-such-step': {
    code: 'unknown-target',
    en: ['There is no point at {target}.', '{valid}'],
    zh: ['{target} 处没有还原点。', '{valid}'],
  },
  'no-such-name': {
    code: 'unknown-target',
    en: ['"{target}" is not a turn, a step, a name or a point id.', '{valid}'],
    zh: ['“{target}”不是轮次、步骤、名称或还原点 ID。', '{valid}'],
  },
  'relative-target': {
    code: 'relative-target',
    en: ['"{target}" is relative. A restore overwrites files, so name the turn.', '{valid}'],
    zh: ['“{target}”是相对位置。恢复会覆盖文件，因此请写明轮次。', '{valid}'],
  },
  'ambiguous-point': {
    code: 'ambiguous-target',
    en: ['Several point ids start with "{target}".', '{valid}'],
    zh: ['有多个还原点的 ID 以“{target}”开头。', '{valid}'],
  },
  'capture-failed': {
    code: 'no-point',
    en: ['Turn {turn} has no point. Its capture failed: {cause}', CONVERSATION_ONLY.en],
    zh: ['第 {turn} 轮没有还原点，因为记录失败：{cause}', CONVERSATION_ONLY.zh],
  },
  'never-captured': {
    code: 'no-point',
    en: ['Turn {turn} has no point. It ran without this plugin, or its points were deleted.', CONVERSATION_ONLY.en],
    zh: ['第 {turn} 轮没有还原点：当时没有启用此插件，或其还原点已被删除。', CONVERSATION_ONLY.zh],
  },
  'not-a-change': {
    code: 'bad-request',
    en: ['"{target}" is a point and not a change.', 'Name a turn or a step, like 7 or 7.3.'],
    zh: ['“{target}”是一个还原点，而不是一次修改。', '请给出轮次或步骤，例如 7 或 7.3。'],
  },
  'step-without-tool': {
    code: 'bad-request',
    en: ['That turn has no step {step} that ran a tool.', 'Choose another.'],
    zh: ['该轮没有运行过工具的步骤 {step}。', '请另选一个。'],
  },
  'unknown-point': {
    code: 'unknown-point',
    en: ['This workspace has no point "{point}".', 'Choose another: `/rewind --all` lists them.'],
    zh: ['此工作区没有还原点“{point}”。', '请另选一个：`/rewind --all` 会全部列出。'],
    engine: 'This workspace has no point "{point}". List the points that it has, and check the data directory.',
  },
  'branch-without-point': {
    code: 'unknown-point',
    en: ['"{title}" has no point, so its files cannot be restored.', 'Open it without restoring files.'],
    zh: ['“{title}”没有还原点，因此无法恢复它的文件。', '可以只打开它，不恢复文件。'],
  },
  'unknown-content': {
    code: 'unknown-content',
    en: ['This workspace\'s store has no content "{content}".', 'Preview again.'],
    zh: ['此工作区的存储中没有内容“{content}”。', '请重新预览。'],
  },
  'point-exists': {
    code: 'point-exists',
    en: ['The point id "{point}" has been used in this workspace, and ids are never reused.', 'Choose another.'],
    zh: ['还原点 ID“{point}”已在此工作区中用过，ID 不能重复使用。', '请换一个。'],
  },
  'name-taken': {
    code: 'name-taken',
    en: ['A point is already named "{name}".', 'Choose another name.'],
    zh: ['已有名为“{name}”的还原点。', '请换一个名称。'],
  },

  'no-such-conversation': {
    code: 'unknown-session',
    en: ['This workspace has no points of a conversation "{session}".', LIST_IDS.en],
    zh: ['此工作区中没有对话“{session}”的还原点。', LIST_IDS.zh],
  },
  'ambiguous-conversation': {
    code: 'unknown-session',
    en: ['Several conversations\' ids start with "{session}".', LIST_IDS.en],
    zh: ['有多个对话的 ID 以“{session}”开头。', LIST_IDS.zh],
  },
  'not-a-branch': {
    code: 'unknown-session',
    en: ['{session} is not a branch of this conversation.', LIST_IDS.en],
    zh: ['{session} 不是此对话的分支。', LIST_IDS.zh],
  },
  'conversation-unreadable': {
    code: 'unknown-session',
    en: ['The conversation {session} cannot be read ({cause}).', '`/rewind sessions` lists those of this workspace.'],
    zh: ['无法读取对话 {session}（{cause}）。', LIST_IDS.zh],
  },
  'conversation-closed': {
    code: 'unknown-session',
    en: ['{session} is not open, and this dsh cannot read closed conversations.', 'Open it first.'],
    zh: ['{session} 没有打开，而此 dsh 无法读取已关闭的对话。', '请先打开它。'],
  },
  'no-conversation': {
    code: 'unknown-session',
    en: [
      'No headless task has run in this directory yet.',
      'Run one, or pass --session <id>; `/rewind sessions` lists the ids.',
    ],
    zh: [
      '此目录中还没有运行过 headless 任务。',
      '请先运行一个，或传入 --session <id>；`/rewind sessions` 会列出各 ID。',
    ],
  },
  'conversation-not-chosen': {
    code: 'unknown-session',
    en: [
      'This directory has conversations, but no headless task has made one the current one.',
      'Choose with --session <id>: {sessions}.',
    ],
    zh: ['此目录中有对话，但还没有哪个被 headless 任务设为当前对话。', '请用 --session <id> 选择：{sessions}。'],
  },
  subagent: {
    code: 'unsupported',
    en: ["A subagent's changes are recorded in the conversation that started it.", 'Rewind there.'],
    zh: ['子智能体的修改记录在启动它的对话中。', '请在那个对话中回退。'],
  },
  'no-directory': {
    code: 'bad-workspace',
    en: ['This conversation has no directory, so it has no files to rewind.', 'Start one in a workspace.'],
    zh: ['此对话没有目录，因此没有可回退的文件。', '请在某个工作区中新建对话。'],
  },
  'session-held': {
    code: 'session-held',
    en: ['Session {session} is in use by process {process} ({label}).', 'Wait for it to end, or use that process.'],
    zh: ['对话 {session} 正被进程 {process}（{label}）使用。', '请等待它结束，或直接使用那个进程。'],
  },
  'session-maybe-open': {
    code: 'session-held',
    en: [
      '{session} was made in the browser without this plugin, so there is no telling whether it is open there.',
      'Continue it in the browser.',
    ],
    zh: ['{session} 是在未启用此插件的浏览器中创建的，无法得知它是否仍在那里打开。', '请在浏览器中继续。'],
  },

  'path-unchanged': {
    code: 'bad-request',
    en: ['This would change nothing at "{path}".', '`/rewind diff` lists the paths that differ.'],
    zh: ['这不会改变“{path}”处的任何内容。', '`/rewind diff` 会列出有差异的路径。'],
  },
  'no-such-path': {
    code: 'bad-request',
    en: ['{path} is neither in the workspace nor at that point.', 'Give a path relative to the workspace.'],
    zh: ['工作区和该还原点中都没有 {path}。', '请给出相对于工作区的路径。'],
  },
  'not-text': {
    code: 'bad-request',
    en: ['{path} is not a text file there, so it has no lines.', 'Name one that is.'],
    zh: ['{path} 在该处不是文本文件，因此没有可追溯的行。', '请指定一个文本文件。'],
  },
  'lines-kept-out': {
    code: 'bad-request',
    en: ['{path} is excluded or purged, so its lines are not recorded.', '`/rewind status` says which.'],
    zh: ['{path} 已被排除或清除，因此没有记录它的各行。', '`/rewind status` 会说明是哪一种。'],
    engine: '{path} is excluded or purged, so its lines are not recorded. `status` says which.',
  },
  'lines-unprotected': {
    code: 'bad-request',
    en: ['{path} is not protected there, so its lines are not recorded.', '`/rewind status` says why.'],
    zh: ['{path} 在该处未受保护，因此没有记录它的各行。', '`/rewind status` 会说明原因。'],
    engine: '{path} is not protected there, so its lines are not recorded. `status` says why.',
  },
  'folder-not-empty': {
    code: 'bad-request',
    en: ['{path} is not empty.', 'Name a new or empty folder.'],
    zh: ['{path} 不是空文件夹。', '请指定一个新的或空的文件夹。'],
  },
  'folder-overlaps': {
    code: 'bad-request',
    en: ['{path} overlaps the workspace.', 'Name a scratch folder elsewhere.'],
    zh: ['{path} 与工作区重叠。', '请指定别处的临时文件夹。'],
  },
} as const satisfies Record<string, RefusalText>
