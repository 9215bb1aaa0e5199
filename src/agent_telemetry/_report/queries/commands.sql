-- How often each command fails and how long it takes, for agents and for people.
-- A run that only printed help, was interrupted or never finished is left out.
SELECT
  command,
  if(is_agent, 'agents', 'people') AS side,
  count(*) AS count,
  count(*) FILTER (outcome != 'ok') AS failed,
  count(duration_ms) AS timed,
  round(median(duration_ms), 1) AS median_ms,
  round(quantile_disc(duration_ms, 0.95), 1) AS p95_ms
FROM actions
WHERE (is_agent OR who = 'interactive') AND outcome IN ('ok', 'misuse', 'error')
GROUP BY command, side
