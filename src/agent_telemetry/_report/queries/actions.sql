-- One row for each run and each tool call, however often its events arrived.
-- A run's finish stands for the run, and its start does only if there is no finish.
SELECT rowid AS position, * EXCLUDE (id)
FROM events
WHERE kind IN ('run', 'tool_call') AND rowid IN (
  SELECT arg_min(rowid, rowid + if(outcome = 'unfinished', 1000000000000, 0))
  FROM events
  GROUP BY kind = 'run', coalesce(id, rowid::UBIGINT)
)
