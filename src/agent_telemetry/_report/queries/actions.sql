-- One row for each run and each tool call, however often its events arrived.
-- A run's finish stands for the run, and its start does only if there is no finish.
SELECT rowid AS position, * EXCLUDE (id)
FROM events
WHERE rowid IN (
  SELECT coalesce(min(if(outcome = 'unfinished', NULL, rowid)), min(rowid))
  FROM events
  WHERE kind IN ('run', 'tool_call')
  GROUP BY kind, coalesce(id, rowid::UBIGINT)
)
