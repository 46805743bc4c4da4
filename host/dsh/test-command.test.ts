import { expect, test } from 'vitest'
import { testCommandOf } from './test-command.ts'

test.each([
  ['.venv/bin/pytest -q', '.venv/bin/pytest -q', true],
  ['npx mocha -g "a | b" test/ 2>&1 | tail -20', 'npx mocha -g "a | b" test/', false],
  ['set -o pipefail; npm test | tail', 'npm test', true],
  ['cd /project && npm install && npm run build && CI=1 npm test && echo ok', 'npm run build && CI=1 npm test', true],
  ['cd web; node --test >/tmp/log; echo $?', 'cd web && node --test', false],
  ['source .venv/bin/activate\npython -m pytest || true', 'source .venv/bin/activate && python -m pytest', false],
  ["cat > a.js <<'EOF'\nit's\nmake\nEOF\nsed -i s/a/b/ b.js; make check", 'make check', true],
])('%s runs tests', (line, command, decidesExit) =>
  expect(testCommandOf(line, '/project')).toEqual({ command, decidesExit }),
)

test.each([
  'npm install --save-dev jest',
  'pip install pytest',
  'pytest --version',
  'mkdir test && cat test/a.test.js',
  'npm run lint',
  'npx jest -u',
  'cd ../other && npm test',
  'cat > README <<EOF\nnpm test\nEOF',
])('%s runs none here', (line) => expect(testCommandOf(line, '/project')).toBeUndefined())
