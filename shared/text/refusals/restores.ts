// Why a restore or a fork does not go ahead.
import type { RefusalText } from '../templates.ts'

const RUNNING = {
  en: 'No file was changed, because this is still running: {running}.',
  zh: '没有改动任何文件，因为以下任务仍在运行：{running}。',
} as const
const STOP = { en: 'Wait for it, or stop it with --stop.', zh: '请等待其结束，或加上 --stop 停止它。' } as const
const STOP_THERE = {
  en: 'Wait for it, or stop it in its own process.',
  zh: '请等待其结束，或在它所在的进程中停止它。',
} as const
const LEAVE = {
  en: '--leave-running lets background jobs go on.',
  zh: '--leave-running 可让后台任务继续运行。',
} as const
const PREVIEW_AGAIN = { en: 'Preview again.', zh: '请重新预览。' } as const
const LOOK_AGAIN = { en: 'Look at it again.', zh: '请重新查看。' } as const
const FRESH_FORK = {
  en: 'Pass a fresh fork from before turn {turn}.',
  zh: '请传入一个从第 {turn} 轮之前新建的分支对话。',
} as const
export const RECOVER = {
  en: '`/rewind recover finish` or `/rewind recover roll-back`',
  zh: '`/rewind recover finish`（继续完成）或 `/rewind recover roll-back`（回滚）',
} as const

