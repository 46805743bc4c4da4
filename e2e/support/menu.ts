import type { Locator } from '@playwright/test'

/** Opens the menu with this name, and picks one of its items. */
export async function pick(within: Locator, menu: string, item: string): Promise<void> {
  await within.getByRole('button', { name: menu, exact: true }).click()
  await within.getByRole('menu', { name: menu, exact: true }).getByLabel(item, { exact: true }).click()
}
