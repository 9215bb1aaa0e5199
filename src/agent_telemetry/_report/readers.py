"""The SQL with which DuckDB reads each form of file. Every reader gives the same text columns."""

KEYS = (
    *("event", "event_id", "event_time", "program_version"),
    *("run_id", "run_program", "run_command", "run_exit_code", "run_duration_ms", "run_help"),
    *("run_error", "run_cause", "run_outcome", "run_options", "run_mistake", "run_mistake_name"),
    *("tool_name", "tool_outcome", "tool_duration_ms", "tool_mistake", "tool_mistake_name"),
    *("ai_agent_name", "ai_agent_operator", "ai_agent_conversation"),
    *("ai_agent_caller_name", "ai_agent_caller_operator", "ai_agent_caller_conversation"),
)
"""The keys that the report reads. All are read as text, or the version 1.10 would become 1.1."""


def _for_each_key(expression: str) -> str:
    return ", ".join(expression.format(key=key) for key in KEYS)


# A table's export has an empty text where the event had no key.
FLAT_LINES = f"""
    SELECT {_for_each_key("nullif({key}, '') AS {key}")}, resourceLogs IS NOT NULL AS is_otlp
    FROM read_ndjson($path, ignore_errors = true, hive_partitioning = false,
        columns = {{{_for_each_key("{key}: 'TEXT'")}, resourceLogs: 'STRUCT(schemaUrl TEXT)[]'}})
"""
OTLP_LINES = f"""
    SELECT {_for_each_key("nullif(vals[list_position(keys, '{key}')], '') AS {key}")},
        false AS is_otlp
    FROM (
        SELECT [a.key FOR a IN record.attributes] AS keys,
            [coalesce(a.value.stringValue, a.value.intValue, a.value.doubleValue, a.value.boolValue)
                FOR a IN record.attributes] AS vals
        FROM (SELECT unnest(scope.logRecords) AS record
        FROM (SELECT unnest(resource.scopeLogs) AS scope
        FROM (SELECT unnest(resourceLogs) AS resource
        FROM read_ndjson($path, ignore_errors = true, hive_partitioning = false, columns = {{
            resourceLogs: 'STRUCT(scopeLogs STRUCT(logRecords STRUCT(attributes STRUCT(key TEXT,
                value STRUCT(stringValue TEXT, intValue TEXT, doubleValue TEXT, boolValue TEXT)
            )[])[])[])[]'}}))))
    )
"""
OTLP_LINES_WITHOUT_EVENTS = """
    SELECT count(*)
    FROM read_ndjson($path, ignore_errors = true, hive_partitioning = false, records = true,
        columns = {resourceLogs: 'STRUCT(scopeLogs STRUCT(logRecords STRUCT(attributes STRUCT(
            key TEXT, value STRUCT(stringValue TEXT))[])[])[])[]'})
    WHERE resourceLogs IS NOT NULL AND NOT list_has_any(
        ['run_started', 'run_finished', 'tool_finished'],
        [a.value.stringValue
            FOR a IN flatten([record.attributes
            FOR record IN flatten([scope.logRecords
            FOR scope IN flatten([resource.scopeLogs FOR resource IN resourceLogs])])])
            IF a.key = 'event'])
"""
# The empty row supplies the columns that a table lacks.
_TABLE = f"""
    SELECT {_for_each_key("nullif(trim({key}::TEXT), '') AS {key}")}, false AS is_otlp
    FROM (
        FROM {{reader}}
        UNION ALL BY NAME SELECT {_for_each_key("NULL::TEXT AS {key}")} WHERE false
    )
"""
PARQUET = _TABLE.format(
    reader="read_parquet($path, binary_as_string = true, hive_partitioning = false)"
)
CSV = _TABLE.format(
    reader=r"""read_csv($path, auto_detect = false, header = true, columns = $columns,
        delim = $delimiter, quote = '"', escape = '"', nullstr = ['', '\N'],
        store_rejects = true, hive_partitioning = false)"""
)
LAYOUT = "SELECT Delimiter, Columns FROM sniff_csv($path, header = true, normalize_names = true)"
FIRST_LINE = """
    FROM read_csv($path, columns = {line: 'TEXT'}, auto_detect = false, header = false, delim = '',
        quote = '', escape = '', strict_mode = false, ignore_errors = $lenient,
        max_line_size = 16000000, hive_partitioning = false)
    LIMIT 1
"""
OPEN_QUOTES = r"""
    SELECT line FROM reject_errors
    WHERE error_type = 'UNQUOTED VALUE' AND regexp_matches(csv_line, '\S\s*\n\s*\S')
    ORDER BY line
"""
NO_ROWS = f"SELECT {_for_each_key('NULL::TEXT AS {key}')}, false AS is_otlp WHERE false"
