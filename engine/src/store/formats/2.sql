-- From store format 1 to 2. docs/store.md describes it.

CREATE TABLE moves (
  since INTEGER NOT NULL,
  scan INTEGER NOT NULL,
  path BLOB NOT NULL,
  source BLOB,
  was TEXT NOT NULL,
  born INTEGER NOT NULL,
  content BLOB NOT NULL
);
CREATE INDEX moves_by_point ON moves (since);

ALTER TABLE restores ADD COLUMN left_paths TEXT NOT NULL DEFAULT '[]';
ALTER TABLE restores ADD COLUMN left_count INTEGER NOT NULL DEFAULT 0;

INSERT INTO meta (key, value) SELECT 'owners-from', seq + 1 FROM sqlite_sequence WHERE name = 'points';

-- Both are caches, and their rows have new fields.
DELETE FROM stat_cache;
DELETE FROM plans;
UPDATE meta SET value = value + 1 WHERE key = 'sweeps';
