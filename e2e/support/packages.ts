// Node and Python projects whose one dependency comes from a local file, in version 1 or 2.
import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { runIn } from './project.ts'
import { writeTree } from './tree.ts'

export const installGadget = (version: number): string => `npm install ./vendor/gadget-${version}.tgz`

/** `npm test` passes only with version 1, which is installed. */
export async function createNodeProject(folder: string, scripts: Record<string, string> = {}): Promise<void> {
  await writeTree(folder, {
    '.npmrc': 'offline=true\naudit=false\nfund=false\nupdate-notifier=false\n',
    '.gitignore': 'node_modules\n',
    'package.json': JSON.stringify({ name: 'app', scripts: { test: 'node test.js', ...scripts } }),
    'test.js': "require('node:assert').equal(require('gadget'), 1)\n",
  })
  for (const version of [1, 2]) {
    await writeTree(folder, {
      'vendor/package/package.json': JSON.stringify({ name: 'gadget', version: `${version}.0.0` }),
      'vendor/package/index.js': `module.exports = ${version}\n`,
    })
    await runIn(join(folder, 'vendor'), `tar czf gadget-${version}.tgz package && rm -r package`)
  }
  await runIn(folder, `${installGadget(1)} --ignore-scripts`)
}

export const hasPython = (): Promise<boolean> =>
  runIn('.', 'python3 -c "import venv, ensurepip"').then(
    () => true,
    () => false,
  )

export const PYTHON_TEST = '.venv/bin/python -B test.py'
export const PIP_INSTALL = '.venv/bin/python -m pip install -q -r requirements.txt'
export const requirements = (version: number): string => `--no-index\n--find-links vendor\nwidget==${version}.0\n`

/** `PYTHON_TEST` passes only with version 1, which is installed. */
export async function createPythonProject(folder: string): Promise<void> {
  await mkdir(join(folder, 'vendor'), { recursive: true })
  await writeFile(join(folder, '.gitignore'), '.venv\n')
  await writeFile(join(folder, 'requirements.txt'), requirements(1))
  await writeFile(join(folder, 'test.py'), 'import widget\nassert widget.VERSION == 1\n')
  for (const version of [1, 2]) {
    const info = `widget-${version}.0.dist-info`
    await writeTree(join(folder, 'vendor'), {
      'widget.py': `VERSION = ${version}\n`,
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: widget\nVersion: ${version}.0\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: ['widget.py', `${info}/METADATA`, `${info}/WHEEL`, `${info}/RECORD`].join(',,\n') + ',,\n',
    })
    const pack = `python3 -m zipfile -c widget-${version}.0-py3-none-any.whl widget.py ${info}`
    await runIn(join(folder, 'vendor'), `${pack} && rm -r widget.py ${info}`)
  }
  await runIn(folder, `python3 -m venv .venv && ${PIP_INSTALL}`)
}