export const RESTORE_REFUSALS = {
  running: { code: 'busy', en: [RUNNING.en, STOP.en], zh: [RUNNING.zh, STOP.zh] },
  'job-running': { code: 'busy', en: [RUNNING.en, `${STOP.en} ${LEAVE.en}`], zh: [RUNNING.zh, STOP.zh + LEAVE.zh] },
  'running-elsewhere': {
    code: 'busy',
    en: [RUNNING.en, STOP_THERE.en],
    zh: [RUNNING.zh, STOP_THERE.zh],
  },
  'job-running-elsewhere': {
    code: 'busy',
    en: [RUNNING.en, `${STOP_THERE.en} ${LEAVE.en}`],
    zh: [RUNNING.zh, STOP_THERE.zh + LEAVE.zh],
  },
  'workspace-in-use': {
    code: 'busy',
    en: ['Still running in this workspace: {running}.', 'Wait for it or stop it, then try again.'],
    zh: ['此工作区中仍在运行：{running}。', '请等待其结束或停止它，然后重试。'],
  },

  'conversation-changed': {
    code: 'plan-stale',
    en: ['The conversation changed after the preview, so nothing was written.', PREVIEW_AGAIN.en],
    zh: ['对话在预览之后有了变化，因此没有写入任何内容。', PREVIEW_AGAIN.zh],
  },
  'files-changed': {
    code: 'plan-stale',
    en: ['{paths} changed after the preview, so nothing was written.', PREVIEW_AGAIN.en],
    zh: ['{paths} 在预览之后有了变化，因此没有写入任何内容。', PREVIEW_AGAIN.zh],
  },
  'turn-began': {
    code: 'plan-stale',
    en: ['No file was restored, because another turn has begun since the preview.', LOOK_AGAIN.en],
    zh: ['没有恢复任何文件，因为预览之后又开始了新的一轮。', LOOK_AGAIN.zh],
  },
  'changed-before-stop': {
    code: 'plan-stale',
    en: ['No file was restored, because {paths} changed since the preview.', LOOK_AGAIN.en],
    zh: ['没有恢复任何文件，因为 {paths} 在预览之后有了变化。', LOOK_AGAIN.zh],
  },
  'expected-plan-stale': {
    code: 'plan-stale',
    en: [
      'No file was changed, because the plan no longer fits {paths}.',
      'Run `/rewind diff` again, with the same flags.',
    ],
    zh: ['没有改动任何文件，因为该计划已不适用于 {paths}。', '请用相同的选项重新运行 `/rewind diff`。'],
  },
  'plan-gone': {
    code: 'unknown-plan',
    en: ['The plan "{plan}" is not stored any more, or never was.', PREVIEW_AGAIN.en],
    zh: ['计划“{plan}”已过期或从未存在。', PREVIEW_AGAIN.zh],
  },
  'plan-of-other-target': {
    code: 'unknown-plan',
    en: ['That plan is for another target.', 'Run `/rewind diff` for this one.'],
    zh: ['该计划针对的是另一个目标。', '请对此目标运行 `/rewind diff`。'],
  },
  'plan-of-other-conversation': {
    code: 'unknown-plan',
    en: ['That plan was made for another conversation.', 'Preview the change again in this one.'],
    zh: ['该计划是为另一个对话生成的。', '请在此对话中重新预览。'],
  },
  'not-prepared': {
    code: 'bad-request',
    en: ['The restore {restore} is not prepared.', PREVIEW_AGAIN.en],
    zh: ['恢复 {restore} 尚未准备好。', PREVIEW_AGAIN.zh],
  },
  'file-not-in-plan': {
    code: 'bad-request',
    en: ['The selection names file {index}, and the plan has {total}.', PREVIEW_AGAIN.en],
    zh: ['所选文件的序号是 {index}，而计划中只有 {total} 个文件。', PREVIEW_AGAIN.zh],
    engine: 'The selection names file {index}, and the plan has {total}.',
  },
  'hunks-of-database': {
    code: 'bad-request',
    en: ['{path} is part of a database, which has no hunks.', 'Select it whole.'],
    zh: ['{path} 属于一个数据库，无法按片段恢复。', '请整体选择。'],
  },
  'hunks-unusable': {
    code: 'bad-request',
    en: ['Cannot apply hunks to {path}: {cause}.', 'Select the whole file.'],
    zh: ['无法按片段恢复 {path}：{cause}。', '请选择整个文件。'],
  },
  'no-such-region': {
    code: 'bad-request',
    en: ['{path} has no such region in conflict.', PREVIEW_AGAIN.en],
    zh: ['{path} 中没有这处冲突。', PREVIEW_AGAIN.zh],
  },
  'changed-since-restore': {
    code: 'conflict',
    en: [
      '{paths} changed after the restore or cannot be written now, so nothing was written.',
      'Close any program that has it open, or use --force to overwrite what can be; a rescue is taken first.',
    ],
    zh: [
      '{paths} 在恢复之后又被修改过，或现在无法写入，因此没有写入任何内容。',
      '请关闭正在使用它的程序，或加上 --force 覆盖可写入的文件；覆盖前会先保存救援点。',
    ],
  },
  'other-project': {
    code: 'conflict',
    en: [
      'This folder now holds another project than that point was captured in, so nothing was written.',
      'If the old one has moved, go there. Use --force to overwrite this one; a rescue is taken first.',
    ],
    zh: [
      '此文件夹中现在是另一个项目，与记录该还原点时不同，因此没有写入任何内容。',
      '如果原项目已移走，请到那里操作。加上 --force 可覆盖此项目；覆盖前会先保存救援点。',
    ],
  },
  'folder-gone': {
    code: 'conflict',
    en: [
      'The folder {folder} has been moved or deleted, so nothing was written.',
      'If it has moved, open a conversation there and run `/rewind relink {folder}`. Use --force to build it again here.',
    ],
    zh: [
      '文件夹 {folder} 已被移走或删除，因此没有写入任何内容。',
      '如果它已移走，请在新位置打开对话并运行 `/rewind relink {folder}`。加上 --force 可在原处重建。',
    ],
  },
  'two-folders': {
    code: 'conflict',
    en: [
      'This conversation’s folder could be {folder} or {other}, so nothing was written.',
      'Use --force to restore the files in {folder}.',
    ],
    zh: [
      '此对话的文件夹可能是 {folder}，也可能是 {other}，因此没有写入任何内容。',
      '加上 --force 可恢复 {folder} 中的文件。',
    ],
  },
  'repository-not-held': {
    code: 'bad-request',
    en: ['No copy of this repository is held, so nothing was written.', 'Restore without it to get the files back.'],
    zh: ['没有保存此仓库的副本，因此没有写入任何内容。', '不找回仓库，仍可恢复文件。'],
  },
  'point-without-repository': {
    code: 'bad-request',
    en: [
      'The point {point} holds no copy of the repository.',
      'Try another; `/rewind status` says why one is not held.',
    ],
    zh: ['还原点 {point} 中没有仓库的副本。', '请另选一个；`/rewind status` 会说明没有保存的原因。'],
    engine: 'The point {point} holds no copy of the repository. Try another; `status` says why one is not held.',
  },

  'nothing-to-redo': {
    code: 'nothing-to-redo',
    en: ['There is no restore to take back in this session.', '`/rewind --all` lists the earlier states.'],
    zh: ['此对话中没有可重做的回退或撤销。', '`/rewind --all` 会列出更早的状态。'],
    engine: 'There is no restore to take back in this session.',
  },
  'nothing-to-recover': {
    code: 'nothing-to-recover',
    en: ['No restore in this workspace is unfinished.', 'There is nothing to do.'],
    zh: ['此工作区中没有未完成的恢复。', '无需处理。'],
    engine: 'No restore in this workspace is unfinished.',
  },
  'earlier-restore-unfinished': {
    code: 'unfinished-restore',
    en: ['An earlier restore was interrupted.', `Finish it or roll it back first, with ${RECOVER.en}.`],
    zh: ['之前的一次恢复被中断了。', `请先运行 ${RECOVER.zh}。`],
    engine: 'An earlier restore was interrupted. Finish it or roll it back first, with `recover`.',
  },
  'engine-died-restoring': {
    code: 'unfinished-restore',
    en: ['The engine stopped during the restore.', `Some files may have been written: run ${RECOVER.en}.`],
    zh: ['引擎在恢复过程中停止了。', `部分文件可能已写入，请运行 ${RECOVER.zh}。`],
  },

  'not-before-turn': {
    code: 'cannot-fork',
    en: ['Only the point before a turn can fork the conversation.', 'Restore the files alone, or choose a turn.'],
    zh: ['只有某一轮之前的还原点才能回退对话。', '请只恢复文件，或选择某一轮。'],
  },
  'fork-failed': {
    code: 'cannot-fork',
    en: ['The conversation could not be forked, so no file was changed: {cause}.', 'Try again.'],
    zh: ['无法新建分支对话，因此没有改动任何文件：{cause}。', '请重试。'],
  },
  'needs-fork': {
    code: 'bad-destination',
    en: ['This plan restores no files, so it needs a fork to rewind the conversation into.', 'Ask for a fork.'],
    zh: ['此计划不恢复文件，因此需要一个分支对话来承接回退。', '请回退到新对话。'],
  },
  'into-without-store': {
    code: 'bad-destination',
    en: ['Without a store, a rewind makes its own fork.', 'Name no conversation to land in.'],
    zh: ['存储不可用时，回退只能自行新建分支对话。', '请不要指定目标对话。'],
  },
  'into-unrelated': {
    code: 'bad-destination',
    en: ['{session} is not a fork of this conversation.', FRESH_FORK.en],
    zh: ['{session} 不是此对话的分支。', FRESH_FORK.zh],
  },
  'into-elsewhere': {
    code: 'bad-destination',
    en: ['{session} works in another directory.', FRESH_FORK.en],
    zh: ['{session} 在另一个目录中工作。', FRESH_FORK.zh],
  },
  'into-wrong-end': {
    code: 'bad-destination',
    en: ['{session} does not end just before turn {turn}.', FRESH_FORK.en],
    zh: ['{session} 并非恰好止于第 {turn} 轮之前。', FRESH_FORK.zh],
  },
  'into-running': {
    code: 'bad-destination',
    en: ['{session} is running.', FRESH_FORK.en],
    zh: ['{session} 正在运行。', FRESH_FORK.zh],
  },
  'into-used': {
    code: 'bad-destination',
    en: ['{session} has been rewound into already.', FRESH_FORK.en],
    zh: ['{session} 已承接过一次回退。', FRESH_FORK.zh],
  },
  'into-wider-permissions': {
    code: 'bad-destination',
    en: ['{session} has wider permissions than its source.', 'Open it first.'],
    zh: ['{session} 的权限比来源对话更宽。', '请先打开它。'],
  },

  'retry-needs-fork': {
    code: 'bad-request',
    en: ['A retry rewinds the conversation, so it needs a turn and a fork.', 'Name a whole turn.'],
    zh: ['重试会回退对话，因此需要一个轮次和一个分支对话。', '请指定完整的一轮。'],
  },
  'retry-of-automatic-turn': {
    code: 'bad-request',
    en: ['Turn {turn} began by itself, so it has no prompt to send again.', 'Retry a turn that you started.'],
    zh: ['第 {turn} 轮是自动开始的，没有可重新发送的提示词。', '请重试由你发起的轮次。'],
  },
  'nothing-to-retry': {
    code: 'bad-request',
    en: ['This conversation has no prompt to retry yet.', 'Send one first.'],
    zh: ['此对话还没有可重试的提示词。', '请先发送一条。'],
  },
  'no-such-prompt': {
    code: 'bad-request',
    en: ['{session} has no turn with the key {key} that a prompt started.', 'Choose a turn that you started.'],
    zh: ['{session} 中没有由提示词发起、标识为 {key} 的轮次。', '请选择由你发起的轮次。'],
  },
} as const satisfies Record<string, RefusalText>
