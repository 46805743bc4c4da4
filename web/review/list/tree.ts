import { GROUPS, type Entry, type Group } from '../entries.ts'
import { folderName, isOutsideWorkspace } from '../../paths.ts'

/** A row that holds other rows: a group of files, or a folder inside one. */
export interface Container {
  kind: 'group' | 'folder'
  key: string
  /** A folder's name. A chain of folders with nothing else in them is one container, named `a/b/c`. */
  name: string
  /** A folder's whole path, with its closing slash. */
  path: string
  group: Group
  children: Node[]
  /** Every plan index below the container. */
  indexes: number[]
  size: number
  deletions: number
  /** How many of the entries Git ignores. */
  ignored: number
}

export type Node = Container | Entry

export interface Row {
  node: Node
  parent: Row | undefined
  /** The path of the folder above this row. */
  folder: string
  /** The level counts from 1, as `position` does. */
  level: number
  position: number
  siblings: number
}

export const isContainer = (node: Node): node is Container => 'children' in node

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

/** The NUL keeps a container's key apart from every entry's key, since no path holds a NUL. */
const containerKey = (group: Group, folder: string): string => `${group}\0${folder}`

function folderNames(folder: string): string[] {
  if (!folder) return []
  return isOutsideWorkspace(folder) ? [folder.slice(0, -1)] : folder.slice(0, -1).split('/')
}

const entriesOf = (node: Node): Entry[] => (isContainer(node) ? node.children.flatMap(entriesOf) : [node])

function arrange(container: Container): void {
  while (container.kind === 'folder' && container.children.length === 1 && isContainer(container.children[0]!)) {
    const { name, path, children } = container.children[0]
    Object.assign(container, { name: `${container.name}/${name}`, path, children })
  }
  // A folder with one file in it is not worth a row: the file's row names it.
  const folders: Container[] = []
  const files: Entry[] = []
  for (const node of container.children) {
    if (isContainer(node) && node.size > 1) folders.push(node)
    else files.push(...entriesOf(node))
  }
  folders.forEach(arrange)
  container.children = [
    ...sortedBy(folders, ({ name }) => name),
    ...sortedBy(files, ({ file }) => file.path.slice(container.path.length)),
  ]
}

/** Groups that hold folders and files, in the order of the list. */
export function buildTree(entries: readonly Entry[], groupOf: (entry: Entry) => Group): Container[] {
  const groups: Container[] = []
  const containers = new Map<string, Container>()

  /** The containers from a group down to a folder, made as needed. */
  function descend(group: Group, folder: string): Container[] {
    let siblings: Node[] = groups
    let path = ''
    return ['', ...folderNames(folder)].map((name, depth) => {
      if (depth > 0) path += `${name}/`
      const key = containerKey(group, path)
      let container = containers.get(key)
      if (!container) {
        const kind = depth > 0 ? 'folder' : 'group'
        container = { kind, key, name, path, group, children: [], indexes: [], size: 0, deletions: 0, ignored: 0 }
        containers.set(key, container)
        siblings.push(container)
      }
      siblings = container.children
      return container
    })
  }

  for (const siblings of Map.groupBy(entries, (entry) =>
    containerKey(groupOf(entry), folderName(entry.file.path)),
  ).values()) {
    const chain = descend(groupOf(siblings[0]!), folderName(siblings[0]!.file.path))
    for (const entry of siblings) {
      chain.at(-1)!.children.push(entry)
      for (const container of chain) {
        container.size++
        if (entry.kind === 'left') continue
        container.indexes.push(...entry.indexes)
        if (entry.status === 'delete') container.deletions++
        if (entry.badge === 'ignored') container.ignored++
      }
    }
  }
  groups.forEach(arrange)
  return groups.sort((a, b) => GROUPS.indexOf(a.group) - GROUPS.indexOf(b.group))
}

export function flatten(groups: readonly Container[], isOpen: (container: Container) => boolean): Row[] {
  const rows: Row[] = []
  const visit = (nodes: readonly Node[], parent?: Row, folder = ''): void =>
    nodes.forEach((node, index) => {
      const row = { node, parent, folder, level: (parent?.level ?? 0) + 1, position: index + 1, siblings: nodes.length }
      rows.push(row)
      if (isContainer(node) && isOpen(node)) visit(node.children, row, node.path)
    })
  // The plain group has no row of its own.
  visit(groups.flatMap((container) => (container.group === 'plain' ? container.children : container)))
  return rows
}
