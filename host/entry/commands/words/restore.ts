import { defineText } from '../../../../shared/text/locale.ts'

/** What a rewind took back. */
export type Rewound = 'conversation' | 'both' | 'files'

export const words = defineText({
  en: {
    blindSpots: {
      jobs: 'This dsh does not show its background jobs, so one may still be writing here. Check that none is running.',
      directory: 'This conversation has worked outside its workspace. What its commands changed there is not restored.',
    },
    otherProject: 'Warning: this folder now holds another project. To overwrite it needs --exact --force.',
    movedTo: (folder: string) => `This conversation’s folder is now ${folder}.`,
    folderGone: (folder: string) => `Warning: ${folder} has been moved or deleted. To build it again needs --force.`,
    twoFolders: (folder: string, other: string) =>
      `Warning: this would write to ${folder} and not to ${other}, and needs --force.`,
    unfinished: (restore: string) =>
      `A restore did not finish (${restore}), so the files may be a mix of two states. Run \`/rewind recover finish\` or \`/rewind recover roll-back\`.`,

    changes: { create: 'create', modify: 'modify', delete: 'delete' },
    binary: 'binary',
    rewritten: 'rewritten',
    outsideWorkspace: 'outside the workspace',
    changedOutside: 'changed outside this conversation',
    authorUnknown: 'author unknown',
    merged: 'merged',
    fromTo: (from: string, to: string) => `From ${from} to ${to}`,
    noDifference: (from: string, to: string) => `No file differs between ${from} and ${to}.`,
    notCompared: 'Not compared',

    wouldChange: (target: string) => `A rewind to ${target} would change these files`,
    wouldChangeNothing: (target: string) => `A rewind to ${target} would change no file.`,
    plannedConflicts: 'Conflicts, which stay unless you add --take point <path>',
    kept: 'Kept as they are',
    onlyCopies: 'Only copies, moved here from where the point has none, which stay unless you add --take point <file>',
    cannotRestore: 'Cannot be restored',
    whileJob: (command: string) => `Changed while \`${command}\` ran`,
    repositoryReplaced:
      'This is another Git repository. The commits of the earlier one are held, and this one would be kept in .git/replaced.',
    repositoryHeld: (time: string) => `--with-repository brings the repository back as it was at ${time}.`,
    reduced: 'The workspace has reduced coverage, so some changes may be missing.',
    running: (what: string) => `Still running: ${what}.`,
    expect: (plan: string) => `Plan ${plan}. Add \`--expect ${plan}\` to the rewind to apply exactly this.`,

    rewound: (what: Rewound, inPart: boolean, target: string) => {
      const some = inPart ? 'some of ' : ''
      const rewound = {
        conversation: 'the conversation',
        both: `the conversation and ${some}its files`,
        files: `${some}the files`,
      }
      return `Rewound ${rewound[what]} to ${target}.`
    },
    revert: (change: string, inPart: boolean) => `Reverted ${inPart ? 'part of ' : ''}${change}.`,
    apply: (change: string, inPart: boolean) => `Applied ${inPart ? 'part of ' : ''}${change}.`,
    nothingOf: {
      revert: (change: string) => `Nothing of ${change} was reverted.`,
      apply: (change: string) => `Nothing of ${change} was applied.`,
    },
    switched: (name: string) => `Switched to "${name}".`,
    redo: (restore: string) => `Took back ${restore}.`,
    finish: 'Finished the interrupted restore.',
    'roll-back': 'Rolled back the interrupted restore.',
    partly: 'Only partly done:',
    repeated: 'This had been done already.',
    nothingChanged: 'No file was changed.',
    written: 'Written',
    deleted: 'Deleted',
    wouldLoseRows: 'Databases whose newer rows, which a background job wrote, would go into the rescue',
    newerRows: 'Databases whose newer rows, which a background job wrote, are in the rescue',
    replaced: 'Outside changes that this replaced',
    conflicts: (holdWork: boolean, way: string | undefined) =>
      `Conflicts, ${holdWork ? 'which still hold the agent’s changes' : 'left as they are'}${way ? `; ${way} overwrites one` : ''}`,
    notRestored: 'Could not be restored',
    restoresOne: (command: string) => `${command} restores one of them.`,
    bringsRepository: (command: string) => `${command} brings the earlier repository back, and changes no file.`,
    laterTurns: (turns: string, session: string, command: string) =>
      `This took the work of ${turns} off the disk. It stays in ${session}, and ${command} there brings the files back.`,
    notStopped: (what: string) => `Not stopped, and may go on changing files: ${what}.`,
    runsRemedies: (command: string) => `To settle this, run ${command}.`,
    addsRemedies: (flags: string) => `To settle this too, add ${flags} to the rewind.`,
    outputInBanner: 'Its output is in the banner above the composer.',
    asksAgain: 'The agent asks you again.',
    sentAgain: 'The prompt was sent again.',
    notSentAgain: 'The prompt was not sent again, so send it yourself.',
    fork: 'Fork',
    conversation: 'Conversation',
    goesOn: '--continue "<prompt>" goes on there',
    rescue: (point: string) => `The files as they were are in the rescue ${point}.`,
    redoHere: 'To take this back, run `/redo`.',
    redoThere: 'To take this back, run `/redo` there.',
  },
  zh: {
    blindSpots: {
      jobs: '此 dsh 不公开其后台任务，因此可能仍有任务在这里写入。请确认没有任务在运行。',
      directory: '此对话曾在工作区之外工作。它的命令在那里做的修改不会被恢复。',
    },
    otherProject: '警告：此文件夹中现在是另一个项目。要覆盖它，需要加上 --exact --force。',
    movedTo: (folder) => `此对话的文件夹现在位于 ${folder}。`,
    folderGone: (folder) => `警告：${folder} 已被移走或删除。要在原处重建，需要加上 --force。`,
    twoFolders: (folder, other) => `警告：此操作会写入 ${folder} 而不是 ${other}，因此需要加上 --force。`,
    unfinished: (restore) =>
      `有一次恢复没有完成（${restore}），文件可能混杂着两种状态。请运行 \`/rewind recover finish\`（继续完成）或 \`/rewind recover roll-back\`（回滚）。`,

    changes: { create: '新建', modify: '修改', delete: '删除' },
    binary: '二进制',
    rewritten: '整体重写',
    outsideWorkspace: '在工作区之外',
    changedOutside: '在此对话之外被修改',
    authorUnknown: '修改者未知',
    merged: '已合并',
    fromTo: (from, to) => `从 ${from} 到 ${to}`,
    noDifference: (from, to) => `${from} 与 ${to} 之间没有文件差异。`,
    notCompared: '未比较',

    wouldChange: (target) => `回退到${target}将改变这些文件`,
    wouldChangeNothing: (target) => `回退到${target}不会改变任何文件。`,
    plannedConflicts: '冲突，除非加上 --take point <路径>，否则保持原样',
    kept: '保持原样',
    onlyCopies: '唯一副本（从还原点未记录之处移来），除非加上 --take point <文件>，否则保留',
    cannotRestore: '无法恢复',
    whileJob: (command) => `在 \`${command}\` 运行期间被修改`,
    repositoryReplaced: '现在的 Git 仓库是另一个仓库。原仓库的提交已保存，找回时现有的仓库会保留在 .git/replaced 中。',
    repositoryHeld: (time) => `加上 --with-repository 可找回 ${time} 时的仓库。`,
    reduced: '此工作区的保护范围已缩减，可能遗漏部分修改。',
    running: (what) => `仍在运行：${what}。`,
    expect: (plan) => `计划 ${plan}。回退时加上 \`--expect ${plan}\`，即可严格按此计划执行。`,

    rewound: (what, inPart, target) => {
      const files = inPart ? '部分文件' : '文件'
      return `已将${{ conversation: '对话', both: `对话和${files}`, files }[what]}回退到${target}。`
    },
    revert: (change, inPart) => `已${inPart ? '部分' : ''}撤销${change}。`,
    apply: (change, inPart) => `已${inPart ? '部分' : ''}应用${change}。`,
    nothingOf: { revert: (change) => `未撤销${change}的任何修改。`, apply: (change) => `未应用${change}的任何修改。` },
    switched: (name) => `已切换到“${name}”。`,
    redo: (restore) => `已撤回这次操作：${restore}。`,
    finish: '已完成中断的恢复。',
    'roll-back': '已回滚中断的恢复。',
    partly: '只完成了一部分：',
    repeated: '此操作之前已执行过。',
    nothingChanged: '没有改动任何文件。',
    written: '已写入',
    deleted: '已删除',
    wouldLoseRows: '这些数据库中由后台任务写入的较新数据将存入救援点',
    newerRows: '这些数据库中由后台任务写入的较新数据已存入救援点',
    replaced: '被覆盖的外部修改',
    conflicts: (holdWork, way) =>
      `冲突，${holdWork ? '其中仍有智能体的修改' : '保持原样'}${way ? `；可用 ${way} 覆盖其中一个` : ''}`,
    notRestored: '未能恢复',
    restoresOne: (command) => `可用 ${command} 恢复其中一个。`,
    bringsRepository: (command) => `${command} 可找回原仓库，且不改动任何文件。`,
    laterTurns: (turns, session, command) =>
      `${turns}的成果已从磁盘上移除，但仍保留在 ${session} 中；在那里运行 ${command} 可找回这些文件。`,
    notStopped: (what) => `以下任务没有停止，可能继续修改文件：${what}。`,
    runsRemedies: (command) => `如需处理，请运行 ${command}。`,
    addsRemedies: (flags) => `如需一并处理，请在回退时加上 ${flags}。`,
    outputInBanner: '其输出显示在输入框上方的横幅中。',
    asksAgain: '智能体会重新向你提问。',
    sentAgain: '已重新发送提示词。',
    notSentAgain: '提示词没有重新发送，请手动发送。',
    fork: '分支对话',
    conversation: '对话',
    goesOn: '用 --continue "<提示词>" 可在那里继续',
    rescue: (point) => `之前的文件保存在救援点 ${point} 中。`,
    redoHere: '如需撤回，请运行 `/redo`。',
    redoThere: '如需撤回，请在那里运行 `/redo`。',
  },
})
