-- The headline figures, and how much was not recorded or could not be read.
-- A figure that no event recorded is NULL.
SELECT
  count(*) AS total,
  count(*) FILTER (is_agent) AS by_agents,
  nullif(count(DISTINCT conversation) FILTER (is_agent), 0) AS conversations,
  count(*) FILTER (is_agent AND conversation IS NOT NULL) AS with_conversation,
  count(*) FILTER (is_agent AND mistake != 'unknown') AS with_mistakes_recorded,
  sum((mistake != 'none')::INT) FILTER (is_agent AND mistake != 'unknown')::BIGINT AS with_a_mistake,
  count(time) AS with_time,
  count(version) AS with_version,
  count(*) FILTER (has_bad_time) AS unreadable_times,
  count(*) FILTER (has_bad_duration) AS unreadable_durations,
  strftime(min(time), '%Y-%m-%dT%H:%M:%SZ') AS first_time,
  strftime(max(time), '%Y-%m-%dT%H:%M:%SZ') AS last_time
FROM actions
