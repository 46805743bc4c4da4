import { GROUP_KINDS, type Entry, type Group } from '../entries.ts'
import { folderName, isOutsideWorkspace } from '../../paths.ts'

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
  /** The path of the folder above it. */
  folder: string
  /** From 1, like `position`. */
  level: number
  position: number
  siblings: number
}

export const isBranch = (node: Node): node is Branch => 'children' in node

/** Ignores case and orders numbers by value. `Intl.Collator` does too, but is slow for thousands of names. */
function sortedBy<Item>(items: Item[], nameOf: (item: Item) => string): Item[] {
  const keyOf = (item: Item): string =>
    nameOf(item)
      .toLowerCase()
      .replace(/\d+/g, (digits) => digits.padStart(12, '0'))
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ item }) => item)
}

/** No entry's key looks like this, since no path holds a NUL. */
const branchKey = ({ kind, label = '' }: Group, folder: string): string => `${kind} ${label}\0${folder}`

function folderNames(folder: string): string[] {
  if (!folder) return []
  return isOutsideWorkspace(folder) ? [folder.slice(0, -1)] : folder.slice(0, -1).split('/')
}

export const entriesOf = (node: Node): Entry[] => (isBranch(node) ? node.children.flatMap(entriesOf) : [node])

function arrange(branch: Branch): void {
  while (branch.kind === 'folder' && branch.children.length === 1 && isBranch(branch.children[0]!)) {
    const { name, path, children } = branch.children[0]
    Object.assign(branch, { name: `${branch.name}/${name}`, path, children })
  }
  // A folder with one file in it is not worth a row: the file's row names it.
  const folders: Branch[] = []
  const files: Entry[] = []
  for (const node of branch.children) {
    if (isBranch(node) && node.size > 1) folders.push(node)
    else files.push(...entriesOf(node))
  }
  folders.forEach(arrange)
  branch.children = [
    ...sortedBy(folders, ({ name }) => name),
    ...sortedBy(files, ({ file }) => file.path.slice(branch.path.length)),
  ]
}

/** Groups that hold folders and files, in the order of the list. */
export function buildTree(entries: readonly Entry[]): Branch[] {
  const groups: Branch[] = []
  const branches = new Map<string, Branch>()

  /** The branches from a group down to a folder, made as needed. */
  function descend(group: Group, folder: string): Branch[] {
    let siblings: Node[] = groups
    let path = ''
    return ['', ...folderNames(folder)].map((name, depth) => {
      if (depth > 0) path += `${name}/`
      const key = branchKey(group, path)
      let branch = branches.get(key)
      if (!branch) {
        const kind = depth > 0 ? 'folder' : 'group'
        branch = { kind, key, name, path, group, children: [], indexes: [], size: 0, deletions: 0 }
        branches.set(key, branch)
        siblings.push(branch)
      }
      siblings = branch.children
      return branch
    })
  }

  for (const siblings of Map.groupBy(entries, ({ group, file }) => branchKey(group, folderName(file.path))).values()) {
    const chain = descend(siblings[0]!.group, folderName(siblings[0]!.file.path))
    for (const entry of siblings) {
      chain.at(-1)!.children.push(entry)
      for (const branch of chain) {
        branch.size++
        if (entry.kind === 'left') continue
        branch.indexes.push(...entry.indexes)
        if (entry.status === 'delete') branch.deletions++
      }
    }
  }
  groups.forEach(arrange)
  return groups.sort((a, b) => GROUP_KINDS.indexOf(a.group.kind) - GROUP_KINDS.indexOf(b.group.kind))
}

export function flatten(groups: readonly Branch[], isOpen: (branch: Branch) => boolean): Row[] {
  const rows: Row[] = []
  const visit = (nodes: readonly Node[], parent?: Row, folder = ''): void =>
    nodes.forEach((node, index) => {
      const row = { node, parent, folder, level: (parent?.level ?? 0) + 1, position: index + 1, siblings: nodes.length }
      rows.push(row)
      if (isBranch(node) && isOpen(node)) visit(node.children, row, node.path)
    })
  visit(groups)
  return rows
}
