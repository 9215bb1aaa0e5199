"""Turns a Detection into keys and values, and puts them on log records.

`fields` names each key and gives its value. `log_keys` caches the keys of a log output and adds the
caller's keys. `make_record` brings the keys to the records of every logger.
"""
