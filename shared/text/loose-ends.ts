// Loose ends and their remedies, in the words of the page, the typed answers and the model's notice.
import type { LooseEnd, RemedyOutcome } from '../remedies.ts'
import type { GitOperation } from '../wire.ts'
import { formatNumber, listed, sentences } from './format.ts'
import { describeHeadSince } from './git.ts'
import { defineText } from './locale.ts'

const NAMES_SHOWN = 3

const words = defineText({
  en: {
    packages: (files: string) => `The installed packages do not match the restored ${files}.`,
    packagesGone: (homes: string) => `The packages in ${homes} are gone, and have to be installed again.`,
    inRepository: (path: string) => `In ${path}:`,
    unfinished: (operation: GitOperation) =>
      operation === 'bisect'
        ? 'A Git bisect is still in progress.'
        : `A Git ${operation} is still in progress, and the next commit would become part of it.`,
    ended: (operation: GitOperation) => `The Git ${operation} that was open then is not open now.`,
    marked: (names: string) => `Conflict markers remain in ${names}. Resolve them before you commit.`,
    staged: (names: string) => `What is staged in Git for ${names} does not go back, and decides the next commit.`,
    staysStaged: (names: string) => `What you staged for ${names} stays staged.`,
    andMore: (names: string, others: number) => `${names} and ${formatNumber(others)} more`,
    workTree: (path: string, branch: string | undefined) =>
      `The Git work tree ${path}${branch ? ` and its branch ${branch} were` : ' was'} made since that point, and will stay. Creating it again would fail: to go on using it, work in that folder. Removing it deletes its ignored files, and stops at uncommitted changes or unmerged commits.`,
    outOfReach: (path: string) =>
      `The agent also ran commands in ${path}, outside the workspace. What they changed there is out of reach and stays, unless an edit tool had changed that file first.`,
    ignoreRules: (path: string, hides: string) =>
      `${path} keeps the rules that hide ${hides}, so that Git does not pick up what stays.`,
    job: 'A background job was stopped.',
    states: {
      waiting: 'Waiting',
      running: 'Running',
      done: 'Ran',
      failed: 'Failed',
      cancelled: 'Cancelled',
      outdated: 'Not run, since things have changed',
    },
    exited: (code: number) => `It ended with exit code ${code}.`,
    denied: 'This conversation’s sandbox refused a write. Run it in a terminal, or allow the conversation more.',
  },
  zh: {
    packages: (files) => `已安装的依赖包与恢复后的 ${files} 不一致。`,
    packagesGone: (homes) => `${homes} 中的依赖包已不存在，需要重新安装。`,
    inRepository: (path) => `在 ${path} 中：`,
    unfinished: (operation) =>
      operation === 'bisect' ? 'Git bisect 仍在进行中。' : `Git ${operation} 仍在进行中，下一次提交会成为它的一部分。`,
    ended: (operation) => `当时正在进行的 Git ${operation} 现已不在进行中。`,
    marked: (names) => `${names} 中仍有冲突标记，请在提交前解决。`,
    staged: (names) => `${names} 在 Git 暂存区中的内容不会回退，并将决定下一次提交。`,
    staysStaged: (names) => `你为 ${names} 暂存的内容会留在暂存区。`,
    andMore: (names, others) => `${names} 及另外 ${formatNumber(others)} 项`,
    workTree: (path, branch) =>
      `Git 工作树 ${path} ${branch ? `及其分支 ${branch} ` : ''}是此后创建的，将会保留。再次创建会失败：如需继续使用，请在该目录中工作。移除它会一并删除其中被忽略的文件，遇到未提交的修改或未合并的提交则会停止。`,
    outOfReach: (path) =>
      `智能体还在工作区之外的 ${path} 中运行过命令。这些命令在那里所做的修改无法回退，将会保留，除非编辑工具此前修改过该文件。`,
    ignoreRules: (path, hides) => `${path} 会保留用于忽略 ${hides} 的规则，以免 Git 收录留下的内容。`,
    job: '一个后台任务已被停止。',
    states: {
      waiting: '等待中',
      running: '正在运行',
      done: '已运行',
      failed: '失败',
      cancelled: '已取消',
      outdated: '情况已有变化，未运行',
    },
    exited: (code) => `退出码为 ${code}。`,
    denied: '此对话的沙箱拒绝了一次写入。请在终端中运行它，或放宽此对话的权限。',
  },
})

/** `show` escapes a name for wherever the text will be shown. */
export function describeLooseEnd(end: LooseEnd, show: (name: string) => string): string {
  const some = (names: string[], total = names.length): string => {
    const first = names.slice(0, NAMES_SHOWN).map(show)
    return total > first.length ? words.andMore(listed(first), total - first.length) : listed(first)
  }
  switch (end.kind) {
    case 'packages':
      return end.gone ? words.packagesGone(some(end.gone)) : words.packages(some(end.files))
    case 'git':
      return sentences(
        end.path !== '.' && words.inRepository(show(end.path)),
        end.head && describeHeadSince(end.head),
        ...end.unfinished.map(words.unfinished),
        ...(end.ended ?? []).map(words.ended),
        end.marked && words.marked(some(end.marked)),
        end.stagedCount > 0 && words.staged(some(end.staged, end.stagedCount)),
        end.staysStaged.length > 0 && words.staysStaged(some(end.staysStaged)),
      )
    case 'work-tree':
      return words.workTree(show(end.path), end.branch && show(end.branch))
    case 'out-of-reach':
      return words.outOfReach(show(end.path))
    case 'ignore-rules':
      return words.ignoreRules(show(end.path), some([end.hides], end.others + 1))
    case 'job':
      return words.job
  }
}

export const describeState = ({ state }: RemedyOutcome): string => words.states[state]

export const describeFailure = ({ exitCode, denied }: RemedyOutcome): string =>
  sentences(exitCode !== undefined && words.exited(exitCode), denied && words.denied)
