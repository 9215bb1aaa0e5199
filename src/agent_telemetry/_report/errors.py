"""The error that the report shows to its user."""

FORMS = (
    "The report reads JSON lines, flat or OTLP, and tables that end in .csv, .tsv or .parquet, "
    "with the events' keys in their first row and one kind of line end. Text must be UTF-8. "
    "The name of a gzipped file must end in .gz."
)


class ReportError(Exception):
    """The input or an option is wrong. The message says what, in whole sentences."""

    def __str__(self) -> str:
        """The message, without the characters by which an event could steer a terminal."""
        return "".join(each if each.isprintable() else "\ufffd" for each in super().__str__())
