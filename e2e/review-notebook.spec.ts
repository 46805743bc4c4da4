import { expect, test } from './support/index.ts'
import { playChange, Review } from './support/review.ts'

const plot = (colour: string) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="200" height="60"><path d="M0 55 70 20 130 35 200 5" fill="none" stroke="${colour}"/></svg>`

function notebook(colour: string, ...more: object[]): string {
  const outputs = [
    { data: { 'image/svg+xml': plot(colour) } },
    { data: { 'text/html': '<img src=x onerror=alert(1)>' } },
  ]
  const cells = [
    { cell_type: 'markdown', source: ['# Sales'] },
    { cell_type: 'code', source: ['import pandas as pd'], outputs: [] },
    { cell_type: 'code', source: ['sales = pd.read_csv("sales.csv")\n', `sales.plot(color="${colour}")`], outputs },
  ]
  return JSON.stringify({ cells: [...cells, ...more], metadata: {}, nbformat: 4 }, null, 1)
}

test('a notebook shows its changed cells, and a broken one its lines', async ({ shell, session, workspace }) => {
  await playChange(session, workspace, {
    'sales.ipynb': [notebook('red'), notebook('blue', { cell_type: 'markdown', source: 'Sales **rose**.' })],
    'broken.ipynb': ['{"cells": []}\n', '{"cells": [\n'],
  })
  const review = await Review.open(shell, session)

  await review.show('sales.ipynb')
  await expect(review.added).toHaveText(['sales.plot(color="red")'])
  await expect(review.diff).toContainText('2 unchanged cells')
  await expect(review.diff.locator('img')).toHaveCount(0)
  await review.diff.getByText('Outputs changed').click()
  await expect(review.diff.locator('img')).toHaveCount(2)
  await expect(review.diff).toContainText('<img src=x onerror=alert(1)>')

  await review.show('broken.ipynb')
  await expect(review.added).toHaveText(['{"cells": []}'])
})
