-- For each of agents' mistakes, the commonest run that next succeeded in the same conversation.
-- That is a run of the same command, or of any command if the mistake was in the command itself.
WITH steps AS (
  SELECT
    conversation, command, options, mistake, name,
    mistake NOT IN ('none', 'unknown') AS is_mistake,
    outcome = 'ok' AND is_mistake IS NOT TRUE AS has_worked,
    -- Some backends keep whole seconds. Within one, we take a mistake to come before a success.
    row_number() OVER (
      PARTITION BY conversation ORDER BY time, time IS NOT NULL AND has_worked, position
    ) AS step
  FROM actions
  WHERE conversation IN (
    SELECT conversation FROM actions WHERE is_agent AND mistake NOT IN ('none', 'unknown')
  )
), failures AS (
  SELECT *, if(mistake IN ('unknown_command', 'missing_command', 'unknown_tool'), '', command) AS goal
  FROM steps
  WHERE is_mistake
), successes AS (
  SELECT conversation, step, command, options, unnest(['', command]) AS goal
  FROM steps
  WHERE has_worked
), counted AS (
  SELECT
    f.command, f.mistake, f.name,
    s.command AS next_command, s.options AS next_options, count(*) AS count
  FROM failures AS f
  ASOF JOIN successes AS s
    ON f.conversation = s.conversation AND f.goal = s.goal AND f.step < s.step
  GROUP BY ALL
)
SELECT *
FROM counted
QUALIFY row_number() OVER (
  PARTITION BY command, mistake, name ORDER BY count DESC, next_command, next_options
) = 1
