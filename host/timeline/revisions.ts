import { randomUUID } from 'node:crypto'

/** Marks the changes to a workspace's timelines that the store does not see, such as a new prompt or title. */
export class Revisions {
  readonly #latest = new Map<string, string>()

  touch(workspace: string): void {
    this.#latest.set(workspace, randomUUID())
  }

  of(workspace: string): string {
    return this.#latest.get(workspace) ?? ''
  }
}
