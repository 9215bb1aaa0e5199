-- The commands in which agents met a prompt, or which they never saw finish.
SELECT
  command,
  count(*) AS total,
  count(*) FILTER (met_prompt) AS prompts,
  count(*) FILTER (outcome IN ('unfinished', 'cancelled')) AS unfinished
FROM actions
WHERE is_agent
GROUP BY command
HAVING prompts + unfinished > 0
ORDER BY prompts + unfinished DESC, command
