-- The commands in which agents met a prompt, or which they never saw finish.
SELECT
  command,
  count(*) AS total,
  sum(met_prompt::INT)::BIGINT AS prompts,  -- NULL if no event could have shown a prompt.
  count(*) FILTER (outcome IN ('unfinished', 'cancelled')) AS unfinished
FROM actions
WHERE is_agent
GROUP BY command
HAVING coalesce(prompts, 0) + unfinished > 0
ORDER BY coalesce(prompts, 0) + unfinished DESC, command
