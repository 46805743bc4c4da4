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

CREATE TABLE numbers (
  session TEXT NOT NULL,
  number INTEGER NOT NULL,
  turn TEXT NOT NULL,
  PRIMARY KEY (session, number)
) WITHOUT ROWID;

ALTER TABLE restores ADD COLUMN summary TEXT NOT NULL DEFAULT '{}';

-- Format 1 had the commit, or else the name of a branch that has none.
UPDATE points SET head = CASE
  WHEN head IS NULL THEN json_object('state', 'none')
  WHEN head GLOB 'refs/heads/[^.]*' THEN json_object('state', 'known', 'branch', substr(head, 12))
  WHEN head GLOB '*[^0-9a-f]*' OR head = '' THEN json_object('state', 'unknown')
  ELSE json_object('state', 'known', 'commit', head)
END;
ALTER TABLE points ADD COLUMN stashes TEXT NOT NULL DEFAULT '[]';
ALTER TABLE points ADD COLUMN repository BLOB;
ALTER TABLE points ADD COLUMN project TEXT;

ALTER TABLE purged ADD COLUMN pattern TEXT;

CREATE INDEX edits_by_end ON edits (coalesce(until, since));
CREATE INDEX activities_by_end ON activities (until);
CREATE TABLE intervals (point INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, differences BLOB NOT NULL);
CREATE TABLE tallies (
  point INTEGER NOT NULL,
  whole_workspace INTEGER NOT NULL,
  checksum INTEGER NOT NULL,
  tally BLOB NOT NULL,
  PRIMARY KEY (point, whole_workspace)
) WITHOUT ROWID;

INSERT INTO meta (key, value) SELECT 'owners-from', seq + 1 FROM sqlite_sequence WHERE name = 'points';

-- Both are caches, and their rows have new fields.
DELETE FROM stat_cache;
DELETE FROM plans;
UPDATE meta SET value = value + 1 WHERE key = 'sweeps';
