-- Agents' mistakes, with the one that the most conversations met first.
SELECT
  command, mistake, name,
  count(*) AS count,
  if(bool_or(has_conversation_key), count(DISTINCT conversation), NULL) AS conversations
FROM actions
WHERE is_agent AND mistake NOT IN ('none', 'unknown')
GROUP BY command, mistake, name
ORDER BY conversations DESC, count DESC, command, mistake, name
