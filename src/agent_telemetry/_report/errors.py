"""The error that the report shows to its user."""

FORMS = (
    "The report reads JSON lines in UTF-8, flat or OTLP, and tables that end in .csv, .tsv or "
    ".parquet, with the events' keys in their first row. Gzipped text must end in .gz."
)


class ReportError(Exception):
    """The input or an option is wrong. The message says what, in whole sentences."""
