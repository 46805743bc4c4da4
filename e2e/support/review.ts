import { join } from 'node:path'
import type { Locator, Page } from '@playwright/test'
import { Preview } from './preview.ts'
import type { Session } from './session.ts'
import type { Shell } from './shell.ts'
import { bash } from './steps.ts'
import { readTree, writeTree, type Content, type Entry } from './tree.ts'

/** The list of files and the diff, in the preview dialog. */
export class Review extends Preview {
  readonly diff: Locator
  /** The text of the lines that a restore takes away, and of those that it writes. */
  readonly removed: Locator
  readonly added: Locator

  constructor(page: Page) {
    super(page)
    this.diff = this.dialog.getByRole('region', { name: /^Changes in / })
    this.removed = this.diff.locator('.d2h-del .d2h-code-line-ctn')
    this.added = this.diff.locator('.d2h-ins .d2h-code-line-ctn')
  }

  /** Opens the preview of a rewind to before the first turn. */
  static async open(shell: Shell, session: Session): Promise<Review> {
    const review = new Review(shell.page)
    await shell.open(session)
    await review.turnButton(1).click()
    await review.files.waitFor()
    return review
  }

  /** Of a file, a folder (with its closing slash) or a group. */
  row(name: string): Locator {
    return this.files.getByRole('treeitem', {
      name: new RegExp(`^${name.replace(/[^\w\s]/gu, (c) => `\\u{${c.codePointAt(0)!.toString(16)}}`)}, `, 'u'),
    })
  }

  hunk(number: number): Locator {
    return this.diff.getByRole('checkbox', { name: `Change ${number} of ` })
  }

  async show(path: string): Promise<void> {
    await this.row(path).click()
    await this.dialog.getByRole('region', { name: `Changes in ${path}`, exact: true }).waitFor()
  }
}

/** Plays a turn whose one command turns the `before` files into the `after` ones. Returns the tree before it. */
export async function playChange(
  session: Session,
  workspace: string,
  files: Record<string, [before: Content, after: Content]>,
): Promise<Record<string, Entry>> {
  const side = (index: 0 | 1) => Object.fromEntries(Object.entries(files).map(([path, sides]) => [path, sides[index]]))
  await writeTree(workspace, side(0))
  await writeTree(join(workspace, '.next-version'), side(1))
  await writeTree(workspace, {
    'update.sh': 'xargs -0 rm -rf -- < .paths\ncp -a .next-version/. .\n',
    '.paths': Object.keys(files).join('\0'),
  })
  const before = await readTree(workspace)
  await session.play('Update the files', [bash('sh update.sh')])
  return before
}
