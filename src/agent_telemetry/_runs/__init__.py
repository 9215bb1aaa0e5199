"""Records a run of a command-line program: its command, its outcome and its events."""
