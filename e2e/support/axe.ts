import { AxeBuilder } from '@axe-core/playwright'
import { expect, type Page } from '@playwright/test'

/** Runs axe on the plugin's part of the page in both themes, and leaves the light one on. */
export async function expectAccessible(page: Page, selector = '[data-filesnap]'): Promise<void> {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' })
    await expect(page.locator('body[data-ds-dark-theme]')).toHaveCount(colorScheme === 'dark' ? 1 : 0)
    // The default mode opens a second page for each run, to reach into frames of other origins. These views have none.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().include(selector).analyze()
    expect(violations.map(({ id, nodes }) => [colorScheme, id, nodes.map((node) => node.html)])).toEqual([])
  }
}
