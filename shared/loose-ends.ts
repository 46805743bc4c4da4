// What a restore leaves for Git, in the words of the preview, the typed answers and the model's notice.
import { defineText } from './text/locale.ts'
import type { LooseEnd } from './wire.ts'

export type { LooseEnd }

const words = defineText({
  en: {
    packages: (path: string) => `The installed packages in ${path} do not go back. To reinstall them:`,
    git: (path: string) => `Git's HEAD, index or unfinished work in ${path} does not go back.`,
    workTree: (path: string, branch: string | undefined) =>
      `The Git work tree ${path}${branch ? ` and its branch ${branch} were` : ' was'} made since that point, and will stay. Creating it again would fail: to go on using it, work in that folder. This removes it with its ignored files, and stops at uncommitted changes or unmerged commits:`,
    outOfReach: (path: string) =>
      `The agent also ran commands in ${path}, outside the workspace. What they changed there is out of reach and stays, unless an edit tool had changed that file first.`,
    ignoreRules: (path: string, hides: string, others: number) =>
      `${path} keeps the rules that hide ${hides}${others > 0 ? ` and ${others} more` : ''}, so that Git does not pick up what stays.`,
  },
  zh: {
    packages: (path) => `${path} 中已安装的依赖包不会回退。重新安装：`,
    git: (path) => `${path} 中 Git 的 HEAD、暂存区或未完成的操作不会回退。`,
    workTree: (path, branch) =>
      `Git 工作树 ${path} ${branch ? `及其分支 ${branch} ` : ''}是此后创建的，将会保留。再次创建会失败：如需继续使用，请在该目录中工作。以下命令会将它连同其中被忽略的文件一起移除，遇到未提交的修改或未合并的提交则会停止：`,
    outOfReach: (path) =>
      `智能体还在工作区之外的 ${path} 中运行过命令。这些命令在那里所做的修改无法回退，将会保留，除非编辑工具此前修改过该文件。`,
    ignoreRules: (path, hides, others) =>
      `${path} 会保留用于忽略 ${hides} ${others > 0 ? `及另外 ${others} 项` : ''}的规则，以免 Git 收录留下的内容。`,
  },
})

/** `show` escapes a name for wherever the text will be shown. */
export function describeLooseEnd(end: LooseEnd, show: (name: string) => string): { text: string; command?: string } {
  if (end.kind === 'out-of-reach') return { text: words.outOfReach(show(end.path)) }
  if (end.kind === 'packages') return { text: words.packages(show(end.path)), command: end.remedy.line }
  if (end.kind === 'git') return { text: words.git(show(end.path)), ...(end.remedy && { command: end.remedy.line }) }
  return end.kind === 'work-tree'
    ? { text: words.workTree(show(end.path), end.branch && show(end.branch)), command: end.remedy.line }
    : { text: words.ignoreRules(show(end.path), show(end.hides), end.others) }
}
