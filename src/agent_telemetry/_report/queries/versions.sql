-- How agents fared in each version of the program, by command and mistake.
SELECT
  version, command, mistake, name,
  count(*) AS count,
  count(*) FILTER (outcome IN ('ok', 'misuse', 'error')) AS decided,
  count(*) FILTER (outcome IN ('misuse', 'error')) AS failed
FROM actions
WHERE is_agent AND version IS NOT NULL
GROUP BY version, command, mistake, name
