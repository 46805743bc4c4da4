import { expect, test } from 'vitest'
import { reachOf } from './command-reach.ts'

const isPassive = (line: string) => reachOf(line, '/project').isPassive

test.each([
  'node --test',
  'npm test',
  'npm run test:unit -- --watch=false 2>&1 | tail -n 30',
  'cd web && CI=1 NODE_OPTIONS="--a --b" npx --yes vitest run',
  'timeout 60 .venv/bin/python -m pytest -x -k "update or fix" tests/test_write.py',
  'source .venv/bin/activate\nuv run pytest >/dev/null',
  'env RUST_LOG=debug cargo test --all > /tmp/out.log; echo "exit: $?"',
  './node_modules/.bin/tsc -p . --noEmit && eslint . && prettier --check .',
  'sleep 30; until curl -sf localhost:3000; do sleep 1; done',
  'git status --short && git diff | sed -n 1,80p # then > decide',
  'grep -rn "a > b; rm x" src | sort -u',
  'go test ./... | tee /tmp/log',
  'make -j4 test',
  'sleep 3; node node_modules/mocha/bin/mocha.js --require test/support/env test/app.js | tail -4',
  'node --require x --max-old-space-size=4096 ./node_modules/mocha/bin/_mocha',
  'node --experimental-vm-modules node_modules/jest/bin/jest.js',
  'node_modules/vitest/vitest.mjs run',
  'node node_modules/@playwright/test/cli.js test',
  'node node_modules/typescript/bin/tsc --noEmit',
  'node --import tsx --test src',
  'node test/app.js && npx tsx src/app.test.ts',
  'python3 .venv/bin/pytest -q',
  'python -W error -m pytest',
  'python -u test_x.py && uv run tests/api_test.py',
  'php -d memory_limit=-1 vendor/bin/phpunit',
  'ruby -Itest test/user_test.rb',
  'sh scripts/test.sh; bash -eo pipefail run_tests.sh; ./scripts/test.sh',
])('only tests, reads or waits: %s', (line) => expect(isPassive(line)).toBe(true))

test.each([
  'npx jest -u',
  'npm test -- --updateSnapshot',
  'pytest --snapshot-update',
  'UPDATE_EXPECT=1 cargo test',
  'TRYBUILD=overwrite cargo test',
  'npm run lint:fix',
  'ruff check --fix',
  'prettier --write .',
  'tsc',
  'npm test > results.txt',
  'cd src && cat a >> ../b',
  'npm test | tee log.txt',
  'npm install && npm test',
  'npm test\nrm -rf src',
  'sed -Ei s/a/b/ app.js',
  'find . -name "*.tmp" -delete',
  'grep -l x . | xargs rm',
  'echo "$(touch x)"',
  'echo $(touch x)',
  'cat <<EOF > a\nls\nEOF',
  'make test format',
  'git checkout -- .',
  'node build.js --test',
  'node node_modules/jest/bin/jest.js -u',
  'node node_modules/eslint/bin/eslint.js --fix .',
  'node node_modules/typescript/bin/tsc',
  'node --test-update-snapshots --import tsx --test',
  'node --require test/setup.js build.js',
  'node -e rewrite test.js',
  'node scripts/sort.js',
  'node test/generate-fixtures.js',
  'python create_tests.py',
  'python latest.py',
  'perl -pi test.pl a',
  'sh scripts/test.sh --update',
  'sh scripts/test.sh > out.txt',
  'curl -sO localhost/file',
])('may write: %s', (line) => expect(isPassive(line)).toBe(false))

test('a command works elsewhere only where it may write', () => {
  const elsewhere = (line: string, workdir?: string) => reachOf(line, '/home/me/project', workdir).elsewhere

  expect(elsewhere('cd ../other && rm a')).toEqual(['/home/me/other'])
  expect(elsewhere('rm a', '/home/me/other')).toEqual(['/home/me/other'])
  expect(elsewhere('cd ../other && cat a; cd ../project; sed -i /x/d a 2>/dev/null; cd /tmp; rm b')).toEqual([])
})
