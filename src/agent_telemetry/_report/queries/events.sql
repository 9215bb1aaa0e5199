-- One narrow, typed row for each row of `raw_events`, whose columns are the events' keys as text.
-- Runs and tool calls share the columns, so that each question needs only one query.
SELECT
  CASE
    WHEN event IN ('run_started', 'run_finished') AND run_id != '' THEN 'run'
    WHEN event IN ('run_started', 'run_finished') THEN 'no_run_id'
    WHEN event = 'tool_finished' THEN 'tool_call'
    WHEN event = 'resourceLogs' THEN 'otlp'  -- A line that holds events, and is read again for them.
  END::ENUM('run', 'no_run_id', 'tool_call', 'otlp') AS kind,
  -- A hash takes a fraction of an id's memory. A tool call may have no id.
  CASE WHEN event != 'tool_finished' THEN hash(run_id) WHEN event_id != '' THEN hash(event_id) END
    AS id,
  -- A time must start with its year. `10/5/2026` could be in May or in October.
  CASE WHEN substr(event_time, 5, 1) IN ('-', '/') AND left(event_time, 2) = '20' THEN
    CASE
      WHEN ends_with(event_time, 'Z') THEN try_cast(event_time AS TIMESTAMP)
      ELSE make_timestamp(epoch_us(try_cast(event_time AS TIMESTAMPTZ)))
    END
  END AS time,
  time IS NULL AND event_time != '' AS has_bad_time,
  run_program AS program,
  program_version AS version,
  coalesce(ai_agent_name, ai_agent_caller_name) NOT IN ('none', 'unknown') AS is_agent,
  CASE
    WHEN is_agent THEN coalesce(ai_agent_name, ai_agent_caller_name)
    ELSE coalesce(ai_agent_operator, ai_agent_caller_operator, 'not_recorded')
  END AS who,
  CASE
    WHEN coalesce(ai_agent_conversation, ai_agent_caller_conversation) NOT IN ('none', 'unknown')
    THEN hash(who, coalesce(ai_agent_conversation, ai_agent_caller_conversation))
  END AS conversation,
  coalesce(ai_agent_conversation, ai_agent_caller_conversation) IS NOT NULL AS has_conversation_key,
  CASE
    -- A start comes before the parse, so without `commands=` it cannot name the command.
    WHEN event = 'run_started' AND run_command = 'none' THEN 'not_recorded'
    ELSE coalesce(run_command, tool_name, 'not_recorded')
  END AS command,
  CASE
    WHEN event = 'run_started' THEN 'unfinished'
    WHEN coalesce(run_outcome, tool_outcome) IS NOT NULL THEN coalesce(run_outcome, tool_outcome)
    WHEN try_cast(run_exit_code AS DOUBLE) IS NULL THEN 'not_recorded'
    WHEN try_cast(run_exit_code AS DOUBLE) IN (130, 141) THEN 'interrupted'
    WHEN try_cast(run_exit_code AS DOUBLE) != 0 THEN 'error'
    WHEN try_cast(run_help AS BOOLEAN) THEN 'help'
    ELSE 'ok'
  END AS outcome,
  CASE WHEN run_outcome IS NOT NULL THEN coalesce(run_options, '') END AS options,
  coalesce(run_mistake, tool_mistake) AS mistake,
  coalesce(run_mistake_name, tool_mistake_name, 'none') AS name,
  -- Without `mistakes=True`, only the exception's class shows a prompt that nobody answered.
  coalesce(nullif(mistake, 'unknown') = 'no_input', 'EOFError' IN (run_error, run_cause))
    AS met_prompt,
  CASE
    WHEN try_cast(coalesce(run_duration_ms, tool_duration_ms) AS DOUBLE) BETWEEN 0 AND 1e12
    THEN try_cast(coalesce(run_duration_ms, tool_duration_ms) AS DOUBLE)
  END AS duration_ms,
  duration_ms IS NULL AND coalesce(run_duration_ms, tool_duration_ms) != '' AS has_bad_duration
FROM raw_events
