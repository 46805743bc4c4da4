// Each text is cut from what the runner really printed.
import { expect, test } from 'vitest'
import { readOutput } from '../bisect/test-output.ts'
import { judge } from '../bisect/verdicts.ts'

const RUNS = {
  unittest: {
    fails: 'F.\nFAIL: test_add (test_calc.T.test_add)\nAdds.\n\nRan 2 tests in 0.001s\n\nFAILED (failures=1)',
    read: { failed: ['test_add (test_calc.T.test_add)'], total: 2 },
    lacks: [
      "ERROR: test_calc (unittest.loader._FailedTest.test_calc)\nModuleNotFoundError: No module named 'tax'\n\nRan 2 tests in 0.001s",
    ],
  },
  jest: {
    fails: 'FAIL ./calc.test.js\n  ● Console\n\n  ● calc › adds\n\nTests:       1 failed, 1 passed, 2 total',
    read: { failed: ['calc › adds'], total: 2 },
    lacks: [
      "FAIL ./tax.test.js\n  ● Test suite failed to run\n\n    Cannot find module './tax' from 'tax.test.js'\n\nTests:       2 passed, 2 total",
    ],
  },
  cargo: {
    fails: 'running 1 test\ntest ok ... ok\n\nrunning 2 tests\ntest fine ... ok\ntest adds ... FAILED',
    read: { failed: ['adds'], total: 3 },
    lacks: ['error[E0433]: cannot find `tax` in `calc`\n --> tests/tax.rs:1:22'],
  },
  'cargo -q': { fails: 'running 2 tests\n. 1/2\nadds --- FAILED', read: { failed: ['adds'], total: 2 }, lacks: [] },
  go: {
    fails: '--- FAIL: TestAdd (0.00s)\n    --- FAIL: TestAdd/small (0.00s)\nFAIL\nFAIL\tcalc\t0.036s\nFAIL',
    read: { failed: ['TestAdd', 'TestAdd/small'], total: 0 },
    lacks: [
      './tax_test.go:3:28: undefined: Tax\nFAIL\tcalc [build failed]\nFAIL',
      'tax_test.go:2:8: package calc/tax is not in std (/usr/local/go/src/calc/tax)\nFAIL\tcalc [setup failed]\nFAIL',
    ],
  },
}

const failing = (printed) => ({ ...readOutput(printed), exitCode: 1 })

test.for(Object.entries(RUNS))('%s: failures are named, and missing code is no pass', ([, { fails, read, lacks }]) => {
  const today = failing(fails)
  expect(today).toMatchObject(read)
  for (const printed of lacks) {
    expect(judge(failing(printed), { today, hasAllTests: true })).toEqual({ verdict: 'skip', remark: 'missing' })
  }
})

test('a panic in another Go test is no pass, since the rest did not run', () => {
  const standard = { today: failing(RUNS.go.fails), hasAllTests: true }
  const verdictAfter = (line) => judge(failing(`--- FAIL: TestOther (0.00s)\n${line}\nFAIL`), standard).verdict
  expect([verdictAfter('    no'), verdictAfter('panic: no')]).toEqual(['pass', 'skip'])
})
