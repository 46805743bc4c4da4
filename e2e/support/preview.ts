import { expect, type Locator, type Page } from '@playwright/test'
import type { Session } from './session.ts'
import { edit, read, write, bash } from './steps.ts'
import { readTree, writeTree, type Entry } from './tree.ts'

type Tree = Record<string, Entry>

/** The preview dialog of one tab, and the controls that open it. */
export class Preview {
  readonly dialog: Locator
  readonly files: Locator
  /** The banner's button, or the header's once the banner has gone. */
  readonly redo: Locator
  readonly #page: Page

  constructor(page: Page) {
    this.#page = page
    this.dialog = page.getByRole('dialog')
    this.files = this.dialog.getByRole('tree', { name: 'Changed files' })
    this.redo = page.locator('.banner, .header-actions').getByRole('button', { name: 'Redo', exact: true })
  }

  /** The button on the row above a turn's prompt. */
  turnButton(turn: number): Locator {
    return this.#page.getByRole('button', { name: `Rewind to before turn ${turn}`, exact: true })
  }

  button(name: string): Locator {
    return this.dialog.getByRole('button', { name, exact: true })
  }

  tick(path: string): Locator {
    return this.files.getByRole('checkbox', { name: path, exact: true })
  }

  /** The sentence that says what the button will do. */
  get summary(): Locator {
    return this.dialog.locator('.preview-summary')
  }

  /** Picks an item of the More menu. */
  async more(name: string): Promise<void> {
    await this.summary.waitFor()
    await this.button('More').click()
    await this.dialog.getByRole('menu').getByLabel(name, { exact: true }).click()
  }

  /** Picks one of the choices above a diff. */
  choose(name: string): Promise<void> {
    return this.dialog.getByRole('radio', { name, exact: true }).check()
  }

  /** Confirms once the plan is there, and waits until the restore is done. */
  async confirm(name = 'Rewind'): Promise<void> {
    await this.button(name).click()
    await expect(this.dialog).toBeHidden()
  }

  async rewindTo(turn: number): Promise<void> {
    await this.turnButton(turn).click()
    await this.confirm()
  }

  async takeBack(): Promise<void> {
    await this.redo.click()
    await this.confirm('Redo')
  }
}

/** Plays an edit, a shell rename with a delete, and a new file. Returns the tree before each turn, and the last. */
export async function playThreeTurns(session: Session, workspace: string): Promise<[Tree, Tree, Tree, Tree]> {
  await writeTree(workspace, {
    'src/limit.js': 'export const limit = 10\n',
    'src/old.js': 'export const old = true\n',
    'run.sh': { content: '#!/bin/sh\n', mode: 0o755 },
  })
  const first = await readTree(workspace)
  await session.play('Raise the limit', [read('src/limit.js'), edit('src/limit.js', '10', '20')])
  const second = await readTree(workspace)
  await session.play('Tidy up', [bash('mv src/old.js src/new.js && rm run.sh && echo "// tidy" >> src/limit.js')])
  const third = await readTree(workspace)
  await session.play('Write a test', [write('test/limit.test.js', 'test("limit")\n')])
  return [first, second, third, await readTree(workspace)]
}
