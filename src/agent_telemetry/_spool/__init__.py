"""The code behind `Spool`: a store of events on disk, and the sender that delivers the events.

Only sending loads `delivery`, `formats` and `transport`, so that storing an event stays cheap.
"""
