import type { Page } from '@playwright/test'

/** Later lines of dsh fold a finished turn's tool rows away, and 0.2 folds each run of them again. */
export async function unfoldSteps(page: Page): Promise<void> {
  await page.locator('[data-chat-call-id]').first().waitFor({ state: 'attached' })
  for (const fold of ['[data-chat-flow-kind="turn-process"]', '[data-step-process]']) {
    const closed = page.locator(`${fold} button[aria-expanded="false"]:not([data-chat-call-id] *):visible`)
    while ((await closed.count()) > 0) await closed.first().click()
  }
}
