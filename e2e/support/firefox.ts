// Puppeteer drives it: Playwright needs a Firefox of its own making, and keeps every page visible.
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { type Browser, launch } from 'puppeteer-core'
import { installPackages } from './apt.ts'

const ON_MACOS = '/Applications/Firefox.app/Contents/MacOS/firefox'

function findFirefox(): string | undefined {
  if (process.env.FIREFOX_PATH) return process.env.FIREFOX_PATH
  const dirs = (process.env.PATH ?? '').split(delimiter)
  const onPath = ['firefox-esr', 'firefox'].flatMap((name) => dirs.map((dir) => join(dir, name)))
  return [...onPath, ON_MACOS].find((path) => existsSync(path))
}

async function installFirefox(): Promise<string> {
  await installPackages('firefox-esr')
  const installed = findFirefox()
  if (!installed) throw new Error('Could not install Firefox. Install it, or set FIREFOX_PATH to one.')
  return installed
}

/** A stock Firefox, driven over WebDriver BiDi. It resolves no names, so it reaches loopback alone. */
export async function launchFirefox(): Promise<Browser> {
  return launch({
    browser: 'firefox',
    executablePath: findFirefox() ?? (await installFirefox()),
    defaultViewport: { width: 1400, height: 900 },
    extraPrefsFirefox: { 'network.dns.disabled': true, 'network.proxy.type': 0, 'intl.accept_languages': 'en-US' },
  })
}
