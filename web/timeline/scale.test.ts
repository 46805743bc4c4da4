import { signal } from '@preact/signals'
import { expect, test } from 'vitest'
import { Scale } from './scale.ts'

function scaleOf(count) {
  const columns = signal(count)
  const scale = new Scale(columns)
  scale.width.value = 1000
  return { scale, columns }
}

test('hundreds of turns fit, with numbers that do not touch', () => {
  const { scale } = scaleOf(500)

  expect(scale.length.value).toBeLessThanOrEqual(1000)
  expect(scale.stride.value).toBe(20)
  expect(scale.canZoomOut.value).toBe(false)
})

test('a zoom leaves its centre where it was', () => {
  const { scale } = scaleOf(500)
  const pixel = scale.pixelOf(320)

  scale.zoom(8, 320)

  expect(scale.length.value).toBeGreaterThan(7000)
  expect(scale.pixelOf(320)).toBeCloseTo(pixel)
  expect(scale.columnAt(pixel)).toBeCloseTo(320)
})

test('zoomed all the way out, it fits new turns again', () => {
  const { scale, columns } = scaleOf(100)
  scale.zoom(2, 50)
  scale.zoom(0.5, 50)

  columns.value = 200

  expect(scale.length.value).toBeLessThanOrEqual(1000)
  expect(scale.offset.value).toBe(0)
})

test('revealing scrolls only to a column that is out of view', () => {
  const { scale } = scaleOf(500)
  scale.zoom(1000, 250)
  const offset = scale.offset.value
  expect(scale.canZoomIn.value).toBe(false)

  scale.reveal(251)
  expect(scale.offset.value).toBe(offset)

  for (const x of [0, 500]) {
    scale.reveal(x)
    expect(scale.pixelOf(x)).toBeGreaterThan(0)
    expect(scale.pixelOf(x)).toBeLessThan(1000)
  }
})

test('wherever it is scrolled, the nearby columns hold the visible ones and little more', () => {
  const { scale } = scaleOf(500)
  scale.zoom(16, 0)

  for (let offset = 0; offset < scale.length.value; offset += 333) {
    scale.scrollTo(offset)
    const [from, to] = scale.nearby
    expect(from).toBeLessThan(scale.columnAt(0) - 1)
    expect(to).toBeGreaterThan(scale.columnAt(1000))
    expect(to - from).toBeLessThan(70)
  }
})
