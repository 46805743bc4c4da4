import { readdirSync, readFileSync } from 'node:fs'
import { posix } from 'node:path'
import { expect, test } from 'vitest'

/** Each imports only from itself and from those before it. */
const LAYERS = [
  'support',
  'settings.ts',
  'dsh',
  'engine',
  'capture',
  'timeline',
  'restore',
  'bisect',
  'store',
  'operations.ts',
  'entry',
  'index.ts',
]

const host = new URL('..', import.meta.url)
const layerOf = (file: string) => LAYERS.indexOf(file.split('/')[0])

/** Imports of types count, which the linter's rule against circles passes over. */
const imports = new Map(
  readdirSync(host, { recursive: true, encoding: 'utf8' })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => file.endsWith('.ts') && !/^tests\/|\.test\.ts$/.test(file))
    .map((file) => {
      const found = readFileSync(new URL(file, host), 'utf8').matchAll(/(?:from |import[ (])'(\.[^']*)'/g)
      const paths = [...found].map(([, path]) => posix.join(posix.dirname(file), path))
      return [file, paths.filter((path) => !path.startsWith('../'))]
    }),
)

test('every file of the host is in a layer, and imports nothing from a later one', () => {
  expect(new Set([...imports.keys()].map(layerOf))).toEqual(new Set(LAYERS.keys()))
  const upwards = [...imports].flatMap(([file, used]) =>
    used.filter((other) => layerOf(other) > layerOf(file)).map((other) => `${file} imports ${other}`),
  )
  expect(upwards).toEqual([])
})

test('no file of the host leads back to itself', () => {
  const inCircle = [...imports].filter(([file, used]) => {
    const reached = new Set(used)
    for (const other of reached) for (const next of imports.get(other)) reached.add(next)
    return reached.has(file)
  })
  expect(inCircle.map(([file]) => file)).toEqual([])
})
