import { GROUP_KINDS, type Entry, type Group } from './entries.ts'
import { baseName, folderName, isOutsideWorkspace } from './paths.ts'

export interface Branch {
  kind: 'group' | 'folder'
  key: string
  /** A folder's name. A chain of folders with nothing else in them is one branch, named `a/b/c`. */
  name: string
  /** A folder's whole path, with its closing slash. */
  path: string
  group: Group
  children: Node[]
  /** Every plan index below the branch. */
  indexes: number[]
  size: number
  deletions: number
}

export type Node = Branch | Entry

export interface Row {
  node: Node
  parent: Row | undefined
  /** From 1, like `position`. */
  level: number
  position: number
  siblings: number
}

export const isBranch = (node: Node): node is Branch => 'children' in node

const collator = new Intl.Collator('en', { numeric: true })

function folderNames(path: string): string[] {
  const folder = folderName(path)
  if (!folder) return []
  return isOutsideWorkspace(path) ? [folder.slice(0, -1)] : folder.slice(0, -1).split('/')
}

function arrange(branch: Branch): void {
  while (branch.kind === 'folder' && branch.children.length === 1 && isBranch(branch.children[0]!)) {
    const { name, path, children } = branch.children[0]
    Object.assign(branch, { name: `${branch.name}/${name}`, path, children })
  }
  const folders = branch.children.filter(isBranch)
  folders.forEach(arrange)
  const files = branch.children.flatMap((node) => (isBranch(node) ? [] : { node, name: baseName(node.file.path) }))
  const byName = (a: { name: string }, b: { name: string }): number => collator.compare(a.name, b.name)
  branch.children = [...folders.sort(byName), ...files.sort(byName).map(({ node }) => node)]
}

/** Groups that hold folders and files, in the order of the list. */
export function buildTree(entries: readonly Entry[]): Branch[] {
  const groups: Branch[] = []
  const branches = new Map<string, Branch>()
  for (const entry of entries) {
    const { group } = entry
    const groupKey = `\n${group.kind} ${group.label ?? ''}\0`
    let siblings: Node[] = groups
    let path = ''
    for (const name of [undefined, ...folderNames(entry.file.path)]) {
      if (name !== undefined) path += `${name}/`
      const key = groupKey + path
      let branch = branches.get(key)
      if (!branch) {
        const kind = name === undefined ? 'group' : 'folder'
        branch = { kind, key, name: name ?? '', path, group, children: [], indexes: [], size: 0, deletions: 0 }
        branches.set(key, branch)
        siblings.push(branch)
      }
      branch.size++
      if (entry.kind === 'file') branch.indexes.push(...entry.indexes)
      if (entry.kind === 'file' && entry.status === 'delete') branch.deletions++
      siblings = branch.children
    }
    siblings.push(entry)
  }
  groups.forEach(arrange)
  return groups.sort((a, b) => GROUP_KINDS.indexOf(a.group.kind) - GROUP_KINDS.indexOf(b.group.kind))
}

export function flatten(groups: readonly Branch[], isOpen: (branch: Branch) => boolean): Row[] {
  const rows: Row[] = []
  const visit = (nodes: readonly Node[], parent?: Row): void =>
    nodes.forEach((node, index) => {
      const row = { node, parent, level: (parent?.level ?? 0) + 1, position: index + 1, siblings: nodes.length }
      rows.push(row)
      if (isBranch(node) && isOpen(node)) visit(node.children, row)
    })
  visit(groups)
  return rows
}

export const entriesOf = (node: Node): Entry[] => (isBranch(node) ? node.children.flatMap(entriesOf) : [node])
