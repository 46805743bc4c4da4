import { satisfies } from 'semver'
import { expect, test } from 'vitest'
import pkg from '../../package.json' with { type: 'json' }

const peers = Object.entries(pkg.peerDependencies).filter(([name]) => name.startsWith('@deepseek-ai/dsh'))

test.each([['engines.dsh', pkg.engines.dsh], ...peers])('%s admits dsh from 0.1.0-rc.8 to 0.2', (_name, range) => {
  const versions = ['0.1.0-rc.8', '0.1.5-rc.1', '0.2.1-rc.2', '0.2.3-alpha.2', '0.3.0-rc.1']

  const refused = versions.filter((version) => !satisfies(version, range, { includePrerelease: true }))

  expect(refused).toEqual(['0.3.0-rc.1'])
})
