import type { Running } from '../../shared/plan.ts'
import type { Mode } from '../app.ts'
import { defineText, formatNumber, plural } from '../text/index.ts'
import type { Action } from './model.ts'

interface Verbs {
  confirm: string
  stopFirst: string
  /** Names the side of a diff that will be written. */
  after: string
}

/** How many rows of the list change and stay. `deleted` is part of `going`, and `yours` part of `staying`. */
export interface Tally {
  going: number
  deleted: number
  staying: number
  yours: number
}

/** `1 file stays`, `2 files stay`. */
const doing = (count: number, subject: string, one: string, many: string): string =>
  `${subject} ${count === 1 ? one : many}`

export type FolderWords = [title: string, detail: string, consent: string]

export const text = defineText({
  en: {
    verbs: {
      rewind: { confirm: 'Rewind', stopFirst: 'Stop and rewind', after: 'After rewind' },
      revert: { confirm: 'Revert', stopFirst: 'Stop and revert', after: 'After revert' },
      apply: { confirm: 'Apply', stopFirst: 'Stop and apply', after: 'After applying' },
      switch: { confirm: 'Switch', stopFirst: 'Stop and switch', after: 'After switch' },
      redo: { confirm: 'Redo', stopFirst: 'Stop and redo', after: 'After redo' },
      finish: { confirm: 'Finish', stopFirst: 'Stop and finish', after: 'After finishing' },
      'roll-back': { confirm: 'Roll back', stopFirst: 'Stop and roll back', after: 'After rolling back' },
      retry: { confirm: 'Retry', stopFirst: 'Stop and retry', after: 'After rewind' },
      restore: { confirm: 'Restore', stopFirst: 'Stop and restore', after: 'After restoring' },
      'bring-back': { confirm: 'Restore', stopFirst: 'Stop and restore', after: 'After restoring' },
    } satisfies Record<Action, Verbs>,
    rewindTo: (place: string) => `Rewind to ${place}`,
    restore: (names: string) => `Restore ${names}`,
    asItWas: (when: string) => `The version from ${when}`,
    revert: (change: string) => `Revert ${change}`,
    applyHere: (change: string) => `Apply ${change} here`,
    switchTo: (place: string) => `Switch to ${place}`,
    switchBranch: 'Switch conversation',
    bringBackTitle: 'Restore this conversation’s files',
    finishTitle: 'Finish the restore',
    rollBackTitle: 'Roll back the restore',
    takesBack: (what: string) => `Takes back “${what}”`,
    finishAbout: 'Writes what the restore had left to do.',
    rollBackAbout: 'Puts back what the restore had already changed.',
    planning: 'Working out what would change…',
    applying: 'Writing files…',

    modes: {
      both: 'Conversation and files',
      files: 'Files only',
      conversation: 'Conversation only',
    } satisfies Record<Mode, string>,
    more: 'More',
    thenRun: 'Then run',
    choosePoint: 'Choose another point',
    changes: 'Changes',
    summary: ({ going, deleted, staying, yours }: Tally, goBack: boolean) => {
      const files = plural(going, 'file')
      const change = goBack ? doing(going, files, 'goes back', 'go back') : doing(going, files, 'changes', 'change')
      const some = deleted > 0 ? `${change} (${doing(deleted, formatNumber(deleted), 'is', 'are')} deleted)` : change
      const first =
        going === 0 ? 'No files change' : deleted === going ? `${doing(going, files, 'is', 'are')} deleted` : some
      if (staying === 0) return `${first}.`
      const stay = doing(staying, formatNumber(staying) + (yours === staying ? ' of yours' : ''), 'stays', 'stay')
      return `${first}, and ${stay}${yours > 0 && yours < staying ? ` (${formatNumber(yours)} of yours)` : ''}.`
    },
    forks: 'You go on in a new conversation, and this one is kept on the Timeline.',
    forksAtStep: 'You go on in a new conversation that has the earlier steps, and this one is kept on the Timeline.',
    asksAgain: 'The agent asks you again in a new conversation, and this one is kept on the Timeline.',
    steersAgain: (count: number) =>
      `${doing(count, plural(count, 'message'), 'that you sent during the turn follows', 'that you sent during the turn follow')} the prompt.`,
    note: 'Note for the next attempt (optional)',
    addAccount: 'Add what this attempt did',
    account: 'Account of this attempt',
    retries: 'The prompt is sent again in a new conversation, and this one is kept on the Timeline.',
    stays: 'The conversation stays, and the agent is told.',
    leadsToSource: 'You return to the conversation that you came from.',
    leadsToBranch: 'You go on in that conversation, and this one is kept on the Timeline.',
    nothingYet: 'No file has changed so far.',
    untilStopped: 'What the running work has written by the time it stops goes back.',
    sameFiles: 'The files are already as they would be.',
    filesStay: 'The files stay as they are',
    filesStayDetail: (change: string) =>
      `A new conversation opens without ${change} and what followed, and the agent is told that the files differ.`,
    useConversationOnly: 'Continue without the files',

    keepMine: 'Keep my changes',
    keepMineHint: 'Without this, every file goes back exactly.',
    newerRows: (names: string) =>
      `A background job has written to ${names} since. Those rows go too. The rescue point keeps them, and Redo brings them back.`,
    whose: {
      yours: 'changes that are yours, or may be',
      'other-chat': 'another conversation’s changes',
      both: 'another conversation’s changes, and some that may be yours',
    },
    replaced: (whose: string, names: string) => `This overwrites ${whose}: ${names}. Redo brings them back.`,
    conflicts: (count: number, names: string) =>
      count === 1
        ? `${names} has a conflict, and stays as it is unless you tick it.`
        : `${plural(count, 'file')} have conflicts, and stay as they are unless you tick them: ${names}`,
    onlyItsLines: 'A tick overwrites only the lines in conflict.',
    changedSince: (count: number, names: string) =>
      count === 1
        ? `${names} has changed since, and stays as it is unless you tick it.`
        : `${plural(count, 'file')} have changed since, and stay as they are unless you tick them: ${names}`,
    open: (count: number, names: string, program: string | undefined) =>
      `${names} ${count === 1 ? 'is' : 'are'} open in ${program ?? 'another program'}, and cannot go back while that runs.`,
    stopLeftJob: 'If it is the background job above, untick “Leave running”. If not, stop it and preview again.',
    stopProgram: 'Stop the program, then preview again.',
    stopJob: (button: string) =>
      `If it is the background job above, “${button}” stops it, and a database then goes back too, with its newer rows kept for Redo. If not, stop it and preview again.`,
    previewAgain: 'Preview again',
    onlyCopiesGo: (count: number, names: string) =>
      `The only ${count === 1 ? 'copy' : 'copies'} of ${names} will be deleted or replaced. Redo brings ${count === 1 ? 'it' : 'them'} back.`,
    vanished: (count: number, names: string) =>
      count === 1
        ? `${names} is gone, and cannot be brought back. If it was moved, check that it is not among the files to delete.`
        : `${names} are gone, and cannot be brought back. If they were moved, check that they are not among the files to delete.`,
    onlyFreed: 'Only what the stop frees goes back.',
    withRepository: 'The Git repository comes back.',
    otherProject: 'Another project is in this folder now.',
    otherProjectDetail: 'This would write the files of this conversation’s project over it.',
    acceptOtherProject: 'Write over the other project',
    movedTo: (folder: string) => `The folder has moved, so this changes the files in ${folder}.`,
    folderGone: (folder: string): FolderWords => [
      'The folder has been moved or deleted.',
      'If it has moved, open a conversation there, open the store, and choose “Use its history here”.',
      `Build it again in ${folder}`,
    ],
    twoFolders: (folder: string, other: string): FolderWords => [
      'Two folders could be this conversation’s.',
      `${other} stays as it is.`,
      `Change the files in ${folder}`,
    ],
    show: 'Show',
    overwrite: 'Overwrite',
    ask: 'Ask the agent',
    askTip: 'Closes this preview without restoring, and puts the turn’s diff in the composer.',
    askIntro: (names: string) =>
      `Please take back the changes below, and keep the edits that were made since. They conflict in ${names}.`,
    askTurn: (turn: number) => `What turn ${turn} changed:`,
    askOmitted: (names: string) => `It also changed, not shown here: ${names}`,
    laterTurns: (count: number) =>
      `This takes the work of ${plural(count, 'newer turn')} off the disk. It stays saved in this conversation, which will offer to restore it.`,
    stale: (names: string) =>
      names
        ? `Nothing was written, because ${names} changed after the preview was made. It is up to date now: check it and confirm again.`
        : 'More has happened in the workspace, so this preview was refreshed. Check it before you confirm.',
    reduced: 'This workspace is too large to cover in full, so changes made by shell commands may be missing here.',
    blindSpots: {
      jobs: 'This dsh does not show its background jobs, so one may still be writing here. Check that none is running.',
      directory: 'This conversation has worked outside its workspace. What its commands changed there is not restored.',
    },
    outsideWorkspace: (names: string) => `This also changes files outside the workspace: ${names}`,
    running: 'Still running, and will be stopped first:',
    runningSome: 'Still running, and will be stopped first, unless it is left running:',
    runningLeft: 'Goes on running, and may change files afterwards:',
    leaveRunning: 'Leave running',
    goesOn: 'Goes on running in this conversation after you leave it, and may still change files:',
    stopSource: 'Stop it first',
    runningElsewhere: 'Still running in this workspace. Work in another dsh process has to be stopped there:',
    runningKinds: { agent: 'Agent', subagent: 'Subagent', job: 'Background job' } satisfies Record<
      Running['kind'],
      string
    >,
    process: (id: number) => `process ${id}`,

    partialTitle: 'Partly restored',
    partialAdvice: 'Fix the cause and finish the restore, or roll all of it back.',
    later: 'Decide later',
    blocked: 'These were left as they are, because something that you unticked is in their way:',
    leftAfterAll: 'These were left as they are:',
  },
  zh: {
    verbs: {
      rewind: { confirm: '回退', stopFirst: '停止并回退', after: '回退后' },
      revert: { confirm: '撤销', stopFirst: '停止并撤销', after: '撤销后' },
      apply: { confirm: '应用', stopFirst: '停止并应用', after: '应用后' },
      switch: { confirm: '切换', stopFirst: '停止并切换', after: '切换后' },
      redo: { confirm: '重做', stopFirst: '停止并重做', after: '重做后' },
      finish: { confirm: '继续完成', stopFirst: '停止并继续完成', after: '完成后' },
      'roll-back': { confirm: '回滚', stopFirst: '停止并回滚', after: '回滚后' },
      retry: { confirm: '重试', stopFirst: '停止并重试', after: '回退后' },
      restore: { confirm: '恢复', stopFirst: '停止并恢复', after: '恢复后' },
      'bring-back': { confirm: '恢复', stopFirst: '停止并恢复', after: '恢复后' },
    },
    rewindTo: (place) => `回退到${place}`,
    restore: (names) => `恢复 ${names}`,
    asItWas: (when) => `版本来自：${when}`,
    revert: (change) => `撤销${change}`,
    applyHere: (change) => `在此应用${change}`,
    switchTo: (place) => `切换到${place}`,
    switchBranch: '切换对话',
    bringBackTitle: '恢复此对话的文件',
    finishTitle: '继续完成恢复',
    rollBackTitle: '回滚这次恢复',
    takesBack: (what) => `撤回“${what}”`,
    finishAbout: '写入这次恢复尚未完成的部分。',
    rollBackAbout: '还原这次恢复已经改动的部分。',
    planning: '正在计算将要发生的变化…',
    applying: '正在写入文件…',

    modes: { both: '对话和文件', files: '仅文件', conversation: '仅对话' },
    more: '更多',
    thenRun: '随后运行',
    choosePoint: '选择其他还原点',
    changes: '将更改',
    summary: ({ going, deleted, staying, yours }, goBack) => {
      const change = `${formatNumber(going)} 个文件将${deleted === going ? '被删除' : goBack ? '还原' : '更改'}`
      const some = deleted > 0 && deleted < going ? `${change}（其中 ${formatNumber(deleted)} 个被删除）` : change
      const first = going === 0 ? '没有文件变化' : some
      if (staying === 0) return `${first}。`
      if (yours === staying) return `${first}，你的 ${formatNumber(yours)} 个文件保持不变。`
      return `${first}，${formatNumber(staying)} 个保持不变${yours > 0 ? `（其中 ${formatNumber(yours)} 个是你的）` : ''}。`
    },
    forks: '你将在新对话中继续，当前对话会保留在时间线中。',
    forksAtStep: '你将在保留之前步骤的新对话中继续，当前对话会保留在时间线中。',
    asksAgain: '智能体将在新对话中重新提问，当前对话会保留在时间线中。',
    steersAgain: (count) => `你在该轮中途发送的 ${formatNumber(count)} 条消息将随提示词一起发送。`,
    note: '给下一次尝试的备注（可选）',
    addAccount: '附上本次尝试的经过',
    account: '本次尝试的经过摘要',
    retries: '将在新对话中重新发送提示词，当前对话会保留在时间线中。',
    stays: '对话保持不变，智能体会收到通知。',
    leadsToSource: '你将回到原来的对话。',
    leadsToBranch: '你将在该对话中继续，当前对话会保留在时间线中。',
    nothingYet: '目前没有文件变化。',
    untilStopped: '运行中的任务在停止前写入的内容会被撤回。',
    sameFiles: '文件已经是目标状态。',
    filesStay: '文件保持不变',
    filesStayDetail: (change) => `将打开一个不含${change}及之后内容的新对话，并告知智能体文件与对话不一致。`,
    useConversationOnly: '改为仅回退对话',

    keepMine: '保留我的修改',
    keepMineHint: '取消后，所有文件都完全还原。',
    newerRows: (names) =>
      `后台任务此后向 ${names} 写入过数据，这些数据会一并撤回。它们保存在救援点中，可通过重做找回。`,
    whose: {
      yours: '属于你或可能属于你的修改',
      'other-chat': '另一个对话的修改',
      both: '另一个对话的修改和可能属于你的修改',
    },
    replaced: (whose, names) => `这会覆盖${whose}：${names}。可通过重做找回。`,
    conflicts: (count, names) => `${formatNumber(count)} 个文件存在冲突，除非勾选，否则保持不变：${names}`,
    onlyItsLines: '勾选后只覆盖有冲突的行。',
    changedSince: (count, names) => `${formatNumber(count)} 个文件之后又被修改，除非勾选，否则保持不变：${names}`,
    open: (_count, names, program) =>
      `${names} 正被${program ? ` ${program} ` : '其他程序'}打开，该程序运行期间无法恢复。`,
    stopLeftJob: '如果它就是上方的后台任务，请取消勾选“保持运行”。否则请先停止它，再重新预览。',
    stopProgram: '请先停止该程序，再重新预览。',
    stopJob: (button) =>
      `如果它就是上方的后台任务，“${button}”会将其停止，数据库随后一并恢复，较新的数据可通过重做找回。否则请先停止它，再重新预览。`,
    previewAgain: '重新预览',
    onlyCopiesGo: (_count, names) => `${names} 的唯一副本将被删除或替换，可通过重做找回。`,
    vanished: (_count, names) => `${names} 已消失，且无法找回。如果它被移动过，请确认它不在将被删除的文件中。`,
    onlyFreed: '仅还原停止后释放的文件。',
    withRepository: 'Git 仓库将被找回。',
    otherProject: '此文件夹中现在是另一个项目。',
    otherProjectDetail: '继续操作会用此对话所属项目的文件覆盖它。',
    acceptOtherProject: '覆盖这个项目',
    movedTo: (folder) => `文件夹已移动，因此将修改 ${folder} 中的文件。`,
    folderGone: (folder) => [
      '文件夹已被移走或删除。',
      '如果它已移走，请在新位置打开对话，打开回退存储，再选择“在此沿用其历史”。',
      `在 ${folder} 重建`,
    ],
    twoFolders: (folder, other) => ['有两个文件夹都可能属于此对话。', `${other} 保持不变。`, `修改 ${folder} 中的文件`],
    show: '查看',
    overwrite: '覆盖',
    ask: '交给智能体',
    askTip: '关闭预览且不恢复任何文件，并把该轮的差异放入输入框。',
    askIntro: (names) => `请撤回下面的修改，并保留之后所做的改动。两者在 ${names} 中有冲突。`,
    askTurn: (turn) => `第 ${turn} 轮的修改：`,
    askOmitted: (names) => `它还修改了以下文件，此处未列出差异：${names}`,
    laterTurns: (count) =>
      `这会把之后 ${formatNumber(count)} 轮的成果从磁盘上移走。它们仍保存在此对话中，之后可以在这里找回。`,
    stale: (names) =>
      names
        ? `${names} 在生成预览后又有变化，因此没有写入任何内容。预览已更新，请检查后再次确认。`
        : '工作区有了新的变化，预览已更新。请检查后再确认。',
    reduced: '此工作区过大，无法完整保护，这里可能缺少由 shell 命令造成的变化。',
    blindSpots: {
      jobs: '此版本的 dsh 不显示后台任务，可能仍有任务在写入文件。请先确认没有任务在运行。',
      directory: '此对话曾在工作区之外工作，其命令在那里所做的更改不会恢复。',
    },
    outsideWorkspace: (names) => `这也会改动工作区之外的文件：${names}`,
    running: '以下任务仍在此工作区中运行，将先被停止：',
    runningSome: '以下任务仍在运行，除保持运行的以外，将先被停止：',
    runningLeft: '以下任务会继续运行，之后仍可能修改文件：',
    leaveRunning: '保持运行',
    goesOn: '离开后，以下任务会在此对话中继续运行，并仍可能修改文件：',
    stopSource: '先将其停止',
    runningElsewhere: '以下任务仍在此工作区中运行。其他 dsh 进程中的任务需要在那里停止：',
    runningKinds: { agent: '智能体', subagent: '子智能体', job: '后台任务' },
    process: (id) => `进程 ${id}`,

    partialTitle: '仅恢复了一部分',
    partialAdvice: '排除原因后继续完成，或回滚到恢复之前的状态。',
    later: '稍后决定',
    blocked: '以下路径被未勾选的内容挡住，因此保持不变：',
    leftAfterAll: '以下路径保持不变：',
  },
})
