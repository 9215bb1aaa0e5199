-- The commands at which an agent failed in the same way more than once in one conversation.
SELECT
  command,
  count(DISTINCT conversation) AS conversations,
  sum(failures)::BIGINT AS count,
  max(failures) AS most
FROM (
  SELECT conversation, command, count(*) AS failures
  FROM actions
  WHERE is_agent AND conversation IS NOT NULL AND outcome IN ('misuse', 'error')
  GROUP BY conversation, command, mistake, name
  HAVING failures > 1
)
GROUP BY command
ORDER BY conversations DESC, count DESC, command
